"""Which `verify` commands run, and what a failure costs when it is not the work's fault."""

import asyncio

import pytest

from boardbot.agents.build import diagnosis
from boardbot.agents.build.commands import Failure
from boardbot.agents.git.file_lock import file_lock
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause, Purpose

CERTIFICATE = "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed"


async def test_paths_count_both_names_of_a_rename_and_the_whole_change(bench):
    bench.origin.commit("main", {"web/app.js": "app\n", "api/main.py": "main\n"})
    web, api = {"run": "echo web", "paths": "web"}, {"run": "exit 1", "paths": ["api/**", "*.sql"]}
    await bench.configure(verify=["true", web, api])
    for ticket in (await bench.deliver("mv web/app.js ."), await bench.rework("touch apiary")):
        verified = ticket.code.verified
        assert (verified.commands, verified.skipped) == (("true", "echo web"), ("exit 1",))


@pytest.mark.slow
async def test_a_failure_on_the_base_costs_no_repair_and_hides_no_other(bench):
    service = {"run": "touch ~/up; trap 'rm ~/up' TERM; sleep 999", "ready": "test -e ~/up"}
    old, new = "cat fixed", "test -e ~/up && test ! -e bug"
    await bench.configure(services=[service], verify=[old, new])
    ticket = await bench.run("touch a bug")
    assert (ticket.budget.repairs, new in ticket.agent.notes[-1].text) == (1, True)

    ticket = await bench.run("rm bug")
    held, verified = ticket.checkpoint, ticket.code.verified
    assert (held.purpose, ticket.budget.repairs, verified.commands) == (Purpose.PUSH, 1, (new,))
    assert (held.base_failure.commands, held.base_failure.commit) == (
        (old,),
        bench.origin.tip("main"),
    )
    assert list(bench.data.glob("scratch/*")) == []

    bench.origin.commit("main", {"fixed": ""})
    await bench.say("request-changes", "The base is mended")
    ticket = await bench.run("true")
    assert "also fails on the untouched base" in (bench.home / "prompt").read_text()
    assert (ticket.checkpoint, ticket.agent.notes[-1].kind) == (None, NoteKind.VERIFY)
    ticket = await bench.deliver("git merge -q origin/main")
    assert ticket.code.verified.commands == (old, new)


@pytest.mark.parametrize(
    ("log", "fix"),
    [(CERTIFICATE, "SSL_CERT_FILE"), ("npm error code E401", "BOARDBOT_ENVIRONMENTS_FILE")],
)
async def test_a_hosts_fault_in_setup_blocks_a_branch_that_has_work(bench, log, fix):
    await bench.deliver("touch a")
    await bench.configure(setup=f"echo '{log}'; exit 1")
    await bench.say("request-changes", "More")
    checkpoint = (await bench.run("touch ~/ran")).checkpoint
    assert (checkpoint.cause, (bench.home / "ran").exists()) == (Cause.CANNOT_START, False)
    assert (fix in checkpoint.text, "boardbot.yml" in checkpoint.text) == (True, False)


@pytest.mark.parametrize(
    ("log", "said"),
    [
        (f"Could not fetch URL: {CERTIFICATE}\nERROR: No matching distribution", "SSL_CERT_FILE"),
        ("npm error code SELF_SIGNED_CERT_IN_CHAIN", "SSL_CERT_FILE"),
        ("npm ERR! code UNABLE_TO_GET_ISSUER_CERT_LOCALLY", "SSL_CERT_FILE"),
        ("  Caused by: invalid peer certificate: UnknownIssuer", "SSL_CERT_FILE"),
        ("x509: certificate signed by unknown authority", "SSL_CERT_FILE"),
        ("ProxyError('Cannot connect to proxy.', Connection refused)", "its proxy"),
        ("curl: (5) Could not resolve proxy: corp", "its proxy"),
        ("npm error getaddrinfo EAI_AGAIN npm.acme.example", "DNS"),
        ("[Errno -3] Temporary failure in name resolution", "DNS"),
        ("OSError: [Errno 28] No space left on device", "disk is full"),
        ("sh: 1: uv: not found", "no `uv`"),
        ("bash: line 1: pnpm: command not found", "no `pnpm`"),
        ("/usr/bin/env: \u2018node\u2019: No such file or directory", "no `node`"),
        ("make: cargo: No such file or directory\nmake: *** [Makefile:2: a] Error 127", "`cargo`"),
        ("initdb: error: cannot be run as root", "under `services`"),
        ("psql: connection to server failed: Connection refused", "move that command"),
        ("sh: 1: ./scripts/setup: not found", "Correct `setup`"),
        ("sh: 1: lsb_release: not found\na\nb\nSyntaxError", "Correct `setup`"),
        ("EAI_AGAIN, retrying" + "\nbuilding" * 50 + "\nSyntaxError", "Correct `setup`"),
        ("ENOSPC: System limit for number of file watchers reached", "Correct `setup`"),
    ],
)
def test_a_failure_is_put_down_to_the_host_or_the_repository(log, said):
    assert said in diagnosis.advice("setup", Failure("install", "failed", log))


async def test_a_wait_for_the_ports_does_not_count_towards_the_limit(bench, monkeypatch):
    now = [1.0]
    monkeypatch.setattr("boardbot.agents.stopwatch.monotonic", lambda: now[0])
    monkeypatch.setattr("boardbot.agents.attempt.SLOW_SECONDS", 0.05)
    await bench.configure(services=[{"run": "touch up; sleep 999", "ready": "test -e up"}])
    async with file_lock(bench.workspaces.ports_lock), asyncio.timeout(30):
        running = await bench.start("touch a")
        while (await bench.ticket()).agent.run.slow_commands != "ports":
            await asyncio.sleep(0.02)
        now[0] += 24 * 3600
    await running
    assert (await bench.ticket()).code.pending_push
