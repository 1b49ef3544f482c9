"""One ticket's turns on machines that share only the database."""

import asyncio
from unittest import mock

import pytest

from boardbot.agents.git import workspace
from boardbot.agents.git.pack_store import PackStore
from boardbot.store import tables
from boardbot.tickets.model.ticket_types import Changes
from tests.agents.bench import BRANCH, Bench, git

pytestmark = pytest.mark.slow


@pytest.fixture
def machines(bench):
    database, queue = bench.tickets.database, bench.tickets.queue
    a, b, c = (
        Bench(bench.folder, database, queue, bench.sandbox, name, PackStore(database))
        for name in "abc"
    )
    return a, b, c


async def crash(machine, script):
    """As with a kill, nothing is saved on the way out."""
    running = await machine.start(f"{script}; pause")
    await machine.paused()
    with mock.patch.object(workspace.Workspace, "save"):
        running.cancel()
        await asyncio.wait([running])


async def test_each_turn_continues_from_the_last_and_any_machine_publishes(machines):
    a, b, c = machines
    await a.run("echo a >>log; exit 1")
    await b.run("echo b >>log; exit 1")
    await a.run("echo a >>log")
    await c.publish()
    c.origin.commit(BRANCH, {"theirs": "x"})
    await b.rework("echo b >>log")
    assert (b.origin.read("log").split(), "theirs" in b.origin.files()) == (list("abab"), True)


async def test_a_shutdown_hands_its_files_on(machines):
    a, b, _ = machines
    running = await a.start("touch early; pause")
    await a.paused()
    running.cancel()
    await asyncio.wait([running])
    await b.deliver("true")
    assert "early" in b.origin.files()


async def test_a_stale_checkout_neither_reverts_later_work_nor_loses_its_own(machines):
    a, b, _ = machines
    await crash(a, "echo stale >cart.txt")
    await b.run("echo fresh >cart.txt; exit 1")
    await a.deliver("touch last")
    assert a.origin.read("cart.txt") == "fresh"
    aside = git(a.mirror, "for-each-ref", "--format=%(refname)", "refs/boardbot/*/overtaken-*")
    assert git(a.mirror, "show", f"{aside}:cart.txt") == "stale"


async def test_work_taken_back_elsewhere_does_not_return(machines):
    a, b, _ = machines
    await a.run("touch unwanted; exit 1")
    await b.run("git reset -q --hard origin/main; exit 1")
    await a.deliver("touch wanted")
    assert a.origin.files() == {"cart.txt", "ci.yml", "wanted"}


async def test_a_deleted_branch_is_restored_by_a_machine_that_never_saw_it(machines):
    a, b, _ = machines
    await a.deliver("touch first")
    a.origin.git("update-ref", "-d", f"refs/heads/{BRANCH}")
    await a.say("request-changes", "More")
    await b.deliver("touch second")
    assert {"first", "second"} <= b.origin.files()


async def test_work_too_large_for_the_database_goes_back_to_the_agent(machines, monkeypatch):
    a, _, _ = machines
    monkeypatch.setattr(workspace, "MAX_PACK_BYTES", 5000)
    ticket = await a.run("head -c 9000 /dev/urandom >large")
    assert "take the large files out" in ticket.agent.notes[-1].text
    await a.deliver("git reset -q --hard origin/main; touch small")
    assert a.origin.files() == {"cart.txt", "ci.yml", "small"}


async def carried_from_a_loop(machine, *unpushed):
    """Ticket 7 stands for the loop. Returns the key of the one that carries its commit."""
    work = (await machine.run("touch tick")).code.pending_push.work
    changes = Changes(summary="Tidied.", work=work, unpushed=unpushed)
    await machine.open(9, origin="agent", from_loop=7, changes=changes)
    return "1-9"


async def test_any_machine_pushes_a_loop_s_changes_and_none_stay_in_the_loop_s_name(machines):
    a, b, _ = machines
    ticket = await a.ticket(await carried_from_a_loop(a))
    work = await b.workspaces.publish(ticket, await b.policy())
    assert b.origin.tip(ticket.code.branch) == work.commit
    packs = await b.tickets.database.read(lambda tx: tx.execute(tables.packs.select()).all())
    assert [(pack.ticket_id, pack.unpushed) for pack in packs] == [("1-9", False)]
    await a.workspaces.clean_up(await a.ticket())
    assert git(a.mirror, "for-each-ref", "refs/boardbot") == ""


@pytest.mark.parametrize("shared", [False, True])
async def test_rework_of_a_loop_s_held_changes_starts_from_them(bench, machines, shared):
    a, b = machines[:2] if shared else (bench, bench)
    key = await carried_from_a_loop(a, ".github/workflows/ci.yml")
    await a.say("request-changes", "Once more", key)
    assert (await b.run("ls tick", key)).code.summary == "tick"
    assert git(b.mirror, "for-each-ref", "refs/boardbot/1-7") == ""
