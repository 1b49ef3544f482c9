"""The mirror, the push and the clean-up."""

import asyncio
import base64
import shutil

import pytest

from boardbot.agents.git.command import GitRefused, GitUnavailable
from boardbot.agents.git.file_lock import file_lock
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause
from tests.agents.bench import BRANCH, KEY, TOKEN, git

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
async def test_a_commit_pushed_during_a_run_survives(bench):
    await bench.deliver("touch first")
    await bench.say("request-changes", "More")
    running = await bench.start("pause; touch second")
    await bench.paused()
    theirs = bench.origin.commit(BRANCH, {"theirs": "x"})
    bench.resume()
    await running
    handed_over = await bench.ticket()
    work = (await bench.publish()).code.work
    assert theirs in bench.origin.commits()
    assert [file.path for file in work.files] == ["first", "second", "theirs"]
    # As after a crash between the push and its record.
    assert await bench.workspaces.publish(handed_over, await bench.policy()) == work
    assert bench.origin.tip() == work.commit


async def test_a_person_s_conflicting_commit_goes_to_the_agent(bench):
    await bench.run("echo ours >cart.txt")
    theirs = bench.origin.commit(BRANCH, {"cart.txt": "theirs\n"}, on="main")
    assert (await bench.publish()).agent.notes[-1].kind is NoteKind.CONFLICT
    assert bench.origin.tip() == theirs
    await bench.deliver("grep -q '^<<<<<<<' cart.txt; echo both >cart.txt")
    assert theirs in bench.origin.commits()
    assert bench.origin.read("cart.txt") == "both"


async def test_commits_that_a_person_dropped_do_not_return(bench):
    await bench.deliver("touch dropped")
    bench.origin.commit(BRANCH, {"theirs": "x"}, on="main")
    await bench.rework("touch second")
    assert bench.origin.files() == {"cart.txt", "ci.yml", "theirs", "second"}


async def test_a_deleted_branch_is_pushed_again(bench):
    ticket = await bench.deliver("touch first")
    bench.origin.git("update-ref", "-d", f"refs/heads/{BRANCH}")
    assert await bench.workspaces.describe(ticket, await bench.policy()) is None
    await bench.rework("touch second")
    assert {"first", "second"} <= bench.origin.files()


async def test_a_refused_push_says_why_and_can_be_tried_again(bench):
    hook = bench.origin.path / "hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho Commits must be signed.; exit 1")
    hook.chmod(0o755)
    checkpoint = (await bench.deliver("touch a")).checkpoint
    assert checkpoint.cause is Cause.PUSH_REFUSED
    assert "Commits must be signed." in checkpoint.text
    hook.unlink()
    await bench.say("approve")
    assert (await bench.publish()).code.work.commit == bench.origin.tip()


@pytest.mark.parametrize(
    ("status", "error"), [(503, GitUnavailable), (429, GitUnavailable), (403, GitRefused)]
)
async def test_the_token_travels_in_a_header_and_faults_are_told_apart(
    bench, monkeypatch, status, error
):
    ticket, requests = await bench.run("touch a"), []

    async def answer(reader, writer):
        requests.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(f"HTTP/1.1 {status} No\r\nContent-Length: 0\r\n\r\n".encode())
        writer.close()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        bench.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/acme/shop.git"
        with pytest.raises(error):
            await bench.workspaces.describe(ticket, await bench.policy())
        if error is GitRefused:
            assert (await bench.publish()).checkpoint.cause is Cause.PUSH_REFUSED
        else:
            with pytest.raises(GitUnavailable):
                await bench.publish()
    credential = base64.b64encode(f"x-access-token:{TOKEN}".encode())
    assert [f"Authorization: Basic {credential.decode()}" in r for r in requests] == [True, True]
    assert bench.tokens_given == 3  # a fresh one for each call
    stored = b"".join(path.read_bytes() for path in bench.data.rglob("*") if path.is_file())
    assert TOKEN.encode() not in stored
    assert credential not in stored


async def test_the_operator_s_git_settings_are_ignored(bench, monkeypatch):
    config = bench.folder / ".gitconfig"
    config.write_text(f'[url "{bench.folder}/nowhere"]\ninsteadOf = {bench.url}\n')
    monkeypatch.setenv("HOME", str(bench.folder))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_INDEX_FILE", str(bench.folder / "nowhere/index"))
    assert (await bench.deliver("touch a")).code.work.commit == bench.origin.tip()


async def test_what_a_killed_service_leaves_is_cleared(bench):
    for leftover in ("HEAD.lock", "config.lock", "refs/heads/main.lock", "../1.lock"):
        (bench.mirror / leftover).parent.mkdir(parents=True, exist_ok=True)
        (bench.mirror / leftover).write_text(".")
    (bench.checkout / ".git").mkdir(parents=True)
    (bench.checkout / "half-made").touch()
    await bench.deliver("touch a")
    assert bench.origin.files() == {"a", "cart.txt", "ci.yml"}


async def test_tickets_share_one_mirror_and_see_its_tags(bench):
    bench.origin.git("tag", "-m", "First", "v1", "main")
    await bench.open(9)
    tickets = await asyncio.gather(*(bench.run("git describe", key) for key in (KEY, "1-9")))
    assert [ticket.code.summary for ticket in tickets] == ["v1", "v1"]
    assert not list((bench.checkout / ".git/objects").glob("*/*.pack"))


async def test_clean_up_removes_the_checkout_but_not_unpushed_work(bench):
    precious = bench.folder / "precious"
    precious.mkdir()
    (precious / "file").touch()
    running = await bench.start(
        f"touch unpushed; ln -s {precious} ~/link; mkdir -p ~/cache/a; chmod 500 ~/cache; pause"
    )
    await bench.paused()
    running.cancel()
    await asyncio.wait([running])
    for _ in range(2):
        await bench.workspaces.clean_up(await bench.ticket())
    assert not list((bench.data / "workspaces").iterdir())
    assert not list((bench.data / "locks").iterdir())
    assert (precious / "file").exists()
    await bench.deliver("true")
    assert "unpushed" in bench.origin.files()
    assert git(bench.mirror, "for-each-ref", "refs/boardbot") == ""


async def test_a_lost_data_folder_is_rebuilt_from_github(bench):
    await bench.deliver("touch first")
    shutil.rmtree(bench.data / "mirrors")
    await bench.rework("touch second")
    assert {"first", "second"} <= bench.origin.files()


async def test_a_lock_admits_one_holder_at_a_time(tmp_path):
    steps = []

    async def hold():
        async with file_lock(tmp_path / "lock"):
            steps.append("in")
            await asyncio.sleep(0)
            steps.append("out")

    await asyncio.gather(hold(), hold(), hold())
    assert steps == ["in", "out"] * 3
