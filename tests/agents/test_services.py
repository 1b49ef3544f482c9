"""Services last from before the agent through `verify`, and leave nothing behind."""

import asyncio
import socket
import sys
import uuid
from pathlib import Path

import pytest

from boardbot.agents.build import project, supervisor
from boardbot.agents.environment.resolver import Environments
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause
from tests.agents.bench import KEY, processes_with, until
from tests.needs import require

pytestmark = pytest.mark.slow
both_sandboxes = pytest.mark.parametrize("sandbox_kind", ["none", "bubblewrap"], indirect=True)
sandboxed = pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
PYTHON = f"{sys.executable} -IS"


def serve(port, text="$HOME"):
    """A command that answers each connection on loopback with a text."""
    script = (
        "import socket, sys; server = socket.create_server(('127.0.0.1', int(sys.argv[1])))\n"
        "while True: server.accept()[0].sendall(sys.argv[2].encode())"
    )
    return f'{PYTHON} -c "{script}" {port} {text}'


def ask(port):
    connect = "socket.create_connection(('127.0.0.1', sys.argv[1]))"
    return f'{PYTHON} -c "import socket, sys; print({connect}.recv(999).decode())" {port}'


@pytest.fixture
def marker():
    word = uuid.uuid4().hex
    yield word
    assert processes_with(word) == []


@pytest.fixture
def daemon(marker):
    """A service that leaves its session, ignores SIGTERM and keeps making files."""
    loop = 'trap "" TERM; while :; do n=$((n+1)); touch up file$n; sleep 0.05; done'
    return {"run": f"setsid sh -c '{loop}' {marker} >log 2>&1 &", "ready": "test -e up"}


@sandboxed
async def test_postgresql_serves_a_later_step_the_agent_and_verify(bench, marker):
    programs = require(sorted(Path("/usr/lib/postgresql").glob("*/bin")), "PostgreSQL")[-1]
    start = f"initdb -N -D {marker} && {programs}/pg_ctl start -D {marker} -o '-F -h 127.0.0.1'"
    psql = f"{programs}/psql -At -d postgres"
    bench.environments = Environments({}, bench.data / "host")
    await bench.configure(
        env={"PGPORT": "${SERVICE_PORT_1}"},
        services=[
            {"run": f"test $PGPORT -gt 0 && {programs}/{start}", "ready": f"{programs}/pg_isready"},
            {"run": f"{psql} -c 'create table cart (total int)'"},
        ],
        verify=f"{psql} -h 127.0.0.1 -p $SERVICE_PORT_1 -c 'select total from cart' | grep -x 42",
    )
    await bench.deliver(f"{psql} -c 'insert into cart values (42)'; touch a")
    assert bench.origin.files() == {"a", "cart.txt", "ci.yml"}
    assert {path.name for path in bench.checkout.parent.iterdir()}.isdisjoint({"services"})


@both_sandboxes
async def test_a_daemon_follows_the_checkout_and_leaves_no_file(bench, daemon, sandbox_kind):
    bench.origin.commit("main", {".gitignore": "deps/\n", "src/a": ""})
    copy = "while :; do cat cart.txt new >deps/seen; touch src/litter; sleep 0.05; done"
    copy = copy if sandbox_kind == "bubblewrap" else copy.replace("src/", "")
    await bench.configure(
        setup="mkdir -p deps",
        services=[daemon, {"run": copy, "ready": "test -e deps/seen"}],
        verify="until [ \"$(echo $(cat deps/seen))\" = 'two three' ]; do sleep 0.01; done",
    )
    await bench.deliver("sed -i s/one/two/ cart.txt; echo three >new")
    assert bench.origin.files() == {".gitignore", "src/a", "cart.txt", "ci.yml", "new"}


@both_sandboxes
async def test_stop_ends_the_services_and_keeps_only_the_agents_files(bench, daemon, marker):
    await bench.configure(services=[daemon])
    running = await bench.start("touch a; pause")
    await bench.paused()
    assert processes_with(marker)
    await bench.say("stop")
    await running
    assert processes_with(marker) == []
    await bench.configure()
    await bench.say("approve")
    await bench.deliver("true")
    assert bench.origin.files() == {"a", "cart.txt", "ci.yml"}


