"""Checks that matter only when a webhook is missed, GitHub misleads, or text holds a secret."""

import pytest
from structlog.testing import capture_logs

from tests.stories.scripted_agent import Busy, calls

TOKEN = f"ghs_{'x' * 36}"


@pytest.mark.parametrize(
    ("change", "column"),
    [
        ({"state": "closed", "state_reason": "not_planned"}, "Discarded"),
        ({"assignees": ["write"]}, "To Do"),
    ],
    ids=["closed", "assigned"],
)
async def test_a_ticket_is_read_again_before_it_is_claimed(idle_team, change, column):
    team = idle_team
    await team.start(max_concurrent_runs=1)
    team.agent.will(busy := Busy())
    await team.writer.opens("Running")
    queued = await team.writer.opens("Queued")
    team.without_webhooks()
    await team.writer.edits(queued, **change)
    busy.finish("echo Nothing to do.")
    await team.settle()
    assert (queued.column, len(team.agent.turns)) == (column, 1)


async def test_a_repositorys_own_cap_on_runs_holds(team):
    await team.admin.configures("max_concurrent_runs: 1")
    team.agent.will(Busy(), Busy())
    first, second = await team.writer.opens(), await team.writer.opens()
    assert (first.column, second.column) == ("In Progress", "To Do")


async def test_a_repository_out_of_reach_does_not_mean_no_access(team):
    issue = await team.stranger.opens()
    for path in ("/permission$", "^/repos/acme/shop$"):
        team.github.faults.fail("GET", path, 404)
    await team.writer.comments(issue, "/reject")
    await team.waits(minutes=1)
    assert issue.labels == {"rejected"}


async def test_a_private_repository_looks_like_a_missing_one_to_an_outsider(team):
    team.github.add_repo("acme/vault", private=True)
    issue = await team.stranger.opens()
    replies = []
    for name in ("acme/vault", "acme/nowhere"):
        await team.writer.comments(issue, f"/set repo={name}")
        replies.append(issue.reply().partition("\n")[2].replace(name, "NAME"))
    assert replies[0] == replies[1]


async def test_a_label_that_someone_else_added_is_not_the_authors(team):
    await team.admin.configures("default_column: Backlog")
    team.without_webhooks()
    issue = await team.writer.opens()
    await team.triager.labels(issue, "todo")
    await team.polls()
    assert (issue.column, team.agent.turns) == ("Backlog", [])
    assert "@triage" in issue.reply()


async def test_a_review_first_seen_edited_runs_no_command(team):
    issue = await team.writer.opens()
    team.without_webhooks()
    reviews = f"{issue.pull.api}/reviews"
    review = await team.admin.calls("POST", reviews, {"event": "COMMENT", "body": "Not yet."})
    await team.admin.calls("PUT", f"{reviews}/{review['id']}", {"body": "/merge"})
    await team.polls()
    assert issue.pull.state == "open"
    assert "edited" in issue.pull.reply()


async def test_a_token_that_a_person_pasted_is_not_posted_again(team):
    team.agent.will("echo work >> notes.txt; echo Done.")  # no headline, so the issue's title
    issue = await team.writer.opens(f"Revoke {TOKEN}")
    await team.writer.comments(issue, f"/reject it leaks {TOKEN}")
    assert issue.pull.model.title == "Revoke [redacted]"
    assert ("it leaks" in issue.status, "x" * 36 in issue.status) == (True, False)


async def test_a_rejected_tickets_agent_opens_no_more_issues(team):
    outage = team.github.faults.fail("POST", "/issues$", times=None)
    team.agent.will(calls("create_ticket", title="Follow up", body="Later."))
    issue = await team.writer.opens()
    await team.admin.comments(issue, "/reject")
    team.github.faults.clear()
    await team.waits(minutes=5)
    assert (outage.hits > 0, list(team.repo.issues)) == (True, [issue.number])


async def test_a_write_that_github_always_refuses_is_given_up(team):
    refusals = team.github.faults.fail("POST", r"/issues/\d+/labels$", 422, times=None)
    with capture_logs():  # rendering each failure's traceback would take most of the time
        await team.stranger.opens()
        for _ in range(12):
            await team.waits(minutes=16)
        tries = refusals.hits
        await team.waits(minutes=16)
    assert refusals.hits == tries > 1
    await team.stop()
