"""Every checkpoint notifies someone, once, whatever GitHub refuses."""

import re

from boardbot.agents import attempt
from boardbot.standin.model import IssueEvent
from tests.stories.scripted_agent import EDIT, Busy, calls

ASK = calls("request_confirmation", action="Drop the orders table")


def requested(pull):
    events = [each for each in pull.model.timeline if isinstance(each, IssueEvent)]
    return [e.team or e.reviewer.login for e in events if e.event == "review_requested"]


def mentioned(issue):
    """Every mention in any version of boardbot's comments, as each may notify."""
    versions = [
        text
        for comment in issue.posted()
        for text in [edit.diff for edit in comment.edits] or [comment.body]
    ]
    return re.findall(r"(?<!\S)@([\w/-]+)", "\n".join(versions))


async def test_the_starter_is_called_once_and_reviewers_again_after_rework(team):
    await team.admin.configures("verify: test -s notes.txt\nremind_hours: 24")
    team.agent.will(ASK)
    issue = await team.stranger.opens()
    await team.writer.comments(issue, "/start")
    assert mentioned(issue) == ["write"]
    await team.admin.edits_comment(issue.posted("checkpoint")[0], "Gone")
    await team.admin.closes(issue, "not_planned")
    await team.admin.reopens(issue)
    assert mentioned(issue) == ["write"]

    team.github.faults.fail("POST", "/requested_reviewers$", 502, after=True, times=1)
    await team.admin.comments(issue, "/approve")
    await team.restart()
    await team.waits(minutes=2)
    pull, first = issue.pull, issue.pull.model.head_sha
    assert (requested(pull), mentioned(issue)) == (["write"], ["write"])
    assert f"✅ `test -s notes.txt` passed on [`{first[:7]}`]" in issue.checkpoint

    team.github.add_user("ana", "write")
    await team.person("ana").reviews(pull, "COMMENT", "Looks plausible.")
    await team.stranger.reviews(pull, "COMMENT", "Me too.")
    await team.admin.reviews(pull, "REQUEST_CHANGES", "Round it.")
    assert requested(pull) == ["write", "write", "admin", "ana"]
    link = f"/compare/{first}..{pull.model.head_sha}) since **admin** and **ana** last looked"
    assert link in issue.checkpoint
    assert issue.checkpoints[-2].count("\n") == 1  # the marker, and one line

    await team.waits(hours=25)
    assert "@write, @admin and @ana, a reminder" in issue.reply()
    await team.waits(hours=25)
    await team.admin.closes(issue)
    await team.admin.reopens(issue)
    assert len(requested(pull)) == 4


async def test_a_reviewer_whom_github_refuses_holds_up_no_other(team):
    team.github.add_team("core", ["write"])
    team.github.add_team("sales", ["triage"], has_access=False)
    await team.admin.configures("reviewers: stranger, @Admin, acme/core, acme/typo, other/core")
    team.agent.will(ASK)
    issue = await team.writer.opens()
    assert mentioned(issue) == ["admin", "acme/core"]
    await team.admin.comments(issue, "/approve")
    assert (requested(issue.pull), len(mentioned(issue))) == (["admin", "core"], 2)
    assert "Could not notify **stranger**, **acme/typo** and **other/core**" in issue.checkpoint

    await team.admin.configures("reviewers: acme/sales")
    assert requested((await team.writer.opens("Add tax")).pull) == ["write"]


async def test_someone_is_mentioned_where_no_review_can_be_requested(team):
    team.agent.will("echo 'It is right as it is.'")
    assert mentioned(await team.writer.opens("No pull request")) == ["write"]

    await team.writer.pushes({"mine.txt": "mine\n"}, branch="mine", start="main")
    new = {"title": "Mine", "head": "mine", "base": "main"}
    own = team.issue((await team.writer.calls("POST", "/repos/acme/shop/pulls", new))["number"])
    await team.writer.comments(own, "/start")
    assert (requested(own), mentioned(own)) == ([], ["write"])

    team.github.add_user("alerts[bot]", "write")
    rule = "{name: alerts, author: 'alerts[bot]', column: To Do}"
    await team.admin.configures(f"intake: {{rules: [{rule}]}}")
    alert = await team.person("alerts[bot]").opens("Disk full")
    assert (requested(alert.pull), mentioned(alert)) == ([], ["admin"])
    assert "set `reviewers`" in alert.checkpoint


async def test_the_status_names_setup_and_verify_only_when_they_are_slow(team, monkeypatch):
    def shown(issue):
        return "".join(edit.diff for edit in issue.posted("status")[0].edits)

    await team.admin.configures("setup: sleep 0.5\nverify: sleep 0.5")
    assert "commands are running" not in shown(await team.writer.opens())

    monkeypatch.setattr(attempt, "SLOW_SECONDS", 0.01)
    await team.admin.configures("setup: sleep 2\nverify: sleep 2")
    team.agent.will(busy := Busy())
    issue = await team.writer.opens("Add tax")
    assert "The `setup` commands are running" in shown(issue)
    assert "The agent is working" in issue.status
    busy.finish(EDIT)
    await team.settle()
    assert "the `verify` commands are running" in shown(issue)
