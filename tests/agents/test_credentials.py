"""GitHub's token and known secrets reach nobody by way of git or an agent's requests."""

import asyncio

import pytest

from boardbot.agents.attempt import Attempt
from boardbot.agents.base_attempt import Access
from boardbot.agents.git.command import GitError
from boardbot.tickets import events as e
from boardbot.tickets.model.checkpoints import Cause, ToolUse
from tests.agents.bench import SECRET


async def test_git_does_not_carry_the_token_along_a_redirect(bench, monkeypatch):
    paths = []

    async def redirect(reader, writer):
        paths.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        writer.write(b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\nConnection: close\r\n\r\n")
        writer.close()

    ticket = await bench.run("true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    async with await asyncio.start_server(redirect, "127.0.0.1", 0) as server:
        bench.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/acme/shop.git"
        with pytest.raises(GitError):
            await bench.workspaces.describe(ticket, await bench.policy())
    assert paths == ["/acme/shop.git/info/refs?service=git-upload-pack"]


async def test_a_secret_in_a_commits_author_stops_the_push(bench):
    ticket = await bench.run(f"touch a; git add a; git commit -qm Add --author '{SECRET} <a@b.c>'")
    assert (ticket.code.pending_push, ticket.checkpoint.cause) == (None, Cause.SECRET)


async def test_a_tool_request_shows_no_secret_and_no_run_token(bench):
    ticket = await bench.apply(e.Claimed)
    access = Access("unused", "the-run-token")
    attempt = Attempt(bench.tickets, bench.redactor, ticket, await bench.policy(), access, 1)
    await attempt.wants_permission(ToolUse(kind="fetch", title=SECRET, detail=access.token))
    tool = (await bench.ticket()).agent.run.raised.tool
    assert (tool.title, tool.detail) == ("[redacted]", "[redacted]")


async def test_a_held_diff_does_not_show_the_secret_that_it_removes(bench):
    await bench.configure(push="after_approval")
    bench.origin.commit("main", {"key": f"{SECRET}\n"})
    stored = (await bench.run("rm key")).model_dump_json()
    assert ("-[redacted]" in stored, SECRET in stored) == (True, False)
