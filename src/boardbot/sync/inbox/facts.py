"""Asking GitHub what the core needs to know about a person's act."""

from dataclasses import dataclass
from typing import TypeVar

from boardbot.agents import skills
from boardbot.github import RepositoryApi, RequestRejected, models
from boardbot.store import repositories
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.access import can_write, with_access
from boardbot.sync.read.issues import read_issue, read_pull
from boardbot.sync.read.pull_tickets import branch_now, read_own_pull
from boardbot.tickets import events as e
from boardbot.tickets import required_facts
from boardbot.tickets.access import Actor
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import Skills
from boardbot.tickets.rules.moves import OPENING_ECHO
from boardbot.webhooks import incoming

A = TypeVar("A", bound=e.UserEvent)
_MAX_INLINE_COMMENTS = 200


@dataclass
class Facts:
    context: Context
    repository: Repository
    ticket: Ticket | None
    polled: bool

    @property
    def api(self) -> RepositoryApi:
        return self.context.api(self.repository)

    async def complete(self, act: e.UserEvent) -> list[e.Event]:
        """The act with its facts, after any news that came to light on the way."""
        policy, ticket = self.repository.policy, self.ticket
        if isinstance(act, e.Opened) and self.polled and act.origin == "person":
            act = await self._as_opened(act)
        if not required_facts.access(act, ticket, policy):
            return [act]
        by = await with_access(self.context, self.repository, act.by)
        act = act.model_copy(update={"by": by, "agents": self.context.catalog.names})
        news: list[e.Event] = []
        if ticket and required_facts.branch(act, ticket, policy):
            news, act = await self._with_branch(act, ticket)
        if ticket and required_facts.own_pull(act, ticket, policy):
            news.append(await read_own_pull(self.context, self.repository, ticket.issue.number))
        if ticket and isinstance(act, e.Released):
            author = ticket.issue.author
            writes = "[bot]" not in author and await can_write(self.api, author)
            act = act.model_copy(update={"author_can_write": writes})
        if ticket and required_facts.text(act, ticket, policy):
            act = await self._with_text(act, ticket)
        if isinstance(act, e.Commanded | e.Remarked) and act.source and act.source.kind == "review":
            act = await self._with_review(act, act.source)
        places = [
            await self._workplace(n, by) for n in required_facts.repositories(act, ticket, policy)
        ]
        act = act.model_copy(update={"workplaces": tuple(filter(None, places))})
        if after := required_facts.skills(act, ticket, policy):
            act = act.model_copy(update={"skills": await self._skills(after)})
        return [*news, act]

    async def _skills(self, ticket: Ticket) -> Skills | None:
        workspaces = self.context.workspaces
        remote = await workspaces.remote(ticket.work_repository_id)
        base = await workspaces.base(ticket, self.repository.policy)
        return await skills.on_branch(self.context.settings.data_dir, remote, base)

    async def _as_opened(self, opened: e.Opened) -> e.Opened:
        """An issue first seen some time after it was opened may carry other people's labels."""
        try:
            history = await self.api.issues.events(opened.issue.number)
        except RequestRejected as refusal:
            if not refusal.missing:
                raise
            return opened.model_copy(update={"origin": "import"})
        if any(line.event == "transferred" for line in history):
            return opened.model_copy(update={"origin": "import"})
        labelled = [line for line in history if line.event == "labeled"]
        own = [
            line.label.name
            for line in labelled
            if line.created_at - opened.at <= OPENING_ECHO and line.actor.login == opened.by.login
        ]
        unexplained = [n for n in opened.labels if all(n != line.label.name for line in labelled)]
        return opened.model_copy(update={"labels": tuple(dict.fromkeys(own + unexplained))})

    async def _with_branch(self, act: A, ticket: Ticket) -> tuple[list[e.Event], A]:
        assert ticket.code.work
        pull = await read_pull(self.context, ticket)
        if pull.status == "merged":
            return [incoming.pull_changed(ticket.work_repository_id, pull)], act
        if pull.head.sha != ticket.code.work.commit:
            work = await branch_now(self.context, ticket, self.repository.policy)
            if work and work.commit != ticket.code.work.commit:
                return [], act.model_copy(update={"moved_to": work})
        return [], act

    async def _with_text(self, act: A, ticket: Ticket) -> A:
        """Only today's text can be read, so find out who has touched it since the act."""
        issue = await read_issue(self.context, self.repository, ticket)
        if issue is None:
            return act
        doubted = None
        for edit in await self.api.edits(ticket.issue.node_id):
            if edit.at >= act.at and edit.login != act.by.login:
                login = edit.login or "ghost"
                if edit.is_bot or not await can_write(self.api, login):
                    doubted = login
        return act.model_copy(update={"text": issue.text, "edited_by": doubted})

    async def _with_review(self, act: e.Commanded | e.Remarked, source: e.Source) -> e.UserEvent:
        assert self.ticket
        repository = await self.context.tickets.repository(self.ticket.work_repository_id)
        api = self.context.api(repository)
        typed = isinstance(act, e.Commanded) and not act.implied
        if (
            isinstance(act, e.Commanded)
            and typed
            and self.polled
            and await api.edits(source.node_id)
        ):
            return incoming.as_edited(act)
        if isinstance(act, e.Commanded) and all(c.name != "request-changes" for c in act.commands):
            return act
        inline = ""
        count = 0
        assert source.pull
        async for comment in api.reviews.comments(source.pull, source.id):
            inline += f"\n\n{_place(comment)}\n{comment.body}"
            if (count := count + 1) == _MAX_INLINE_COMMENTS:
                break
        if isinstance(act, e.Remarked):
            return act.model_copy(update={"body": (act.body + inline).strip()})
        commands = tuple(
            c.model_copy(update={"text": (c.text + inline).strip()})
            if c.name == "request-changes"
            else c
            for c in act.commands
        )
        return act.model_copy(update={"commands": commands})

    async def _workplace(self, name: str, by: Actor) -> e.WorkRepo | None:
        place = await self.context.database.read(lambda tx: repositories.named(tx, name))
        if place is None:
            return None
        writes = not by.is_bot and await can_write(self.context.api(place), by.login)
        if place.private and not writes:
            return None  # even its existence is private
        return e.WorkRepo(
            name=place.full_name,
            repository_id=place.id,
            can_write=writes,
            leaks=place.private and not self.repository.private,
        )


def _place(comment: models.ReviewComment) -> str:
    line = comment.line or comment.original_line
    return f"On `{comment.path}`" + (f", line {line}:" if line else ":")
