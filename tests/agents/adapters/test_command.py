import asyncio
import shlex
from datetime import timedelta
from pathlib import Path

import pytest

from boardbot.agents.adapters import output
from boardbot.agents.catalog import Catalog
from boardbot.tickets.model.checkpoints import Cause
from tests.agents.adapters.bench import NOW, clock, processes_in, stop_once, turn_for
from tests.agents.adapters.offline import SYSTEM_PATH


def agent_for(command, **environ):
    environ["PATH"] = SYSTEM_PATH
    catalog = Catalog(default=None, command=command, agents_file=None, environ=environ, clock=clock)
    return catalog.choose(None)


@pytest.fixture
def run(tmp_path):
    async def run(script, **changes):
        agent = agent_for(shlex.join(["sh", "-c", script]), ANTHROPIC_API_KEY="not-for-it")
        turn = turn_for(agent, tmp_path, **changes)
        return await agent.take_turn(turn), turn.listener

    return run


async def test_it_gets_the_whole_prompt_and_its_stdout_is_the_summary(run, tmp_path):
    result, heard = await run("cat > prompt; echo working >&2; echo Done.", session_id="old")
    assert (result.summary, result.failure) == ("Done.", None)
    assert (tmp_path / "checkout/prompt").read_text() == "Add a cart total."
    assert sorted(heard.transcript) == [("message", "Done.\n"), ("stderr", "working\n")]


async def test_its_environment_holds_its_turn_and_nobody_elses_key(run):
    result, _ = await run("env", model="large")
    assert {
        "BOARDBOT_MCP_URL=http://board.invalid/mcp",
        "BOARDBOT_RUN_TOKEN=the-run-token",
        "BOARDBOT_MODEL=large",
    } <= set(result.summary.splitlines())
    assert "not-for-it" not in result.summary


async def test_a_failure_says_how_it_ended(run):
    result, _ = await run("echo no disk >&2; exit 4")
    assert (result.failure, result.detail) == (
        Cause.FAILED,
        "The agent exited with code 4.\n\nno disk",
    )


@pytest.mark.parametrize("ending", ["", "; exit 1", " >&2; exit 1"])
async def test_a_usage_limit_is_a_pause_however_it_exits(run, ending):
    result, _ = await run(f"echo 'Usage limit reached. Try again in 2 hours.'{ending}")
    assert (result.paused_until, result.failure) == (NOW + timedelta(hours=2), None)


@pytest.mark.parametrize("script", ["echo Done.", "setsid sleep 999 <&0 & echo Done."])
async def test_it_ends_with_its_prompt_unread_and_a_child_on_its_pipes(run, tmp_path, script):
    result, _ = await run(script, prompt=lambda resumed: "x" * 2_000_000)
    assert result.summary == "Done."
    assert not processes_in(tmp_path / "checkout")


async def test_a_flood_is_ended(run, monkeypatch):
    monkeypatch.setattr(output, "MAX_OUTPUT", 500_000)
    result, _ = await run("yes")
    assert result.failure is Cause.FAILED
    assert "flooded" in result.detail


async def test_cancelling_leaves_no_process(run, tmp_path):
    await stop_once(tmp_path / "checkout/started", run("sleep 999 & touch started; wait"))
    assert not processes_in(tmp_path / "checkout")


async def cancel_until_done(turn):
    while turn.cancel():
        await asyncio.sleep(0)
    assert turn.cancelled()


async def test_no_process_outlasts_a_turn_that_is_cancelled_repeatedly(run, tmp_path):
    turn = asyncio.create_task(run("for n in $(seq 50); do sleep 999 & done; touch started; wait"))
    while not (tmp_path / "checkout/started").exists():
        assert not turn.done(), turn.result()
        await asyncio.sleep(0.02)
    # Listed beforehand, since dying processes would be gone by the end of a search.
    links = [Path("/proc", pid, "cwd") for pid in processes_in(tmp_path / "checkout")]
    assert len(links) > 50
    await cancel_until_done(turn)
    assert not [link for link in reversed(links) if link.exists()]


async def test_no_process_outlasts_a_start_that_is_cancelled_repeatedly(run, tmp_path):
    for steps in range(1, 12):
        turn = asyncio.create_task(run("sleep 999"))
        for _ in range(steps):
            await asyncio.sleep(0)
        await cancel_until_done(turn)
        assert not processes_in(tmp_path / "checkout")


async def test_it_can_read_the_files_that_it_names_and_not_their_neighbours(tmp_path):
    script = tmp_path / "my agent.sh"
    script.write_text('ls "$(dirname "$0")"')
    (tmp_path / "private").touch()
    agent = agent_for(f"sh '{script}'")
    result = await agent.take_turn(turn_for(agent, tmp_path))
    assert result.summary.splitlines() == ["checkout", "home", "my agent.sh"]


@pytest.mark.parametrize("removed", [True, False])
async def test_a_missing_program_or_interpreter_cannot_start(tmp_path, removed):
    program = tmp_path / "agent"
    program.write_text("#!/usr/bin/env no-such-interpreter\n")
    program.chmod(0o755)
    agent = agent_for(str(program))
    if removed:
        program.unlink()
    result = await agent.take_turn(turn_for(agent, tmp_path))
    assert result.failure is Cause.CANNOT_START
    assert ("not installed" if removed else "no-such-interpreter") in result.detail
