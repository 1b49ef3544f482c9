"""The real service, the stand-in and a team of people, on one controlled clock."""

import asyncio
import contextlib
import os
from datetime import timedelta
from functools import cache

import httpx
import sqlalchemy as sa

from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.clock import system_clock
from boardbot.demo.github import StandIn
from boardbot.jobs.job_types import AGENT_JOBS, Job
from boardbot.server import listen, serving
from boardbot.service import Service
from boardbot.settings import Settings
from boardbot.store import tables, tickets
from boardbot.tickets.model.ticket import make_ticket_id
from tests.contract.checker import violations
from tests.contract.fallbacks import without_fallback
from tests.needs import require
from tests.stories.commit_dates import distinct_commit_dates
from tests.stories.databases import POSTGRES, fresh_database
from tests.stories.people import Issue, Person, git
from tests.stories.scripted_agent import ScriptedAgent

SOON = timedelta(seconds=5)  # work that is due within this is part of reaching idle
# Or this machine's package indexes would be passed to the sandbox.
NO_HOST_CONFIG = {
    "PIP_CONFIG_FILE": os.devnull,
    "UV_NO_CONFIG": "1",
    "npm_config_globalconfig": os.devnull,
}


class Clock:
    def __init__(self):
        self.offset = timedelta()

    def __call__(self):
        return system_clock() + self.offset

    def advance(self, seconds):
        self.offset += timedelta(seconds=seconds)


@cache
def sandbox_kind():
    works = Sandbox("bubblewrap", hidden=[]).problem() is None
    return "bubblewrap" if works or os.environ.get("CI") else "none"


@cache
def _whole(table):
    return sa.select(table).order_by(*table.primary_key)


class Team:
    def __init__(self, github, clock, agent, http, folder, database_url=None):
        self.github, self.clock, self.agent, self.http = github, clock, agent, http
        self.admin, self.writer = Person(self, "admin"), Person(self, "write")
        self.triager, self.stranger = Person(self, "triage"), Person(self, "stranger")
        self.repo = github.world.repo("acme/shop")
        self.read = set()
        self.service = None
        self.webhooks = True
        self.environ = {"PATH": os.environ["PATH"], **NO_HOST_CONFIG}
        self.settings = {
            **{
                name.removeprefix("BOARDBOT_").lower(): value
                for name, value in github.env().items()
            },
            "data_dir": folder / "data",
            "database_url": database_url,
            "agent_command": agent.command,
            "sandbox": sandbox_kind(),
            "writes_per_minute": 0,
            "reconcile_seconds": 10**7,  # a story polls when it means to
        }
        self._running = contextlib.AsyncExitStack()
        self._paused = False

    @property
    def repos(self):
        return list(dict.fromkeys(self.github.world.repos.values()))

    def person(self, login):
        return Person(self, login)

    def issue(self, number, repo=None):
        return Issue(self, (repo or self.repo).issues[number])

    def git(self, repo, *arguments):
        return git("--git-dir", str(repo.git.path), *arguments)

    async def ticket(self, issue):
        return await self.service.tickets.ticket(make_ticket_id(issue.model.repo.id, issue.number))

    async def start(self, **settings):
        self.settings |= settings
        service = await asyncio.to_thread(
            Service, Settings(_env_file=None, **self.settings), self.environ, self.clock
        )
        self._running.callback(service.close)
        listener = self._running.enter_context(listen("127.0.0.1", 0))
        self.url = await self._running.enter_async_context(serving(service, listener))
        self.service = service
        self.github.webhook_url = f"{self.url}/webhooks/github" if self.webhooks else None
        await self.settle()

    async def stop(self):
        self.service = self.github.webhook_url = None
        await self._running.aclose()

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    def restrict(self, environments=""):
        """From the next start, runs have their own networks, with a way to the agent's script."""
        require(sandbox_kind() == "bubblewrap", "bubblewrap")
        file = self.settings["data_dir"].with_name("environments.yml")
        file.write_text(f'"*": {{network: {{forward: {self.agent.port}}}}}\n{environments}')
        self.settings |= {"network": "restricted", "environments_file": file}

    def without_webhooks(self):
        self.webhooks, self.github.webhook_url = False, None

    async def polls(self):
        await self.service.tickets.request(Job.DISCOVER)
        await self.settle()

    async def waits(self, **duration):
        self.clock.advance(timedelta(**duration).total_seconds())
        await self.settle()

    @contextlib.asynccontextmanager
    async def at_once(self):
        """Acts within this do not wait for the service."""
        self._paused = True
        yield
        self._paused = False
        await self.settle()

    async def settle(self):
        while self.service and not self._paused:
            await self.github.deliveries_settled()
            sent = len(self.github.deliveries)
            jobs = await self.rows(tables.jobs)
            assert not self.agent.errors, self.agent.errors
            active = [job for job in jobs if job.job_id]
            runs = [job for job in active if job.kind in AGENT_JOBS]
            if len(active) > len(runs) or len(runs) > await self._busy_runs():
                await self._jobs_advance()
                continue
            due = min((job.due_at for job in jobs if job.due_at), default=None)
            if due and due <= self.clock() + SOON:
                self.clock.advance(max((due - self.clock()).total_seconds(), 0))
                await self.service.worker.start_due()
                continue
            await self.github.deliveries_settled()
            if sent == len(self.github.deliveries) and jobs == await self.rows(tables.jobs):
                return

    async def _jobs_advance(self):
        """Wait for the jobs under way: asking the database all the time would slow them down."""
        if under_way := self.service.worker._tasks.values():
            await asyncio.wait(under_way, timeout=0.1)
        else:
            await asyncio.sleep(0.01)

    async def _busy_runs(self):
        if not self.agent.busy:
            return 0
        slots = await self.service.tickets.database.read(tickets.running_by_repository)
        return min(self.agent.busy, sum(slots.values()))

    async def rows(self, table, *conditions):
        query = _whole(table).where(*conditions) if conditions else _whole(table)
        return await self.service.tickets.database.read(lambda tx: tx.execute(query).all())

    async def troubles(self):
        """Whatever a story left parked, failing or unread."""
        found = []
        for table in (tables.jobs, tables.inbox, tables.deliveries):
            found += [row.error for row in await self.rows(table, table.c.error.is_not(None))]
        for repo in self.repos:
            for model in (*repo.issues.values(), *repo.pulls.values()):
                found += Issue(self, model).replies()
        return found


@contextlib.asynccontextmanager
async def assemble(folder):
    """A story ends with nothing parked or unread. In CI its traffic is held to GitHub's specs."""
    clock = Clock()
    github = StandIn(folder / "github", clock=clock)
    github.record = bool(os.environ.get("CI")) and not POSTGRES  # once is enough
    async with (
        httpx.AsyncClient(trust_env=False, verify=False) as http,
        github.serving(),
        ScriptedAgent(http).serving() as agent,
    ):
        with fresh_database(folder / "data") as database_url, distinct_commit_dates():
            team = Team(github, clock, agent, http, folder, database_url)
            try:
                yield team
                troubles = await team.troubles() if team.service else []
            finally:
                await team.stop()
    if github.record:
        troubles += violations(github.exchanges, github.deliveries)
        troubles += without_fallback(github.requests)
    assert not troubles, troubles
