"""People act between two of boardbot's requests, or while it is unsure whether one got through."""

import asyncio

from boardbot.markdown.markers import marker
from boardbot.store import tables
from tests.stories.people import reactions
from tests.stories.scripted_agent import Busy

ONE_CALL = 3  # the client tries a call this many times before it puts the work off
LAST_READ_BEFORE_A_MERGE = "^/repos/acme/shop$"  # which merge methods are allowed


async def until(condition):
    async with asyncio.timeout(8):
        while not await condition():
            await asyncio.sleep(0.01)


async def comments_unread(team, issue, command):
    """The admin's command reaches boardbot, which cannot check their access for a while."""
    outage = team.github.faults.fail("GET", "/admin/permission$", times=ONE_CALL)
    await team.admin.meanwhile.comments(issue, command)

    async def is_put_off():
        return outage.hits == ONE_CALL

    await until(is_put_off)


def pushes_to(team, issue):
    async def push():
        await team.writer.meanwhile.pushes({"unseen.txt": "b"}, issue.pull.model.head_ref)

    return push


def was_ever_queued(pull):
    return any(request.status == "enqueued" for request in pull.model.async_merges.values())


async def test_a_push_just_before_the_merge_is_not_merged(team):
    issue = await team.writer.opens()
    team.github.faults.before("PUT", "/merge$", pushes_to(team, issue))
    await team.writer.comments(issue, "/merge")
    assert (issue.pull.state, issue.column) == ("open", "In Review")
    assert ("moved" in issue.reply(), "unseen.txt" in issue.checkpoint) == (True, True)


async def test_a_push_just_before_joining_the_merge_queue_is_not_queued(team):
    team.github.protect(merge_queue=True)
    issue = await team.writer.opens()
    team.github.faults.before("PUT", "/merge-async$", pushes_to(team, issue))
    await team.writer.comments(issue, "/merge")
    await team.waits(minutes=5)
    assert "moved" in issue.reply()
    assert not was_ever_queued(issue.pull)


async def test_a_push_after_learning_of_the_merge_queue_is_not_queued(team):
    team.github.protect(merge_queue=True)
    issue = await team.writer.opens()

    async def push_before_the_next_read():
        team.github.faults.before("GET", f"{issue.pull.api}$", pushes_to(team, issue))

    team.github.faults.before("PUT", "/merge$", push_before_the_next_read)
    await team.writer.comments(issue, "/merge")
    await team.waits(minutes=5)
    assert "moved" in issue.reply()
    assert not was_ever_queued(issue.pull)


async def test_a_rejection_that_is_still_unread_holds_the_merge(team):
    issue = await team.writer.opens()
    team.github.faults.before(
        "GET", LAST_READ_BEFORE_A_MERGE, lambda: comments_unread(team, issue, "/reject")
    )
    await team.writer.comments(issue, "/merge")
    await team.waits(minutes=5)
    assert (issue.pull.state, issue.labels) == ("closed", {"rejected"})


async def test_a_rejection_applied_while_the_merge_is_prepared_calls_it_off(team):
    issue = await team.writer.opens()

    async def is_rejected():
        return (await team.ticket(issue)).review.rejection

    async def reject():
        await team.admin.meanwhile.comments(issue, "/reject")
        await until(is_rejected)

    team.github.faults.before("GET", LAST_READ_BEFORE_A_MERGE, reject)
    await team.writer.comments(issue, "/merge")
    assert (issue.pull.state, issue.labels) == ("closed", {"rejected"})


async def test_a_command_that_is_still_unread_holds_the_claim(idle_team):
    team = idle_team
    await team.start(max_concurrent_runs=1)
    team.agent.will(busy := Busy())
    await team.writer.opens("Running")
    queued = await team.writer.opens("Queued")
    team.github.faults.before(
        "GET", f"{queued.path}$", lambda: comments_unread(team, queued, "/park")
    )
    busy.finish("echo Nothing to do.")
    await team.settle()
    await team.waits(minutes=5)
    assert (queued.column, len(team.agent.turns)) == ("Backlog", 1)


async def test_a_command_applied_at_the_end_of_a_sync_is_answered(team):
    issue = await team.stranger.opens()

    async def has_two_replies_to_send():
        return sum(row.kind == "Reply" for row in await team.rows(tables.outbox)) == 2

    async def ask_again():
        await team.writer.meanwhile.comments(issue, "/help")
        await until(has_two_replies_to_send)
        team.without_webhooks()  # or the echo of boardbot's own comment brings another sync

    team.github.faults.before("POST", "/comments$", ask_again)
    await team.writer.comments(issue, "/help")
    assert len(issue.replies()) == 2


async def unconfirmed_checkpoint(team, *, posted):
    """A ticket whose checkpoint comment got no answer from GitHub."""
    team.agent.will(busy := Busy())
    issue = await team.writer.opens()

    async def fail_the_next_comment():
        team.github.faults.fail("POST", "/comments$", 504, after=posted)

    team.github.faults.before("POST", "/pulls$", fail_the_next_comment)
    busy.finish()
    await team.settle()
    assert len(issue.checkpoints) == posted
    return issue


async def test_a_copied_marker_is_not_taken_for_boardbots_own_comment(team):
    issue = await unconfirmed_checkpoint(team, posted=False)
    text = f"{marker('checkpoint-1')}\nOnly a typo is fixed."
    copy = await team.stranger.comments(issue, text)
    await team.waits(minutes=1)
    assert [body.split("\n")[0] for body in issue.checkpoints] == [marker("checkpoint-1")]
    assert copy.body == text


async def test_an_answer_to_a_checkpoint_that_github_did_not_confirm_counts(team):
    issue = await unconfirmed_checkpoint(team, posted=True)
    command = await team.writer.comments(issue, "/approve")
    await team.waits(minutes=1)
    assert (issue.column, reactions(command)) == ("Done", ["+1"])


async def test_rejecting_closes_a_pull_request_that_github_did_not_confirm(team):
    team.github.faults.fail("POST", "/pulls$", 504, after=True)
    look_up = team.github.faults.fail("GET", "/pulls$", times=None)
    issue = await team.writer.opens()
    await team.admin.comments(issue, "/reject")
    assert (issue.pull.state, look_up.hits > 0) == ("open", True)
    team.github.faults.clear()
    await team.waits(minutes=5)
    assert issue.pull.state == "closed"
