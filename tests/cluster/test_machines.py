"""Real processes with a data folder each, on one PostgreSQL."""

import asyncio
import signal
import sys
from urllib.parse import urlsplit

import pytest

from boardbot.cli.worker import work
from boardbot.errors import OperatorError
from boardbot.store import tables
from boardbot.tickets.model.ticket import Ticket
from tests.faults.rig import assemble, until
from tests.stories.scripted_agent import Busy, ScriptedAgent, calls

pytestmark = pytest.mark.slow

HURRIED = """
from boardbot import service
from boardbot.cli.main import main
from boardbot.jobs import heartbeat
heartbeat.LEASE_SECONDS, service.SWEEP_SECONDS = {lease}, 0.5
main()
"""


@pytest.fixture
async def rig(tmp_path, database_url):
    async with assemble(tmp_path, database_url) as rig, ScriptedAgent(rig.http).serving() as agent:
        rig.agent = agent
        yield rig
        assert agent.errors == []


async def start(rig, command="serve", lease=4, **settings):
    node = rig.node(command, agent_command=rig.agent.command, **settings)
    node.argv[:1] = [sys.executable, "-c", HURRIED.format(lease=lease)]
    await node.start()
    if node.port:
        rig.github.webhook_url = node.webhook_url
        await rig.idle()
    return node


def runs_on(node, turn):
    return f":{urlsplit(turn.url).port}" in node.log.read_text()


def tickets(rig):
    return [Ticket.model_validate_json(row.data) for row in rig.rows(tables.tickets)]


async def test_work_passes_from_a_dead_machine_to_a_worker_and_on_to_a_third(rig):
    agent = rig.agent
    first = await start(rig)
    protected = "cat one.txt > two.txt; mkdir -p .github/workflows; touch .github/workflows/a.yml"
    agent.will(
        "echo one > one.txt; echo 'Half way.' >&2; exit 1",
        Busy(),
        calls("report_progress", protected, text="Here now"),
    )
    issue = await rig.writer.opens()
    await until(lambda: agent.busy)
    await first.kill()
    worker = await start(rig, "worker")
    await until(lambda: len(agent.turns) == 3)
    assert runs_on(worker, agent.turns[2])
    assert "Half way." in agent.prompts[2]

    await start(rig)
    await rig.reaches(issue, "Pending Action")
    await rig.writer.comments(issue, "/approve")
    await rig.reaches(issue, "In Review")
    assert (issue.pull.file("two.txt"), len(agent.turns)) == ("one\n", 3)
    assert list(worker.folder.glob("data/workspaces/*"))
    await rig.writer.comments(issue, "/merge")
    await until(lambda: not list(worker.folder.glob("data/workspaces/*")))
    worker.process.terminate()
    assert (await worker.process.wait(), len(rig.rows(tables.leases))) == (0, 1)


async def test_stop_the_cap_and_a_pause_hold_across_machines(rig):
    agent = rig.agent
    # Both find the database empty, and migrate it.
    nodes = await asyncio.gather(*(start(rig, max_concurrent_runs=1) for _ in range(2)))

    def owner_and_other():
        owner, other = sorted(nodes, key=lambda node: not runs_on(node, agent.turns[-1]))
        rig.github.webhook_url = other.webhook_url
        return owner, other

    agent.will(Busy(), Busy(), resumed := Busy())
    stopped = await rig.writer.opens()
    await until(lambda: agent.busy)
    owner_and_other()
    issue = await rig.writer.opens()
    await rig.reaches(issue, "To Do")
    assert len(agent.turns) == 1
    await rig.writer.comments(stopped, "/stop")
    await until(lambda: (len(agent.turns), agent.busy) == (2, 1))

    paused, other = owner_and_other()
    paused.process.send_signal(signal.SIGSTOP)
    await until(lambda: agent.busy == 2)
    assert runs_on(other, agent.turns[2])
    paused.process.send_signal(signal.SIGCONT)
    await until(lambda: agent.busy == 1 and len(rig.rows(tables.leases)) == 2)
    resumed.finish()
    await rig.reaches(issue, "In Review")
    assert (len(agent.turns), len(issue.pull.commits), len(issue.checkpoints)) == (3, 1, 1)
    assert {(t.budget.runs, t.budget.failures) for t in tickets(rig)} == {(1, 0)}


async def test_a_run_outlives_a_restart_of_its_process_and_of_the_database(rig, postgres):
    agent = rig.agent
    node = await start(rig, lease=200)  # longer than the test may take
    agent.will(Busy(), busy := Busy())
    issue = await rig.writer.opens()
    await until(lambda: agent.busy)
    (checkout,) = node.folder.glob("data/workspaces/*/checkout")
    (checkout / "early.txt").write_text("early")
    await node.kill()
    await node.start()
    await until(lambda: (len(agent.turns), agent.busy) == (2, 1))

    await asyncio.to_thread(postgres.tell, "stop")
    try:
        await until(lambda: "does not answer" in node.log.read_text())
    finally:
        await asyncio.to_thread(postgres.tell, "start")
    busy.finish()
    await rig.reaches(issue, "In Review")
    assert (issue.pull.file("early.txt"), len(agent.turns)) == ("early", 2)


def test_a_worker_needs_postgresql(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BOARDBOT_DATABASE_URL", raising=False)
    with pytest.raises(OperatorError, match=r"^A worker needs PostgreSQL.*$"):
        work()


async def test_a_run_on_a_worker_reads_a_checks_log(rig):
    first = await start(rig)
    issue = await rig.writer.opens()
    await rig.reaches(issue, "In Review")
    rig.agent.will(Busy(), Busy())
    rig.github.workflow_run(issue.pull.model.head_ref, "failure", log="3 != 4")
    await until(lambda: rig.agent.busy)
    await first.kill()
    worker = await start(rig, "worker")
    await until(lambda: len(rig.agent.turns) == 3)
    assert runs_on(worker, rig.agent.turns[2])
    assert "3 != 4" in await rig.agent.turns[2].call("read_check_log", name="test")
