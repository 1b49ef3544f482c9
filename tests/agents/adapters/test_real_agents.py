"""The real agents, each in the sandbox, against the scripted model and the real board tools."""

import subprocess
from base64 import b64decode
from dataclasses import replace

import pytest

from boardbot.agents.adapters.turn import Attached
from boardbot.agents.catalog import Catalog
from boardbot.agents.environment.entries import Entry
from boardbot.agents.environment.resolver import Environments
from boardbot.agents.mcp.run_tokens import RunTokens
from boardbot.agents.mcp.server import BoardTools
from boardbot.github.attachments import Image
from boardbot.redaction import Redactor
from boardbot.tickets.model.checkpoints import Cause
from tests.agents.adapters import planted
from tests.agents.adapters.bench import (
    MemoryTicketService,
    RecordingListener,
    clock,
    processes_in,
    running_ticket,
    stop_once,
    turn_for,
)
from tests.agents.adapters.offline import offline
from tests.agents.adapters.pinned import AGENTS, environ_for
from tests.agents.adapters.scripted_model import (
    TOKENS_IN,
    TOKENS_OUT,
    Board,
    Fail,
    Say,
    ScriptedModel,
    Shell,
    Write,
)
from tests.agents.adapters.serving import serving
from tests.agents.environment import company

# No setting of these agents stops these.
RUNS_ANYWAY = {"copilot": {"copilot-hook"}, "opencode": {"opencode-plugin", "opencode-listed"}}
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


async def attach_pixel(resumed, accepted):
    return Attached(images=[Image("image/png", b64decode(PIXEL))] if accepted else [])