async def test_a_daemon_ends_when_boardbot_is_killed_even_with_no_sandbox(daemon, marker, tmp_path):
    argv = [sys.executable, "-IS", supervisor.__file__, daemon["run"]]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stderr=pipe, cwd=tmp_path)
    await until((tmp_path / "up").exists)
    process.stdin.close()  # as the kernel does
    await process.communicate()


@pytest.mark.parametrize(
    ("service", "words"),
    [
        ({"run": "echo Loading; sleep 99", "ready": "! echo Not yet"}, ("Loading", "Not yet")),
        ({"run": "echo No config; exit 3", "ready": "false"}, ("code 3 before", "No config")),
        ({"run": "(sleep 0.1; echo Gone; exit 4) &", "ready": "false"}, ("code 4", "Gone")),
        ({"run": "sleep 99 &"}, ("needs a `ready`",)),
        ({"run": "no-such-server", "ready": "false"}, ("host has no `no-such-server`",)),
    ],
)
async def test_a_service_that_does_not_start_blocks_before_the_agent(
    bench, monkeypatch, service, words
):
    if "Loading" in service["run"]:
        monkeypatch.setattr(project, "READY_SECONDS", 2)
    await bench.configure(services=[service])
    checkpoint = (await bench.run("touch a")).checkpoint
    assert (checkpoint.cause, (bench.home / "prompt").exists()) == (Cause.SERVICE, False)
    assert all(word in checkpoint.text for word in words), checkpoint.text


@pytest.mark.parametrize("when", ["turn", "verify"])
async def test_a_service_that_dies_blocks_at_once_with_its_last_output(bench, when):
    run = "touch up; until [ -e ~/die ]; do sleep 0.01; done; echo Out of $((6*7)); exit 9"
    hang = "touch ~/die; sleep 999"
    await bench.configure(services=[{"run": run, "ready": "test -e up"}], verify=hang)
    ticket = await bench.run(f"touch a; {hang if when == 'turn' else ''}")
    assert (ticket.checkpoint.cause, ticket.budget.repairs) == (Cause.SERVICE, 0)
    assert "Out of 42" in ticket.checkpoint.text


async def test_a_service_that_only_the_branch_breaks_is_for_the_agent_to_mend(bench):
    service = {"run": "test ! -e broken && touch up && sleep 999", "ready": "test -e up"}
    await bench.configure(services=[service])
    await bench.run("touch broken; exit 1")
    ticket = await bench.run("touch more")
    assert "service failed" in (bench.home / "prompt").read_text()
    assert (ticket.agent.notes[-1].kind, ticket.checkpoint) == (NoteKind.VERIFY, None)
    await bench.deliver("rm broken")

    await bench.configure(services=[{"run": "exit 1"}])
    await bench.say("request-changes", "More")
    assert (await bench.run("touch never")).checkpoint.cause is Cause.SERVICE


async def test_a_server_that_the_host_runs_is_never_taken_for_the_service(bench):
    server = await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0)
    async with server:
        port = server.sockets[0].getsockname()[1]
        await bench.configure(services=[{"run": serve(port), "ready": ask(port)}])
        checkpoint = (await bench.run("touch a")).checkpoint
    assert checkpoint.cause is Cause.SERVICE
    assert "another program on the host answers" in checkpoint.text


@pytest.mark.parametrize("fixed", [True, False])
async def test_two_runs_each_reach_their_own_service(bench, monkeypatch, fixed):
    monkeypatch.setattr("boardbot.agents.attempt.SLOW_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1] if fixed else "$SERVICE_PORT_1"
    own = f'test "$({ask(port)})" = "$HOME"'
    await bench.configure(services=[{"run": serve(port), "ready": ask(port)}], verify=own)
    await bench.open(8)
    first = await bench.start(f"{own}; touch a; pause")
    await bench.paused()
    second = await bench.start(f"{own}; touch b", "1-8")
    if fixed:
        async with asyncio.timeout(30):
            while (await bench.ticket("1-8")).agent.run.slow_commands != "ports":
                await asyncio.sleep(0.02)
    else:
        await second
    bench.resume()
    await asyncio.gather(first, second)
    for key in (KEY, "1-8"):
        assert (await bench.ticket(key)).code.pending_push
