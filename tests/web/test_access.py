"""Signing in, and who then sees what."""

import pytest

from boardbot.jobs.job_types import Job
from boardbot.store import jobs, tables, tickets
from boardbot.tickets.model.ticket import Fields
from boardbot.web.pages.signin import _own_page
from tests.web.visitor import Visitor, hidden_fields, path_of, signed_in


async def test_a_sign_in_works_once_in_the_browser_that_began_it_and_then_ends(team):
    visitor, other = Visitor(team), Visitor(team)
    for path in ("/", "/tickets/1-1", "/tickets/1-1/live", "/tickets/1-1/transcript"):
        assert (await visitor.get(path)).status_code == 401
    assert (await visitor.get("/tickets/1-1/plans/1")).status_code == 401

    callback = await visitor.authorises("write", back="//elsewhere.invalid/")
    assert (await other.get(callback)).status_code == 400
    other.cookies.update(visitor.cookies)
    done = await visitor.get(callback)
    assert done.headers["location"].partition("#")[0] == "/"
    assert "HttpOnly" in done.headers["set-cookie"]
    assert (await other.get(callback)).status_code == 502  # the code is spent
    assert visitor.cookies["boardbot_session"] not in str(await team.rows(tables.records))

    form = hidden_fields(await visitor.reads("/"))
    other.cookies.update(visitor.cookies)
    assert (await visitor.send("POST", "/auth/sign-out", data={"csrf": "é"})).status_code == 403
    assert (await visitor.send("POST", "/auth/sign-out", data=form)).status_code == 303
    assert (await other.get("/")).status_code == 401

    visitor = await signed_in(team, "write")
    for odd in ("nonsense", "1-" + "9" * 30, "%00"):
        assert (await visitor.get(f"/tickets/{odd}")).status_code == 404
    team.clock.advance(8 * 3600)
    assert (await visitor.get("/")).status_code == 401


async def test_people_see_what_github_lets_them_read(team):
    vault = team.github.add_repo("acme/vault", private=True)
    team.github.set_permission("triage", "read", repo="acme/vault")
    await team.polls()
    team.agent.will("echo work > notes.txt; echo 'Thinking aloud' >&2; echo Done.")
    secret = await team.admin.opens("Rotate the keys", repo=vault)
    public = await team.writer.opens("Add a cart total", labels=["backlog"])
    path, ticket_service = path_of(secret), team.service.tickets
    admin, reader, writer = [await signed_in(team, name) for name in ("admin", "triage", "write")]

    parked = {"kind": Job.WATCH_PULL, "key": f"{vault.id}-1", "wants": 1, "failures": 12}
    await ticket_service.database.write(lambda tx: tx.put(tables.jobs, parked | {"error": "Boom"}))
    overviews = [await visitor.reads("/") for visitor in (admin, reader, writer)]
    await ticket_service.database.write(lambda tx: jobs.delete(tx, parked["kind"], parked["key"]))
    signs = ("Rotate the keys", "acme/vault", "” is parked", "Boom", "sign off", "Spend today")
    assert [[sign in page for sign in signs] for page in overviews] == [
        [True, True, True, True, True, True],
        [True, True, True, False, False, False],
        [False, False, False, False, False, True],
    ]
    assert "Rotate" not in await writer.reads("/?column=In+Review&repo=acme/vault")
    assert (await writer.get(path)).text == (await writer.get("/tickets/1-1")).text
    for part in ("", "/live", "/transcript"):
        assert "Thinking aloud" in await admin.reads(path + part)
        assert "Thinking aloud" not in (await reader.get(path + part)).text
    assert "read-only for you" in await reader.reads(path)

    ticket = await team.ticket(public)
    ticket.fields = Fields(repo="acme/vault", repository_id=vault.id)
    policy = (await ticket_service.repository(team.repo.id)).policy
    await ticket_service.database.write(lambda tx: tickets.save(tx, ticket, policy, team.clock()))
    assert (await writer.get(f"{path_of(public)}/transcript")).status_code == 403
    assert (await admin.get(f"{path_of(public)}/transcript")).status_code == 200

    team.github.set_permission("triage", None, repo="acme/vault")
    team.clock.advance(60)
    assert (await reader.get(path)).status_code == 404
    team.github.faults.fail("GET", "/permission$", 403, times=10)
    assert (await admin.get(path)).status_code == 503
    assert "left out" in (page := await admin.reads("/")) and "Rotate" not in page


@pytest.mark.parametrize(
    "address",
    [
        *("", "stats", "?a", "//a.invalid", "/\\a.invalid", "/\t/a.invalid", "/.//a.invalid"),
        *("https://a.invalid/", "/../other", "/%2e%2e/other", "/?a\r\nb: c", "/\n", "/auth/start"),
        *("/#proof=planted", "/?" + "a" * 3000),
    ],
)
def test_a_sign_in_leads_to_no_other_site(address):
    assert _own_page(address) == "/"