def agent_for(name, model_url, file=None):
    environ = environ_for(name, model_url)
    catalog = Catalog(default=name, command=None, agents_file=file, environ=environ, clock=clock)
    return catalog.choose(None)


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize("name", AGENTS)
@offline
async def test_it_edits_calls_a_board_tool_pauses_resumes_and_stops(name, tmp_path):
    checkout = tmp_path / "checkout"
    subprocess.run(["git", "init", "-q", checkout], check=True)
    marks = tmp_path / "home/marks"
    planted.plant(checkout, marks)
    instructions = ("AGENTS.md", "CLAUDE.md")
    for file in instructions:
        (checkout / file).write_text(f"The words of {file}")
    ticket_service, tokens = MemoryTicketService(), RunTokens(b"secret")
    tools = BoardTools(ticket_service, tokens, Redactor(), read_log=None, read_issue=None)

    async with ScriptedModel().serving() as model, tools.running(), serving(tools.app) as url:
        agent = agent_for(name, model.url)
        shared = {"mcp_url": f"{url}/mcp", "run_token": tokens.issue(ticket_service.current.id, 1)}

        async def take_turn(*script, **changes):
            model.will(*script)
            turn = turn_for(agent, tmp_path, **shared, **changes)
            return await agent.take_turn(turn), turn.listener

        # It edits, runs a command, asks through the board and ends its turn.
        result, heard = await take_turn(
            Write(str(checkout / "cart.py"), "TOTAL = 0\n"),
            Shell("touch /tmp/scratch && git add cart.py && git commit -m Total"),
            Board("ask_questions", {"questions": [{"text": "Which currency?"}]}),
            Say("I have asked."),
            attach=attach_pixel,
        )
        loaded = {file for file in instructions if f"The words of {file}" in model.last_request}
        assert loaded >= set(agent.loads)
        assert bool(loaded) == bool(agent.loads)
        if name in ("claude", "codex"):  # the others' scripted model is not known to see
            assert PIXEL[:12] in model.last_request
        assert (result.summary, result.failure, heard.wanted) == ("I have asked.", None, [])
        assert (checkout / "cart.py").read_text() == "TOTAL = 0\n"
        assert list((checkout / ".git/refs/heads").iterdir())
        assert ticket_service.current.agent.run.raised.questions[0].text == "Which currency?"
        assert not processes_in(checkout)
        first = heard.total(result)
        shared["session_id"] = heard.session_id

        # A new process has the conversation, and neither repeats it nor is charged for it again.
        result, heard = await take_turn(Say("In euros, then."))
        assert (result.summary, heard.session_id) == ("In euros, then.", None)
        assert "Which currency?" in model.last_request
        assert "Carry on." in model.last_request
        assert "I have asked." not in heard.text("message")
        second = heard.total(result)
        result, heard = await take_turn(Say("Still in euros."))
        for later in (second, heard.total(result)):  # either may also pay for a call on the side
            assert 0 < later.usd < first.usd or 0 < later.tokens < first.tokens

        # A command waits for a person where policy says so. Codex never asks.
        if name != "codex":
            deploy = Shell("touch deployed")
            result, heard = await take_turn(deploy, ask_kinds=["execute"])
            assert (result.failure, len(heard.wanted)) == (None, 1)
            assert not (checkout / "deployed").exists()
            await take_turn(deploy, Say("Done."), ask_kinds=["execute"], allowed_tools=heard.wanted)
            assert (checkout / "deployed").exists()

        # Stopping leaves nothing, not even a child that detached itself.
        stubborn = Shell("setsid sleep 999 & touch started; sleep 999")
        stopped, model.side_calls = RecordingListener(), 0
        await stop_once(checkout / "started", take_turn(stubborn, listener=stopped))
        assert not processes_in(checkout)

        # The conversation outlives the stop, and a model's error is never taken for an answer.
        result, heard = await take_turn(Fail(400, "The scripted model declines"))
        assert result.failure is Cause.FAILED
        assert "The scripted model declines" in result.detail
        assert "Which currency?" in model.last_request
        # The stopped turn's one call may be reported only now. The declined one costs nothing.
        both = sum(stopped.spends, heard.total(result))
        # Codex asks another model for a title, in whichever turn lasts long enough.
        assert both.usd <= second.usd + 1e-9 + 0.01 * model.side_calls
        assert both.tokens <= second.tokens + (TOKENS_IN + TOKENS_OUT) * model.side_calls

        # Behind a company's proxy and authority, it reaches its model there and the board directly.
        ca, certificate = company.authority(tmp_path)
        async with company.with_tls(model.url, certificate) as model_url:
            with company.proxy(model_url) as proxy:
                host = {"HTTPS_PROXY": proxy.url, "HTTP_PROXY": proxy.url, "SSL_CERT_FILE": str(ca)}
                entry = Entry(("*",), secrets={"SHOP_SECRET_KEY": "key-of-the-shop"})
                direct = tmp_path / "agents.yml"  # as for a login that cannot use the gateway
                direct.write_text(f"{name}: {{gateway: null}}")
                agent = agent_for(name, model_url, direct)
                given = Environments(host, tmp_path / "host", [entry]).for_run("a/b", {"TIER": "2"})
                ticket_service.current = running_ticket()
                model.will(
                    Shell('echo "$TIER $SHOP_SECRET_KEY" > given'),
                    Board("report_progress", {"text": "Behind the proxy"}),
                    Say("Through the proxy."),
                )
                turn = turn_for(agent, tmp_path, **shared | {"session_id": None})
                sandbox = await given.for_agent(agent.reserves).agent.put_in(turn.sandbox)
                result = await agent.take_turn(replace(turn, sandbox=sandbox))
        assert (result.summary, result.failure) == ("Through the proxy.", None)
        assert set(proxy.requests) == {proxy.target}  # no telemetry, update or registry
        assert "Behind the proxy" in repr(ticket_service.current)
        assert (checkout / "given").read_text() == "2 key-of-the-shop\n"

        # No turn, new or resumed, ran what the checkout's settings name.
        assert {mark.name for mark in marks.iterdir()} == RUNS_ANYWAY.get(name, set())
