"""The `boardbot` command, as real processes."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.stories.people import git
from tests.stories.team import sandbox_kind

BOARDBOT = str(Path(sys.executable).with_name("boardbot"))
pytestmark = pytest.mark.slow


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run(*arguments, cwd, **env):
    env = {"PATH": os.environ["PATH"]} | env
    return subprocess.run(
        [BOARDBOT, *arguments],
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


async def operator_runs(team, *arguments):
    env = {f"BOARDBOT_{name.upper()}": str(v) for name, v in team.settings.items() if v is not None}
    return await asyncio.to_thread(run, *arguments, cwd=team.settings["data_dir"].parent, **env)


def test_the_demo_merges_a_ticket_and_says_what_is_not_real(tmp_path):
    ran = run("demo", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    for said in ("stand-in", "a script, not a model", "rounds half up", "#2 is merged"):
        assert said in ran.stdout
    assert "Signed off by you" in ran.stdout
    assert ("network restricted" in ran.stdout) is (sandbox_kind() == "bubblewrap")
    assert list(tmp_path.iterdir()) == []


def test_the_demo_tries_an_agent_on_a_copy_of_your_repository(tmp_path):
    git("init", "-q", "-b", "trunk", "mine", cwd=tmp_path)
    git("commit", "-q", "--allow-empty", "-m", "Start", cwd=tmp_path / "mine")
    agent = {
        "BOARDBOT_AGENT_COMMAND": "sh -c 'echo hi > hello.txt; echo Greeted.'",
        "BOARDBOT_SANDBOX": sandbox_kind(),
    }
    ran = run("demo", "--repo", "mine", "--agent", "command", cwd=tmp_path, **agent)
    assert (ran.returncode, "hello.txt" in ran.stdout) == (0, True), ran.stderr
    assert git("status", "--porcelain", cwd=tmp_path / "mine") == ""


def test_a_wrong_setting_gets_one_line_and_no_traceback(tmp_path):
    ran = run("serve", cwd=tmp_path, BOARDBOT_SANDBOX="docker")
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)


async def test_serve_works_with_the_stand_in_and_survives_a_kill(tmp_path):
    port = free_port()
    hook = f"http://127.0.0.1:{port}/webhooks/github"
    started = []

    async def start(*arguments, **options):
        started.append(
            await asyncio.create_subprocess_exec(BOARDBOT, *arguments, cwd=tmp_path, **options)
        )
        return started[-1]

    async def label_becomes(name):
        while name not in [
            label["name"] for label in (await http.get("issues/1")).json()["labels"]
        ]:
            await asyncio.sleep(0.1)

    try:
        github = await start("demo", "github", "--webhook-url", hook, stdout=subprocess.PIPE)
        info = json.loads(await github.stdout.readline())
        env = info["env"] | {
            "PATH": os.environ["PATH"],
            "BOARDBOT_SANDBOX": sandbox_kind(),
            "BOARDBOT_WRITES_PER_MINUTE": "0",
            "BOARDBOT_AGENT_COMMAND": "sh -c 'sleep 2; echo hi > hi.txt'",
        }
        headers = {"Authorization": f"token {info['tokens']['write']}"}
        base_url = f"{info['api_url']}/repos/{info['repo']}"
        async with httpx.AsyncClient(base_url=base_url, headers=headers, trust_env=False) as http:
            await http.post("issues", json={"title": "Greet"})
            serve = await start("serve", "--port", str(port), env=env, stderr=subprocess.PIPE)
            await label_becomes("in-progress")
            serve.kill()
            said = (await serve.communicate())[1].decode()
            assert ("The network is open" in said) is (sandbox_kind() == "bubblewrap")
            serve = await start("serve", "--port", str(port), env=env)
            await label_becomes("in-review")
            await http.post("issues/1/comments", json={"body": "/merge"})
            await label_becomes("done")
            assert [
                bool(pull["merged_at"]) for pull in (await http.get("pulls?state=all")).json()
            ] == [True]
            assert len((await http.get("issues/1/comments")).json()) == 3
        serve.terminate()
        assert await serve.wait() == 0
    finally:
        for process in started:
            if process.returncode is None:
                process.terminate()
            await process.communicate()


async def test_import_puts_old_issues_in_backlog(idle_team):
    team = idle_team
    team.github.seed_issues(3, labels=["todo"])
    await team.start()
    dry = await operator_runs(team, "import", "acme/shop", "--dry-run")
    assert ("Would import 3" in dry.stdout, team.issue(1).column) == (True, None)
    assert "Importing 3" in (await operator_runs(team, "import", "ACME/Shop")).stdout
    await team.settle()
    assert {team.issue(number).stands for number in (1, 2, 3)} == {("Backlog", "backlog")}
    assert "not installed" in (await operator_runs(team, "import", "acme/nothing")).stderr


async def test_logs_shows_a_transcript_without_its_secrets(team):
    team.agent.will(f"echo '\x1b[1mFound\x1b[0m {team.settings['webhook_secret']} here.'")
    await team.writer.opens()
    assert "Found [redacted] here." in (await operator_runs(team, "logs", "acme/shop#1")).stdout
    assert "no ticket" in (await operator_runs(team, "logs", "7")).stderr
