"""The pages and the JSON record, for work that is on its way to a merge."""

import re

from boardbot import ticket_json
from tests.web.visitor import path_of, signed_in

ONE_FILE = "echo {} > notes.txt; echo Noted."


def buttons(page):
    return re.findall(r'<button name="command" value="(\w+)" class="small', page)


def waiting(overview):
    return overview.partition('id="waiting"')[2].partition("</section>")[0]


async def record(team, issue):
    ticket = await team.ticket(issue)
    return ticket_json.record(
        ticket, await team.service.tickets.repository(ticket.issue.repository_id)
    )


async def test_signed_off_work_waits_for_a_person_only_until_its_merge_is_asked_for(team):
    await team.admin.configures("done_when: merged")
    issue = await team.writer.opens()
    team.github.check_run(issue.pull.model.head_sha, "tests", None)
    await team.admin.comments(issue, "/approve")
    writer, reader = await signed_in(team, "write"), await signed_in(team, "triage")

    page = await writer.reads(path_of(issue))
    assert (buttons(page), "Approved: <strong>admin" in page) == (["merge", "update"], True)
    assert "Merge the signed-off work" in waiting(await writer.reads("/"))
    assert buttons(await reader.reads(path_of(issue))) == []
    assert "Nothing needs your answer" in await reader.reads("/")
    refused = await reader.submits(issue, await reader.form_on(issue), command="update")
    assert refused.status_code == 403

    merged = await writer.submits(issue, await writer.form_on(issue), command="merge")
    assert merged.headers["location"].endswith("taken")
    assert "chose `/merge`" in issue.reply()
    page, overview = await writer.reads(path_of(issue)), await writer.reads("/")
    assert (buttons(page), "its checks to pass: tests" in page) == (["update", "stop"], True)
    assert "Nothing needs your answer" in waiting(overview)
    assert "Signed off, waiting for checks" in overview
    found = await record(team, issue)
    assert (found["stage"], found["waiting_for"]) == ("review", None)
    assert found["landing"] == {
        "waits_for": "checks",
        "detail": "tests",
        "behind": None,
        "signed_off": True,
        "merge_asked_by": "write",
    }

    await team.writer.comments(issue, "/request-changes Round to cents")
    found = await record(team, issue)
    assert found["landing"] is None
    assert [(r["by"], r["verdict"], r["outdated"]) for r in found["reviewers"]] == [
        ("admin", "approved", True),
        ("write", "changes_requested", False),
    ]


async def test_the_merge_button_does_not_cover_a_later_commit(team):
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/approve")
    writer = await signed_in(team, "write")
    form = await writer.form_on(issue)
    assert "Nothing needs your answer" in await writer.reads("/")  # it is Done
    team.without_webhooks()
    team.github.commit({"late.txt": "unseen\n"}, branch=issue.pull.model.head_ref)
    moved = await writer.submits(issue, form, command="merge")
    assert moved.headers["location"].endswith("refused")
    assert "The branch has moved" in issue.reply()
    again = await writer.submits(issue, form | {"nonce": "another"}, command="merge")
    assert (again.status_code, issue.pull.state) == (409, "open")


async def test_a_place_in_the_train_a_conflict_and_its_resolution_are_shown(team):
    team.agent.will(*map(ONE_FILE.format, ("first", "second", "both")))
    first, second = await team.writer.opens("First"), await team.writer.opens("Second")
    team.github.check_run(first.pull.model.head_sha, "tests", None)
    for issue in (first, second):
        await team.writer.comments(issue, "/merge")
    writer, ahead = await signed_in(team, "write"), first.pull.model.number
    assert f"behind #{ahead}" in await writer.reads(path_of(second))
    assert f"behind pull request #{ahead}" in await writer.reads("/")
    assert (await record(team, second))["landing"]["behind"] == ahead

    await writer.submits(second, await writer.form_on(second), command="stop")
    assert "chose `/stop`" in second.reply()
    team.github.check_run(first.pull.model.head_sha, "tests", "success")
    await team.settle()
    await team.waits(seconds=30)
    assert "in <code>notes.txt</code>" in await writer.reads(path_of(second))
    assert (await record(team, second))["conflicts"] == ["notes.txt"]

    await team.writer.comments(second, "/approve")
    page = await writer.reads(path_of(second))
    checkpoint = page.partition('id="checkpoint"')[2].partition("</section>")[0]
    assert "How the conflicts were resolved" in checkpoint and "Changed files" not in checkpoint
    shown = (await record(team, second))["checkpoints"][-1]
    assert shown["only_resolution"] and "+both" in shown["resolution"]


async def test_the_update_button_merges_the_base_in_and_answers_no_checkpoint(team):
    issue = await team.writer.opens()
    await team.admin.pushes({"other.txt": "new\n"})
    writer = await signed_in(team, "write")
    form = await writer.form_on(issue)
    del form["checkpoint"]
    sent = await writer.submits(issue, form, command="update")
    assert sent.headers["location"].endswith("sent")
    assert "chose `/update`" in issue.reply()
    assert issue.pull.file("other.txt").strip() == "new"
    assert (len(team.agent.turns), (await record(team, issue))["waiting_for"]) == (1, "approval")
