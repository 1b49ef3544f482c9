"""People's own pull requests as tickets."""

import pytest

from tests.stories.people import Pull


async def proposes(person, head, body=""):
    request = {"title": "Add tax", "body": body, "head": head, "base": "main"}
    made = await person.calls("POST", "/repos/acme/shop/pulls", request)
    return Pull(person.team, person.team.repo.pulls[made["number"]])


@pytest.mark.parametrize("polled", [False, True])
async def test_a_tag_hands_a_pull_request_to_an_agent(team, polled):
    if polled:
        team.without_webhooks()
    await team.writer.pushes({"tax.txt": "19"}, "tax", start="main")
    pull = await proposes(team.writer, "tax")
    await team.triager.labels(pull, "working")
    await team.polls()
    assert pull.column is None
    await team.writer.labels(pull, "todo")
    await team.polls()
    assert (pull.stands, len(pull.commits)) == (("In Review", "in-review"), 2)
    await team.admin.comments(pull, "/approve")
    await team.polls()
    assert (pull.column, pull.state) == ("Done", "open")
    await team.admin.comments(pull, "/merge")
    await team.polls()
    assert (pull.state, len(team.repo.pulls), pull.column) == ("merged", 1, "Done")


async def test_a_forks_pull_request_is_read_and_never_pushed_to(team):
    fork = team.github.fork("stranger")
    team.github.commit({"tax.txt": "nineteen"}, by="stranger", repo=fork.full_name)
    pull = await proposes(team.stranger, "stranger:main")
    await team.writer.comments(pull, "/start")
    assert "+nineteen" in team.agent.prompts[0] and "tax.txt" in pull.checkpoint
    assert (pull.column, len(pull.commits), list(team.repo.branches)) == ("In Review", 1, ["main"])
    head = team.github.commit({"more.txt": "unseen"}, by="stranger", repo=fork.full_name)
    await team.writer.comments(pull, "/merge")
    assert "has moved" in pull.reply() and head[:7] in pull.checkpoint
    await team.writer.calls("PATCH", pull.api, {"state": "closed"})
    assert (pull.column, pull.state) == ("Discarded", "closed")


async def test_a_pull_request_that_names_a_ticket_gets_none_of_its_own(team):
    issue = await team.stranger.opens()
    await team.writer.pushes({"tax.txt": "19"}, "tax", start="main")
    pull = await proposes(team.writer, "tax", f"For #{issue.number}")
    await team.writer.comments(pull, "/start")
    assert f"names #{issue.number}" in pull.reply() and pull.column is None
