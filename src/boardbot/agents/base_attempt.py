"""What every attempt shares: one turn of an agent, its transcript, its spend and its outcome."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from boardbot.agents.adapters.turn import GENTLY, Turn, TurnResult
from boardbot.agents.briefing import Briefing
from boardbot.agents.catalog import Agent
from boardbot.agents.environment.values import RunEnvironment
from boardbot.agents.git.checkout import Checkout
from boardbot.agents.git.turn_commits import TurnCommits
from boardbot.agents.sandbox.processes import despite_cancellation
from boardbot.agents.spending import Spending
from boardbot.agents.stopwatch import Stopwatch
from boardbot.agents.transcript import Transcript
from boardbot.redaction import PLACEHOLDER, Redactor
from boardbot.store import transcripts
from boardbot.store.database import RESTART_SECONDS, retry_on_db_outage
from boardbot.ticket_service import TicketService
from boardbot.tickets.events import Event, HostsRefused
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import Cause, ToolUse
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy

_RESTRICTED = (
    "\n\n## The network\n\nOnly package registries and hosts that the team allows can be reached, "
    "through the proxy in `HTTPS_PROXY`. People are shown each host that is refused. If the work "
    "needs one, say so: do not look for another way to it.\n"
)


@dataclass(frozen=True)
class Access:
    """The address and token with which the agent reaches the board tools."""

    url: str
    token: str


class BaseAttempt:
    """Takes one turn, and is that turn's `Listener`.

    `result` and `commits` hold the outcome so far.
    """

    def __init__(
        self,
        ticket_service: TicketService,
        redactor: Redactor,
        ticket: Ticket,
        policy: Policy,
        access: Access,
        fence: int,
    ) -> None:
        self.ticket = ticket
        self.policy = policy
        self.fence = fence
        self.writes = False
        self.transcript = Transcript(
            self.redact,
            lambda lines: ticket_service.database.write(
                lambda tx: transcripts.add(tx, ticket.id, fence, ticket_service.clock(), lines)
            ),
        )
        self.heard_at = time.monotonic()
        self.stopwatch = Stopwatch()
        self.turn: asyncio.Task[TurnResult] | None = None
        self.result = TurnResult()
        self.commits = TurnCommits()
        self.agent_name = ""
        self.briefing = Briefing()
        self.environment = RunEnvironment()
        self.model = ticket.fields.model or policy.model
        self.thinking = ticket.fields.thinking or policy.thinking
        self._tickets = ticket_service
        self._redactor = redactor
        self._access = access
        self._cut_short = False
        self._spending = Spending(ticket_service, ticket.id, fence)

    def end_turn(self, failure: tuple[Cause, str] | None = None) -> None:
        """Cancel the agent's turn. The run goes on as if the turn had ended by itself."""
        if self.turn and not self._cut_short:
            self._cut_short = self.turn.cancel(GENTLY)
            if self._cut_short and failure:
                self.fail(*failure)

    def fail(self, cause: Cause, detail: str) -> None:
        self.result = replace(self.result, failure=cause, detail=detail)

    def redact(self, text: str) -> str:
        return self._redactor.redact(text).replace(self._access.token, PLACEHOLDER)

    def said(self, kind: str, text: str) -> None:
        self.heard_at = time.monotonic()
        self.transcript.add(kind, text)

    async def session_opened(self, session_id: str, /) -> None:
        """Only a conversation that later turns resume has to be recorded."""

    async def spent(self, spend: Spend, /) -> None:
        await self._spending.report(spend)

    async def wants_permission(self, tool: ToolUse, /) -> None:
        raise NotImplementedError

    async def list_refused_hosts(self) -> None:
        """Put the refused hosts on the ticket, apart from any name that spells out a secret."""
        hosts = (h for h in self.environment.network.refused if self.redact(h.host) == h.host)
        await self._tell(HostsRefused(at=self._tickets.clock(), fence=self.fence, hosts=(*hosts,)))

    async def _tell(self, event: Event) -> None:
        await retry_on_db_outage(
            self._tickets.apply, self.ticket.id, event, seconds=RESTART_SECONDS
        )

    async def _converse(
        self,
        agent: Agent,
        checkout: Checkout,
        prompt: Callable[[bool], str],
        session_id: str | None = None,
    ) -> None:
        """Take the turn: in this session, or else in a new conversation."""
        sandbox = checkout.sandbox(read_only=not self.writes, readable=agent.readable)
        is_restricted = self.environment.network.is_restricted
        turn = Turn(
            sandbox=await self.environment.agent.put_in(sandbox),
            prompt=lambda resumed: prompt(resumed) + (_RESTRICTED if is_restricted else ""),
            session_id=session_id,
            model=self.model,
            thinking=self.thinking,
            mcp_url=self._access.url,
            run_token=self._access.token,
            read_only=not self.writes,
            ask_kinds=self.policy.tools.ask,
            allowed_tools=self._allowed_tools(),
            listener=self,
            account=self._spending,
            network=self.environment.network,
            attach=self.briefing.attach,
        )
        self.heard_at = time.monotonic()
        self.turn = asyncio.create_task(agent.take_turn(turn))
        try:
            self.result = await self.turn
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if not self._cut_short or (task and task.cancelling()):
                raise
        finally:
            self.turn = None
            self.transcript.end_lines()
            await despite_cancellation(self._spending.flush())

    def _allowed_tools(self) -> list[ToolUse]:
        """The tool calls that a person has allowed this turn."""
        return []
