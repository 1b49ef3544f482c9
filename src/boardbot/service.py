"""Wires up the parts of a running boardbot, and maps each job to its handler."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from datetime import datetime, timedelta
from functools import partial

import structlog

from boardbot.agents.build import cache
from boardbot.agents.caps import cgroups, in_force
from boardbot.agents.caps.disk import disk_supply
from boardbot.agents.caps.machine import Machine
from boardbot.agents.caps.rules import MB, Amounts
from boardbot.agents.caps.watchdog import Caps
from boardbot.agents.catalog import Catalog, CatalogError
from boardbot.agents.environment import entries
from boardbot.agents.environment.resolver import Environments
from boardbot.agents.git.mirror import Remote
from boardbot.agents.git.pack_store import PackStore
from boardbot.agents.git.remotes import Remotes
from boardbot.agents.git.workspace_manager import WorkspaceManager
from boardbot.agents.mcp.check_logs import LogPage
from boardbot.agents.mcp.issues import IssuePage
from boardbot.agents.mcp.run_tokens import RunTokens
from boardbot.agents.mcp.server import BoardTools
from boardbot.agents.mcp.tools import ReadCheckLog, ReadIssue
from boardbot.agents.runner import Runner
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.bootstrap import open_github, open_ticket_service, sole_use
from boardbot.clock import Clock, system_clock
from boardbot.errors import OperatorError
from boardbot.health.check import Checker
from boardbot.health.monitor import Monitor
from boardbot.jobs.heartbeat import executor_id
from boardbot.jobs.job_types import AGENT_JOBS, Job
from boardbot.jobs.worker import Handler, Worker
from boardbot.notify.endpoint import Endpoint, signing_secret
from boardbot.notify.health_watch import HealthWatch
from boardbot.notify.sender import Sender, register
from boardbot.redaction import Redactor
from boardbot.settings import Settings
from boardbot.store import results, retention, secret_keys
from boardbot.store.database import Tx
from boardbot.sync import dispatch
from boardbot.sync.context import Context
from boardbot.sync.delays import with_delays
from boardbot.sync.inbox import apply
from boardbot.sync.poll import (
    board,
    epics,
    failures,
    first_poll,
    installations,
    refresh,
    repository,
)
from boardbot.sync.read import check_logs, config, identities, issue_pages
from boardbot.sync.read.review_threads import thread_text
from boardbot.sync.read.surroundings import TicketSurroundings
from boardbot.sync.write import converge, pauses
from boardbot.tickets import view
from boardbot.tickets.events import Tick
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.ticket import Ticket
from boardbot.webhooks.process import DeliveryReader

log = structlog.get_logger()

_FIRST_TIDY_SECONDS = 60 * 60
SWEEP_SECONDS = 60.0


def catalog_for(settings: Settings, environ: Mapping[str, str], clock: Clock) -> Catalog:
    try:
        return Catalog(
            default=settings.agent,
            command=settings.agent_command,
            agents_file=settings.agents_file,
            environ=environ,
            clock=clock,
        )
    except CatalogError as error:
        raise OperatorError(str(error)) from None


def environments_for(settings: Settings, environ: Mapping[str, str]) -> Environments:
    file = settings.environments_file
    listed = entries.read(file, environ, Redactor(settings.secrets)) if file else []
    return Environments(environ, settings.data_dir / "host", listed)


def sandbox_for(settings: Settings) -> Sandbox:
    return Sandbox(
        settings.sandbox,
        hidden=settings.private_paths,
        toolchains=settings.toolchain_paths,
        restricted=settings.network == "restricted",
    )


def caps_of(settings: Settings) -> Amounts:
    caps = {
        Cause.MEMORY: (settings.run_memory_mb or 0) * MB,
        Cause.PROCESSES: settings.run_processes or 0,
        Cause.DISK: (settings.run_disk_mb or 0) * MB,
    }
    return {resource: cap for resource, cap in caps.items() if cap}


def _start_caps(settings: Settings) -> Caps:
    data_dir, amounts, machine = settings.data_dir, caps_of(settings), Machine()
    # Without a sandbox, a process could not be put in its cgroup before it starts others.
    unit = None if settings.sandbox == "none" else cgroups.delegated()
    caps = Caps(data_dir, amounts, machine, partial(cache.drop_if_larger, data_dir), unit)
    in_force.record(
        data_dir, in_force.describe(caps.means.name, amounts, machine, disk_supply(data_dir))
    )
    return caps


class Service:
    """A running boardbot. `environ` has agents' credentials; `runs_only` makes it a worker."""

    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        clock: Clock = system_clock,
        *,
        runs_only: bool = False,
    ) -> None:
        self.runs_only = runs_only
        self.settings = settings
        self.mcp_url = ""  # known once the server listens
        self.catalog = catalog_for(settings, environ, clock)
        self.environments = environments_for(settings, environ)
        secrets = (*settings.secrets, *self.catalog.secrets, *self.environments.secrets)
        self.redactor = Redactor(secrets)
        self.sandbox = sandbox_for(settings)
        self._resources = contextlib.ExitStack()
        with self._resources as resources:
            resources.enter_context(sole_use(settings))
            self.tickets = resources.enter_context(open_ticket_service(settings, clock))
            self._resources = resources.pop_all()
        self.deliveries = DeliveryReader(self.tickets)
        self.monitor = Monitor(
            Checker(settings, self.tickets, self.catalog.names, executor_id(settings.data_dir))
        )
        self.tokens = RunTokens(
            self.tickets.database.write_now(partial(secret_keys.get_or_create, name="run-tokens"))
        )
        self.tools = BoardTools(
            self.tickets, self.tokens, self.redactor, self._read_check_log, self._read_issue
        )

    def close(self) -> None:
        self._resources.close()

    @contextlib.asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Do the background work for as long as the block lasts."""
        settings, ticket_service = self.settings, self.tickets
        github = open_github(settings, ticket_service)
        pack_store = (
            None if ticket_service.database.is_sqlite else PackStore(ticket_service.database)
        )
        workspaces = WorkspaceManager(
            settings.data_dir, self.sandbox, self.redactor, self._remote, pack_store
        )
        self.context = Context(
            ticket_service, github, workspaces, settings, self.redactor, self.catalog
        )
        self._runner = Runner(
            ticket_service,
            workspaces,
            self.sandbox,
            self.catalog,
            self.redactor,
            self.tokens,
            lambda: self.mcp_url,
            caps=_start_caps(settings),
            surroundings=partial(TicketSurroundings.of, self.context),
            environments=self.environments,
            board_tools=self.tools.app,
        )
        self.sender = await self._open_sender()
        self.worker = Worker(
            ticket_service.database,
            ticket_service.queue,
            self._handlers(),
            ticket_service.clock,
            executor_id(settings.data_dir),
        )
        self.context.locks = self.worker.locks
        if problem := self.sandbox.problem():
            log.error(f"No agent will run. {problem}")
        if not self.runs_only:
            await ticket_service.database.write(self._request_first_jobs)
        if pack_store:
            await self._runner.save_interrupted()
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(github.aclose)
            if self.sender:
                stack.push_async_callback(self.sender.endpoint.aclose)
            await stack.enter_async_context(self.worker.running())
            sweeping = [asyncio.create_task(self._prune())]
            sweeping += [asyncio.create_task(self.monitor.watch(github, self.sandbox))]
            sweeping += [asyncio.create_task(self._sweep())] if pack_store else []
            if self.sender:
                sweeping += [asyncio.create_task(HealthWatch(self.monitor, self.sender).run())]
            try:
                yield
            finally:
                for task in sweeping:
                    task.cancel()
                await asyncio.gather(*sweeping, return_exceptions=True)

    async def _open_sender(self) -> Sender | None:
        url = self.settings.notify_url
        if url is None or self.runs_only:
            return None
        secret = await asyncio.to_thread(signing_secret, self.settings, self.tickets.database)
        self.redactor.add(secret)
        return Sender(self.context, Endpoint(url, secret))

    async def _read_check_log(self, ticket: Ticket, call: ReadCheckLog) -> LogPage:
        return await check_logs.read_log_page(self.context, ticket, call)

    async def _read_issue(self, ticket: Ticket, call: ReadIssue) -> IssuePage:
        return await issue_pages.read_page(self.context, ticket, call)

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            try:
                await self._runner.clean_up_ended(self._expired_before())
            except Exception as error:  # the next round tries again
                log.warning("checkouts not cleaned up", error=repr(error))

    async def _prune(self) -> None:
        """Prune caches and mirrors daily. It is no job, since each machine has its own."""
        unused = timedelta(days=self.settings.retention_days).total_seconds()
        await asyncio.sleep(_FIRST_TIDY_SECONDS)
        while True:
            try:
                await asyncio.to_thread(cache.prune, self.settings.data_dir, unused)
                await self.context.workspaces.prune(unused)
            except Exception as error:  # the next round tries again
                log.warning("caches not pruned", error=repr(error))
            await asyncio.sleep(timedelta(days=1).total_seconds())

    def _request_first_jobs(self, tx: Tx) -> None:
        register(tx, self.settings.notify_url)
        self.tickets.queue.retry_failed(tx)
        for kind in (Job.DISCOVER, Job.DISPATCH):
            self.tickets.queue.request(tx, kind)
        self.tickets.queue.request(tx, Job.TIDY, at=self.context.after(_FIRST_TIDY_SECONDS))

    def _handlers(self) -> dict[Job, Handler]:
        context = self.context
        handlers: dict[Job, Handler] = {
            Job.DIGEST: self._digest,
            Job.WAKE: self._wake,
            Job.RUN: self._run,
            Job.ANSWER: partial(self._runner.answer, read_thread=partial(thread_text, context)),
            Job.TIDY: self._tidy,
            Job.DISPATCH: partial(dispatch.dispatch, context),
            Job.DISCOVER: partial(installations.discover, context),
            Job.APPLY: partial(apply.apply_inbox, context),
            Job.SYNC: partial(converge.converge, context),
            Job.SHOW_PAUSES: partial(pauses.show_pauses, context),
            Job.WATCH_PULL: partial(refresh.watch_pull, context),
            Job.WATCH_BLOCKERS: partial(refresh.watch_blockers, context),
            Job.WATCH_CARD: partial(refresh.watch_card, context),
            Job.WATCH_EPIC: partial(epics.watch_epic, context),
            Job.WATCH_FAILURES: partial(failures.watch_failures, context),
            Job.CONFIGURE: partial(config.configure, context),
            Job.RECONCILE: partial(repository.reconcile, context),
            Job.WATCH_BOARD: partial(board.watch_board, context),
        }
        if self.sender:
            handlers[Job.NOTIFY] = self.sender.send_next
        handlers = self._with_polls(handlers)
        kinds = AGENT_JOBS if self.runs_only else tuple(handlers)
        return {kind: with_delays(context, handlers[kind]) for kind in kinds}

    def _with_polls(self, handlers: dict[Job, Handler]) -> dict[Job, Handler]:
        self.context.catching_up_since = self.context.clock()
        return first_poll.after_first_poll(self.context, handlers)

    async def _digest(self, key: str) -> None:
        await self.deliveries.read_backlog(await self.context.own_login())

    async def _wake(self, ticket_id: str) -> datetime | None:
        return view.wake_at(
            (await self.tickets.apply(ticket_id, Tick(at=self.tickets.clock()))).ticket
        )

    async def _tidy(self, key: str) -> datetime:
        now, before = self.tickets.clock(), self._expired_before()
        rows = await retention.delete_older(self.tickets.database, before)
        jobs = await asyncio.to_thread(self.tickets.queue.forget_finished)
        log.info("old rows deleted", jobs=jobs, **rows)
        await self._runner.clean_up_ended(before)
        await results.catch_up(self.tickets.database)  # so that no query has much to count
        return now + timedelta(days=1)

    def _expired_before(self) -> datetime:
        return self.tickets.clock() - timedelta(days=self.settings.retention_days)

    async def _run(self, ticket_id: str) -> None:
        with structlog.contextvars.bound_contextvars(ticket=ticket_id):
            await self._runner.run(ticket_id)
            ticket = await self.tickets.ticket(ticket_id)
            if ticket and (ticket.stage.ended or ticket.github.gone):
                await self.context.workspaces.clean_up(ticket)

    async def _remote(self, repository_id: int) -> Remote:
        remotes = Remotes(
            self.context.github,
            self.settings.github_url,
            self.tickets.database,
            app=partial(identities.of_app, self.context),
            person=partial(identities.of_person, self.context),
        )
        return remotes.of(await self.tickets.repository(repository_id))
