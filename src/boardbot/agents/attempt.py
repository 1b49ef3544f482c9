"""One attempt at a run: the checkout, `setup`, services, the turn, its commits and `verify`."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from boardbot.agents import goal_check, prompts, pull_template, skills
from boardbot.agents.base_attempt import Access, BaseAttempt
from boardbot.agents.build import diagnosis, verify
from boardbot.agents.build.base import Base, OpenBase
from boardbot.agents.build.cache import Cache
from boardbot.agents.build.commands import Failure, Shell
from boardbot.agents.build.project import Build, ServiceFailed
from boardbot.agents.catalog import Agent
from boardbot.agents.git.workspace import CannotStart, Prepared, Workspace
from boardbot.agents.git.workspace_manager import listed
from boardbot.agents.prompts import untrusted
from boardbot.redaction import Redactor
from boardbot.store.database import retry_on_db_outage
from boardbot.ticket_service import TicketService
from boardbot.tickets import tags
from boardbot.tickets.events import CommandsSlow, Raised, SessionOpened, VerifyPassed
from boardbot.tickets.model.agent import Session
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose, ToolUse
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import SlowCommands, Stage, Work
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import description

SLOW_SECONDS = 30.0  # commands that end sooner are not worth two edits of the status comment
_OFF_THE_CLOCK = ("ports", "base")  # neither is time that the work took
_SETS_WORK_ASIDE = (Stage.PARKED, Stage.WAITING, Stage.DROPPED)


class Attempt(BaseAttempt):
    """Carries out one attempt at a run, in the ticket's own checkout and conversation."""

    def __init__(
        self,
        ticket_service: TicketService,
        redactor: Redactor,
        ticket: Ticket,
        policy: Policy,
        access: Access,
        fence: int,
    ) -> None:
        assert ticket.agent.run
        super().__init__(ticket_service, redactor, ticket, policy, access, fence)
        self.writes = ticket.agent.run.writes
        self.cache: Cache | None = None

    async def work(
        self,
        workspace: Workspace,
        prepared: Prepared,
        agent: Agent,
        ports_lock: Path,
        open_base: OpenBase,
    ) -> None:
        policy = self.policy if self.writes else self.policy.model_copy(update={"services": ()})
        shell = Shell(
            prepared.checkout,
            self.said,
            self.redact,
            environment=self.environment,
            cache=self.cache,
        )
        try:
            async with Build(shell, policy, ports_lock, self._step) as build:
                self.environment = build.shell.environment
                build.death.add_done_callback(lambda _: self.end_turn())
                await self._work(workspace, prepared, agent, build, Base(build, open_base))
        except ServiceFailed as failed:
            self.fail(Cause.SERVICE, diagnosis.account("services", failed.failure))

    async def _work(
        self, workspace: Workspace, prepared: Prepared, agent: Agent, build: Build, base: Base
    ) -> None:
        checkout = prepared.checkout
        command = await skills.instructions(self.ticket, checkout)
        broken, remarks = await _get_ready(build, base, prepared)
        if self.writes:
            command += await pull_template.instructions(self.ticket, checkout)
            workspace.expect_work(checkout)
        build.require_services()
        await self._take_turn(prepared, agent, remarks + command)
        build.require_services()
        if not self.writes:
            return
        if self.result.failure or self.result.paused_until or not await self._goes_to_review():
            await workspace.save()
            return
        self.commits = await workspace.collect_commits(self.ticket, prepared, await self._subject())
        if self.commits.secret:
            self.fail(
                Cause.SECRET,
                f"Nothing was pushed: {self.commits.secret} holds a secret. It has to be removed.",
            )
        elif self.commits.unresolved:
            files = listed(self.commits.unresolved)
            self.fail(Cause.CONFLICT, f"Conflicts are left unresolved in {files}.")
        elif failed := await self._check(build, base, self.commits.work, was_broken=broken):
            self.fail(Cause.VERIFY, str(failed))

    async def session_opened(self, session_id: str, /) -> None:
        session = Session(agent=self.agent_name, id=session_id)
        event = SessionOpened(at=self._tickets.clock(), fence=self.fence, session=session)
        await self._tell(event)

    async def wants_permission(self, tool: ToolUse, /) -> None:
        tool = ToolUse(
            kind=tool.kind, title=self.redact(tool.title), detail=self.redact(tool.detail)
        )
        checkpoint = Checkpoint(purpose=Purpose.TOOL, tool=tool)
        event = Raised(at=self._tickets.clock(), fence=self.fence, checkpoint=checkpoint)
        await self._tell(event)

    def _allowed_tools(self) -> list[ToolUse]:
        return self.ticket.agent.allowed_tools

    async def _take_turn(self, prepared: Prepared, agent: Agent, remarks: str) -> None:
        ticket, policy, session = self.ticket, self.policy, self.ticket.agent.session
        base = prepared.checkout.start_point.base_branch
        resumable = session and session.agent == agent.name and not prepared.moved

        def prompt(resumed: bool) -> str:
            text = prompts.render(
                ticket, policy, resumed=resumed, base=base, context=self.briefing.text(resumed)
            )
            return text + _remarks(prepared) + _lacking(prepared) + remarks

        session_id = session.id if session and resumable else None
        await self._converse(agent, prepared.checkout, prompt, session_id)

    async def _subject(self) -> str:
        """The subject for what the agent left uncommitted."""
        ticket = await retry_on_db_outage(self._tickets.ticket, self.ticket.id)
        raised = ticket.agent.run.raised if ticket and ticket.agent.run else None
        return description.commit_subject(self.ticket, raised, self.redact(self.result.summary))

    async def _goes_to_review(self) -> bool:
        """Whether the turn's work goes to review, given the tools that the agent called."""
        ticket = await retry_on_db_outage(self._tickets.ticket, self.ticket.id)
        run = ticket.agent.run if ticket else None
        if run is None or run.fence != self.fence:
            return False
        if run.raised and run.raised.purpose not in (Purpose.REVIEW, Purpose.INTERIM):
            return False
        return tags.tag_table(self.policy).get(run.tag or "") not in _SETS_WORK_ASIDE

    async def _check(
        self, build: Build, base: Base, work: Work | None, *, was_broken: bool
    ) -> Failure | None:
        """Run `verify` and a goal's check. Returns a failure that the agent has to repair."""
        has_goal = bool(self.ticket.definition.check)
        retries = was_broken and (work or has_goal)
        if retries and (
            failed := await build.set_up(is_the_base=False) or await build.start_services()
        ):
            return failed
        if work and self.policy.verify:
            verified = await verify.run(build, base, work)
            if isinstance(verified, Failure):
                return verified
            await self._tell(
                VerifyPassed(at=self._tickets.clock(), fence=self.fence, verified=verified)
            )
        if has_goal:
            await build.with_services(goal_check.run(self._tickets, self.ticket, build.shell))
        return None

    @asynccontextmanager
    async def _step(self, name: SlowCommands) -> AsyncIterator[None]:
        """Have the ticket show a step that takes long."""
        ended = asyncio.Event()

        async def show(step: SlowCommands | None) -> None:
            await self._tell(
                CommandsSlow(at=self._tickets.clock(), fence=self.fence, commands=step)
            )

        async def announce() -> None:
            try:
                await asyncio.wait_for(ended.wait(), SLOW_SECONDS)
            except TimeoutError:
                await show(name)
                await ended.wait()
                if name != "verify":  # after `verify`, the run's end says what comes next
                    await show(None)

        announcing = asyncio.create_task(announce())
        try:
            with self.stopwatch.paused() if name in _OFF_THE_CLOCK else nullcontext():
                yield
            ended.set()
            await announcing
        finally:
            announcing.cancel()
            await asyncio.wait([announcing])


