"""One attempt at a run: the checkout, `setup`, the turn, its commits and `verify`."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from boardbot.agents import goal_check, prompts, skills
from boardbot.agents.adapters.turn import GENTLY, Turn, TurnResult
from boardbot.agents.catalog import Agent
from boardbot.agents.git.checkout import Checkout
from boardbot.agents.git.workspace import CannotStart, Prepared, TurnCommits, Workspace
from boardbot.agents.git.workspace_manager import listed
from boardbot.agents.prompts import untrusted
from boardbot.agents.transcript import Transcript
from boardbot.redaction import PLACEHOLDER, Redactor
from boardbot.store import transcripts
from boardbot.store.database import RESTART_SECONDS, retry_on_db_outage
from boardbot.ticket_service import TicketService
from boardbot.tickets import tags
from boardbot.tickets.events import Event, Raised, SessionOpened, Spent
from boardbot.tickets.model.agent import Session, Spend
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose, ToolUse
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy

_MAX_LOG = 6000
_SETS_WORK_ASIDE = (Stage.PARKED, Stage.WAITING, Stage.DROPPED)


@dataclass(frozen=True)
class Access:
    """The address and token with which the agent reaches the board tools."""

    url: str
    token: str


class Attempt:
    """Carries out one attempt, and is its turn's `Listener`.

    `result` and `commits` hold the outcome so far.
    """

    def __init__(
        self,
        ticket_service: TicketService,
        redactor: Redactor,
        ticket: Ticket,
        policy: Policy,
        access: Access,
    ) -> None:
        assert ticket.agent.run
        self.ticket = ticket
        self.policy = policy
        self.fence = ticket.agent.run.fence
        self.writes = ticket.agent.run.writes
        self.transcript = Transcript(
            self.redact,
            lambda lines: ticket_service.database.write(
                lambda tx: transcripts.add(tx, ticket.id, self.fence, ticket_service.clock(), lines)
            ),
        )
        self.heard_at = time.monotonic()
        self.turn: asyncio.Task[TurnResult] | None = None
        self.result = TurnResult()
        self.commits = TurnCommits()
        self.agent_name = ""
        self._tickets = ticket_service
        self._redactor = redactor
        self._access = access
        self._cut_short = False

    async def work(self, workspace: Workspace, prepared: Prepared, agent: Agent) -> None:
        checkout = prepared.checkout
        self.agent_name = agent.name
        command = await skills.instructions(self.ticket, checkout)
        setup_failure = await self._run_commands(checkout, self.policy.setup)
        if setup_failure and prepared.is_the_base:  # else only the agent can repair the checkout
            raise CannotStart(f"Fix `setup` in .github/boardbot.yml. {setup_failure}")
        changed = await checkout.note_setup() if self.policy.setup and not prepared.unsaved else []
        checks = (*(self.policy.setup if setup_failure else ()), *self.policy.verify)
        if self.writes:
            workspace.expect_work(checkout)
        await self._take_turn(prepared, agent, _setup_remarks(setup_failure, changed) + command)
        if not self.writes:
            return
        if self.result.failure or self.result.paused_until or not await self._goes_to_review():
            await workspace.save()
            return
        self.commits = await workspace.collect_commits(self.ticket, prepared)
        if self.commits.secret:
            self.fail(
                Cause.SECRET,
                f"Nothing was pushed: {self.commits.secret} holds a secret. It has to be removed.",
            )
        elif self.commits.unresolved:
            files = listed(self.commits.unresolved)
            self.fail(Cause.CONFLICT, f"Conflicts are left unresolved in {files}.")
        elif self.commits.work and (failed := await self._run_commands(checkout, checks)):
            self.fail(Cause.VERIFY, failed)
        elif self.ticket.definition.check:
            await goal_check.run(self._tickets, self.ticket, checkout, self.said, self.redact)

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
        session = Session(agent=self.agent_name, id=session_id)
        event = SessionOpened(at=self._tickets.clock(), fence=self.fence, session=session)
        await self._tell(event)

    async def spent(self, spend: Spend, /) -> None:
        # TicketService fills in the day's total, in the same transaction.
        event = Spent(at=self._tickets.clock(), fence=self.fence, spend=spend, spent_today=spend)
        await asyncio.shield(self._tell(event))

    async def wants_permission(self, tool: ToolUse, /) -> None:
        tool = ToolUse(
            kind=tool.kind, title=self.redact(tool.title), detail=self.redact(tool.detail)
        )
        checkpoint = Checkpoint(purpose=Purpose.TOOL, tool=tool)
        event = Raised(at=self._tickets.clock(), fence=self.fence, checkpoint=checkpoint)
        await self._tell(event)

    async def _tell(self, event: Event) -> None:
        await retry_on_db_outage(
            self._tickets.apply, self.ticket.id, event, seconds=RESTART_SECONDS
        )

    async def _take_turn(self, prepared: Prepared, agent: Agent, remarks: str) -> None:
        ticket, policy, session = self.ticket, self.policy, self.ticket.agent.session
        base = prepared.checkout.start_point.base_branch
        resumable = session and session.agent == agent.name and not prepared.moved

        def prompt(resumed: bool) -> str:
            text = prompts.render(ticket, policy, resumed=resumed, base=base)
            return text + _remarks(prepared) + remarks

        turn = Turn(
            sandbox=prepared.checkout.sandbox(read_only=not self.writes, readable=agent.readable),
            prompt=prompt,
            session_id=session.id if session and resumable else None,
            model=ticket.fields.model or policy.model,
            thinking=ticket.fields.thinking or policy.thinking,
            mcp_url=self._access.url,
            run_token=self._access.token,
            read_only=not self.writes,
            ask_kinds=policy.tools.ask,
            allowed_tools=ticket.agent.allowed_tools,
            listener=self,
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

    async def _goes_to_review(self) -> bool:
        """Whether the turn's work goes to review, given the tools that the agent called."""
        ticket = await retry_on_db_outage(self._tickets.ticket, self.ticket.id)
        run = ticket.agent.run if ticket else None
        if run is None or run.fence != self.fence:
            return False
        if run.raised and run.raised.purpose not in (Purpose.REVIEW, Purpose.INTERIM):
            return False
        return tags.tag_table(self.policy).get(run.tag or "") not in _SETS_WORK_ASIDE

    async def _run_commands(self, checkout: Checkout, commands: Sequence[str]) -> str | None:
        """Run a repository's commands in order. Returns an account of the first that fails."""
        for command in commands:
            self.said("notice", f"$ {command}\n")
            # One stream keeps errors next to the output that they belong to.
            argv = ["sh", "-c", 'exec sh -c "$1" 2>&1', "sh", command]
            ran = await checkout.sandbox().run(argv, on_output=lambda _, t: self.said("output", t))
            self.transcript.end_lines()
            if ran.code:
                log = self.redact(ran.stdout + ran.stderr).strip()[-_MAX_LOG:]
                return f"`{command}` failed with exit code {ran.code}.\n\n{log}".strip()
        return None


def _setup_remarks(failure: str | None, changed: Sequence[str]) -> str:
    text = ""
    if failure:
        text += (
            "\n\n## The repository's setup command failed\n\nThe cause is probably on this "
            "branch. Put it right: the command runs again after your turn.\n\n"
            f"{untrusted.marked(untrusted.visible_text(failure))}\n"
        )
    if changed:
        text += (
            f"\n\n## Files that setup changed\n\n{listed(changed)}.\n"
            "They are not part of your work, unless you change or commit them.\n"
        )
    return text


def _remarks(prepared: Prepared) -> str:
    """The part of the prompt that tells the agent of conflicts or a broken checkout."""
    if prepared.conflicts:
        return (
            f"\n\n## Conflicts\n\nA merge left conflicts in: {listed(prepared.conflicts)}.\n"
            "Resolve each of them, keeping the intent of both sides. Do not abort the merge.\n"
        )
    if prepared.unsaved:
        return (
            "\n\n## The checkout needs repair\n\nYour last turn's commits could not be taken out "
            f"of the checkout. Put this right first:\n\n{prepared.unsaved}\n"
        )
    return ""
