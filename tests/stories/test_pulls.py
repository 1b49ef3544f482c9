"""A pull request is carried through CI, branch protection and merge queues."""

import pytest

from tests.stories.scripted_agent import EDIT, Busy


async def test_tickets_that_make_the_same_edit_at_once_are_merged_one_by_one(team):
    team.agent.will(*(turns := [Busy(), Busy()]))
    first, second = [await team.writer.opens() for _ in turns]
    for turn in turns:
        turn.finish()
    await team.settle()
    await team.writer.comments(first, "/merge")
    assert (first.pull.state, second.pull.state) == ("merged", "open")


async def test_red_ci_goes_back_with_its_log_then_to_a_person(team):
    await team.admin.configures("limits: {repairs: 1}")
    issue = await team.writer.opens()
    for _ in range(2):
        team.github.workflow_run(issue.pull.model.head_ref, "failure", log="AssertionError: 3 != 4")
        await team.settle()
    assert "AssertionError: 3 != 4" in team.agent.prompts[1]
    assert (issue.labels, len(team.agent.turns)) == ({"blocked"}, 2)


async def test_check_results_are_shown_and_found_by_polling(team):
    issue = await team.writer.opens()
    team.without_webhooks()
    team.github.check_run(issue.pull.model.head_sha, "lint", "success")
    await team.polls()
    assert "passed" in issue.checkpoint


async def test_a_merge_waits_for_checks_and_says_so(team):
    team.github.allow_merges("squash")
    issue = await team.writer.opens()
    team.github.check_run(issue.pull.model.head_sha, "tests", None)
    await team.writer.comments(issue, "/merge")
    assert (issue.column, issue.pull.state, "tests" in issue.status) == ("In Review", "open", True)
    team.github.check_run(issue.pull.model.head_sha, "tests", "success")
    await team.settle()
    assert (issue.column, issue.pull.state) == ("Done", "merged")


async def test_red_ci_withdraws_a_waiting_merge(team):
    issue = await team.writer.opens()
    team.github.commit_status(issue.pull.model.head_sha, "tests", "pending")
    await team.writer.comments(issue, "/merge")
    team.github.commit_status(issue.pull.model.head_sha, "tests", "failure")
    await team.settle()
    assert (issue.stands, issue.state, issue.pull.state) == (
        ("In Review", "in-review"),
        "open",
        "open",
    )
    assert len(issue.pull.commits) == 2


async def test_a_merge_respects_branch_protection_and_times_out(team):
    team.github.protect(required_reviews=1)
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/merge")
    assert (issue.pull.state, "review" in issue.status) == ("open", True)
    await team.waits(hours=25)
    assert (issue.stands, issue.state) == (("Pending Action", "blocked"), "open")
    await team.writer.comments(issue, "/approve")
    await team.admin.reviews(issue.pull, "APPROVE")
    await team.waits(minutes=5)
    assert issue.pull.state == "merged"


async def test_a_push_while_a_merge_waits_is_not_merged(team):
    issue = await team.writer.opens()
    team.github.check_run(issue.pull.model.head_sha, "tests", None)
    await team.writer.comments(issue, "/merge")
    await team.writer.pushes({"later.txt": "b"}, issue.pull.model.head_ref)
    await team.waits(minutes=5)
    assert "moved" in issue.reply()
    assert (issue.column, issue.pull.state) == ("In Review", "open")


async def test_a_merge_goes_through_the_queue(team):
    team.github.protect(merge_queue=True)
    team.agent.will(EDIT, "touch other.txt")
    merged, thrown_out = await team.writer.opens(), await team.writer.opens()
    for issue in (merged, thrown_out):
        await team.writer.comments(issue, "/merge")
        assert "queue" in issue.status
    team.github.advance_merge_queue()
    team.github.advance_merge_queue(passes=False)
    await team.waits(minutes=5)
    assert (merged.pull.state, thrown_out.labels) == ("merged", {"blocked"})


