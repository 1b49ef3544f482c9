"""Who sees the diff under review, which commit it shows and what it costs."""

import re

import pytest

from boardbot.web.pages import changes
from tests.stories.test_pull_tickets import proposes
from tests.web.visitor import path_of, signed_in

pytestmark = pytest.mark.slow


async def link_to_changes(team, issue):
    return changes.path_of(ticket := await team.ticket(issue), ticket.checkpoint.work)


async def test_the_diff_is_the_commit_shown_and_only_for_readers_of_its_repository(team):
    home, vault = (team.github.add_repo(f"acme/{name}", private=True) for name in ("home", "vault"))
    team.github.set_permission("triage", "read", repo="acme/home")
    await team.polls()
    team.agent.will("echo 'rotate(keys)' > keys.py; echo Done.")
    issue = await team.admin.opens(repo=home, labels=["repo:acme/vault"])
    branch = (await team.ticket(issue)).code.branch
    team.github.commit({"late.txt": "unseen\n"}, branch=branch, repo=vault.full_name)
    await team.settle()
    admin, reader = await signed_in(team, "admin"), await signed_in(team, "triage")
    link = await link_to_changes(team, issue)

    for path in (link, f"{link}?file=1", path_of(issue)):
        page = await admin.reads(path)
        assert "rotate(keys)" in page and "late.txt" not in page
        assert "keys" not in (await reader.get(path)).text
    assert (await admin.get(f"{link}?file=2")).status_code == 404

    calls = len(team.github.requests)
    for path in (link, path_of(issue), f"{path_of(issue)}/live"):
        await admin.reads(path)
    assert team.github.requests[calls:] == []


async def test_a_forks_diff_is_read_through_the_api_and_again_after_a_fault(team):
    fork = team.github.fork("stranger")
    team.github.commit({"tax.txt": "nineteen\n"}, by="stranger", repo=fork.full_name)
    pull = await proposes(team.stranger, "stranger:main")
    await team.writer.comments(pull, "/start")
    writer, link = await signed_in(team, "write"), await link_to_changes(team, pull)
    team.github.faults.fail("GET", "/compare/", 404)
    assert "cannot read this commit" in await writer.reads(link)
    team.clock.advance(61)
    assert re.search(r"<td>1</td><td>\+</td><td>nineteen<", await writer.reads(link))