async def _get_ready(build: Build, base: Base, prepared: Prepared) -> tuple[bool, str]:
    """Run `setup` and start the services. Returns whether either failed, and words for the prompt.

    A failure ends the run, unless it lies in the ticket's branch, which only the agent can repair.
    """
    failure = await build.set_up(is_the_base=prepared.is_the_base)
    if failure and (
        prepared.is_the_base
        or (diagnosis.for_the_operator("setup", failure) and await base.fails_setup())
    ):
        raise CannotStart(diagnosis.account("setup", failure))
    notes = build.policy.setup and not prepared.unsaved
    changed = await prepared.checkout.note_setup() if notes else []
    if failure:
        return True, _setup_remarks("setup command", failure, changed)
    failure = await build.start_services()
    if failure and (prepared.is_the_base or await base.fails_services()):
        raise ServiceFailed(failure)
    return bool(failure), _setup_remarks("service", failure, changed)


def _setup_remarks(what: str, failure: Failure | None, changed: Sequence[str]) -> str:
    text = ""
    if failure:
        text += (
            f"\n\n## The repository's {what} failed\n\nThe cause is probably on this "
            "branch. Put it right: the command runs again after your turn.\n\n"
            f"{untrusted.marked(untrusted.visible_text(str(failure)))}\n"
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
            "Resolve each of them, keeping the intent of both sides, and `git add` it. "
            "Do not abort the merge.\n"
        )
    if prepared.unsaved:
        return (
            "\n\n## The checkout needs repair\n\nYour last turn's commits could not be taken out "
            f"of the checkout. Put this right first:\n\n{prepared.unsaved}\n"
        )
    return ""


def _lacking(prepared: Prepared) -> str:
    if not prepared.lacking:
        return ""
    sentences = untrusted.marked(untrusted.visible_text("\n".join(prepared.lacking)))
    return (
        f"\n\n## What the checkout lacks\n\n{sentences}\n"
        "Work without these, and say so if that limits your work.\n"
    )