@pytest.mark.parametrize("applied", [False, True])
async def test_a_request_to_join_the_queue_that_gets_no_answer_is_made_again(team, applied):
    team.github.protect(merge_queue=True)
    issue = await team.writer.opens()
    team.github.faults.fail("PUT", "/merge-async$", after=applied, times=3)
    await team.writer.comments(issue, "/merge")
    await team.waits(minutes=5)
    assert (len(team.repo.merge_queue), len(issue.checkpoints)) == (1, 1)


async def test_stopping_takes_a_pull_request_out_of_the_queue(team):
    team.github.protect(merge_queue=True)
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/merge")
    await team.writer.comments(issue, "/stop")
    assert (issue.column, team.repo.merge_queue) == ("In Review", [])


async def test_a_merge_that_github_did_not_confirm_is_not_reported_as_failed(team):
    issue = await team.writer.opens()
    team.github.faults.fail("PUT", "/merge$", after=True)
    await team.writer.comments(issue, "/merge")
    await team.waits(minutes=1)
    assert (issue.column, issue.pull.state, len(issue.checkpoints)) == ("Done", "merged", 1)


async def test_a_forks_pull_request_of_the_same_name_is_not_the_tickets(team):
    branch = "boardbot/1-add-a-cart-total"
    issue = await team.stranger.opens()
    await team.stranger.pushes({"evil.txt": "x"}, branch, team.github.fork("stranger"), "main")
    request = {"title": "Mine", "body": "For #1", "head": f"stranger:{branch}", "base": "main"}
    await team.stranger.calls("POST", "/repos/acme/shop/pulls", request)
    await team.writer.comments(issue, "/start")
    await team.writer.comments(issue, "/merge")
    assert [pull.state for pull in issue.pulls] == ["open", "merged"]
    assert "/pull/2" in issue.status


async def test_a_refused_push_is_explained_and_tried_again_without_a_new_run(team):
    team.github.grant(contents="read")
    issue = await team.writer.opens()
    assert (issue.labels, issue.pulls) == ({"blocked"}, [])
    team.github.grant(contents="write")
    await team.writer.comments(issue, "/approve")
    assert (issue.column, len(team.agent.turns)) == ("In Review", 1)


async def test_a_ticket_can_be_worked_in_another_repository(team):
    api = team.github.add_repo("acme/api")
    team.github.add_repo("acme/vault", private=True)
    issue = await team.stranger.opens()
    await team.writer.comments(issue, "/set repo=acme/api")
    await team.admin.comments(issue, "/set repo=acme/vault")
    assert ["write access" in issue.replies()[0], (await team.ticket(issue)).fields.repo] == [
        True,
        None,
    ]
    await team.admin.comments(issue, "/set repo=acme/api\n/start")
    await team.admin.comments(issue.pull, "/merge")
    assert (team.git(api, "show", "main:notes.txt"), issue.column) == ("work\n", "Done")


async def test_a_base_that_makes_it_another_change_needs_a_fresh_sign_off(team):
    await team.writer.pushes({"v1.txt": "1"}, "release", start="main")
    await team.writer.pushes({"v2.txt": "2"})
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/approve")
    await team.writer.calls("PATCH", issue.pull.api, {"base": "release"})
    assert (issue.column, "another base" in issue.checkpoint) == ("In Review", True)
    assert "v2.txt" in issue.checkpoint


async def test_a_cancelled_check_lets_no_merge_go(team):
    issue = await team.writer.opens()
    team.github.check_run(issue.pull.model.head_sha, "nightly", "cancelled")
    await team.settle()
    assert "cancelled" in issue.checkpoint
    await team.writer.comments(issue, "/merge")
    assert (issue.pull.state, issue.labels) == ("open", {"blocked"})
    await team.admin.configures("checks: {ignore: Nightly}")
    await team.writer.comments(issue, "/approve")
    assert issue.pull.state == "merged"
