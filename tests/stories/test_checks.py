"""Checks are read as GitHub has them, and the agent is shown why they failed."""

import pytest

from boardbot.agents.mcp import check_logs
from tests.stories.scripted_agent import Busy


async def checks(team, issue):
    return (await team.ticket(issue)).code.checks.results


async def states(team, issue):
    return [(check.name, check.state) for check in await checks(team, issue)]


def reads(team, ending):
    return sum(request.path.endswith(ending) for request in team.github.requests)


async def refusal(turn, **arguments):
    result = (await turn.post("read_check_log", **arguments)).json()["result"]
    assert result["isError"]
    return result["content"][0]["text"]


async def reported(team, *runs):
    """A ticket in review, whose workflow runs all end before boardbot looks."""
    issue = await team.writer.opens()
    team.without_webhooks()
    for conclusion, details in runs:
        team.github.workflow_run(issue.pull.model.head_ref, conclusion, **details)
    return issue


async def test_a_new_run_that_passes_replaces_a_failure(team):
    issue = await reported(team, ("failure", {}), ("success", {}))
    await team.polls()
    assert (await states(team, issue), len(team.agent.turns)) == ([("test", "passed")], 1)


@pytest.mark.parametrize("may_read_workflows", [True, False])
async def test_one_workflows_pass_does_not_hide_anothers_failure(team, may_read_workflows):
    issue = await reported(
        team,
        ("failure", {"name": "Unit", "log": "flaky"}),
        ("failure", {"name": "Browser", "log": "no button"}),
        ("success", {"name": "Unit"}),
    )
    if not may_read_workflows:
        team.github.faults.fail("GET", "/actions/runs$", 403, times=None)
    team.agent.will(Busy())
    await team.polls()
    assert "no button" in team.agent.prompts[1]
    assert ("flaky" not in team.agent.prompts[1]) == may_read_workflows
    assert ("test", "passed") in await states(team, issue)
    if may_read_workflows:
        assert "Browser / test:" in team.agent.prompts[1]
        assert "no button" in await team.agent.turns[1].call("read_check_log", name="test")
        assert "no button" not in await team.agent.turns[1].call(
            "read_check_log", name="unit / test"
        )


async def test_workflow_runs_are_not_read_when_they_cannot_matter(team):
    issue = await reported(team, ("success", {"name": "Unit"}), (None, {"name": "Browser"}))
    before = reads(team, "/actions/runs")
    await team.polls()
    assert await states(team, issue) == [("test", "pending")]
    assert reads(team, "/actions/runs") == before


async def test_the_agent_gets_the_failure_and_annotations_not_the_clean_up(team):
    note = {"path": "cart.py", "line": 7, "message": "The total is wrong"}
    failure = {"log": "AssertionError: 3 != 4", "cleanup_lines": 400, "annotations": [note]}
    await reported(team, ("failure", failure))
    await team.polls()
    prompt = team.agent.prompts[1]
    assert "AssertionError: 3 != 4" in prompt
    assert "cart.py:7: failure: The total is wrong" in prompt
    assert "Post job cleanup" not in prompt
    assert "end your turn without changing anything" in prompt


async def test_every_ending_has_a_state_and_only_a_bare_failure_a_description(team):
    issue = await reported(team, ("action_required", {"name": "Held", "job": None}))
    commit = issue.pull.model.head_sha
    for conclusion in ("action_required", "cancelled", "neutral", "timed_out"):
        team.github.check_run(commit, conclusion, conclusion, summary="A report")
    team.github.commit_status(commit, "bare", "error")
    team.github.commit_status(commit, "coverage", "failure", description="Down 2%")
    team.agent.will(Busy())
    await team.polls()
    assert [(c.name, c.state, c.description) for c in await checks(team, issue)] == [
        ("Held", "action_required", ""),
        ("action_required", "action_required", ""),
        ("bare", "failed", "It gave no details."),
        ("cancelled", "cancelled", ""),
        ("coverage", "failed", "Down 2%"),
        ("neutral", "passed", ""),
        ("timed_out", "failed", ""),
    ]


@pytest.mark.parametrize(
    ("path", "permission"), [("/check-runs$", "Checks"), ("/status$", "Commit statuses")]
)
async def test_checks_that_cannot_be_read_are_not_taken_for_none(team, path, permission):
    team.github.faults.fail("GET", path, 403, times=None)
    issue = await team.writer.opens()
    await team.polls()
    name = f"Checks cannot be read: the App needs permission to read {permission}"
    assert await states(team, issue) == [(name, "action_required")]


async def test_a_log_is_read_once_and_an_ignored_checks_never(team):
    await team.admin.configures("checks: {ignore: [canary]}")
    ignored = {"name": "Canary", "job": "canary", "log": "always red"}
    issue = await reported(team, ("failure", ignored), ("failure", {"log": "3 != 4"}))
    team.agent.will(Busy())
    await team.polls()
    team.github.check_run(issue.pull.model.head_sha, "lint", "success")
    await team.polls()
    assert dict(await states(team, issue)) == {
        "canary": "failed",
        "lint": "passed",
        "test": "failed",
    }
    assert "always red" not in team.agent.prompts[1]
    assert reads(team, "/logs") == 1


async def test_the_agent_reads_more_of_a_log(team):
    log = "\n".join(f"case {number} " + "." * 60 for number in range(1000))
    await reported(team, ("failure", {"job": "Unit tests", "log": log}))
    team.agent.will(Busy())
    await team.polls()
    turn = team.agent.turns[1]
    assert "case 0 " not in turn.prompt
    pages = [await turn.call("read_check_log", name=" unit  TESTS")]
    while "first_line=" in pages[-1]:
        following = pages[-1].partition("first_line=")[2].partition(".")[0]
        pages.append(await turn.call("read_check_log", name="Unit tests", first_line=following))
    lines = [line for page in pages for line in page.splitlines() if line.startswith("case ")]
    assert lines == log.splitlines()
    assert all("<untrusted-" in p and len(p) < check_logs.PAGE_CHARACTERS + 200 for p in pages)
    ranged = await turn.call("read_check_log", name="Unit tests", first_line=500, last_line=501)
    assert ranged.startswith("Lines 500 to 501 of ") and ranged.count("case ") == 2


async def test_a_log_that_cannot_be_given_says_why(idle_team, monkeypatch):
    team = idle_team
    monkeypatch.setattr(check_logs, "MAX_CALLS", 5)
    await team.start()
    other = await team.writer.opens()
    team.github.workflow_run(other.pull.model.head_ref, "success", job="theirs")
    await reported(team, ("failure", {}), (None, {"name": "Slow", "job": "slow"}))
    team.agent.will(Busy())
    await team.polls()
    turn = team.agent.turns[2]
    assert ">\nslow\ntest\n</untrusted-" in await refusal(turn, name="theirs")
    assert "not finished" in await refusal(turn, name="slow")
    assert "no line 9999" in await refusal(turn, name="test", first_line=9999)
    assert "before first_line" in await refusal(turn, name="test", first_line=2, last_line=1)
    team.github.faults.fail("GET", "/logs$", 410)
    assert "GitHub did not give the log" in await refusal(turn, name="test")
    await turn.call("read_check_log", name="test")
    assert "5 times" in await refusal(turn, name="test")


async def test_a_ticket_with_no_pull_request_has_no_logs(team):
    team.agent.will(Busy())
    await team.writer.opens()
    assert "no pull request" in await refusal(team.agent.turns[0], name="test")
