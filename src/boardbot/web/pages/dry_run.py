"""Asking the rules what they would make of a command from a page, with nothing stored."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from boardbot.store import repositories
from boardbot.store.repositories import Repository
from boardbot.tickets import notices, required_facts
from boardbot.tickets.access import Actor
from boardbot.tickets.commands import Command
from boardbot.tickets.decide import decide
from boardbot.tickets.effects import Reply
from boardbot.tickets.events import Commanded, Source, WorkRepo
from boardbot.tickets.model.ticket import FormResult
from boardbot.tickets.rules import commands
from boardbot.web.pages.context import PageContext, TicketRequest

_FORM = "dry run"


@dataclass(frozen=True)
class DryRun:
    """The rules, with the facts about a viewer that a page has."""

    viewer: TicketRequest
    at: datetime
    agents: tuple[str, ...]
    work_repos: tuple[WorkRepo, ...]

    def accepts(self, command: commands.CommandSpec, text: str = "") -> bool:
        return self.refusal_of(command, text) is None

    def refusal_of(self, command: commands.CommandSpec, text: str = "") -> Reply | None:
        return self.refusal_of_event(_commanded(self.viewer, command, text, self.at))

    def refusal_of_event(self, event: Commanded) -> Reply | None:
        viewer, source = self.viewer, event.source.model_copy(update={"form": _FORM})
        facts = {"by": viewer.actor, "agents": self.agents, "workplaces": self.work_repos}
        with_facts = event.model_copy(update=facts | {"source": source})
        after = decide(viewer.ticket, with_facts, viewer.repository.policy).ticket
        result = after.display.result_of(_FORM)
        return refusal_in(result) if result else Reply.of(notices.ReadOnly(who="approvers"))


async def dry_run(
    context: PageContext, viewer: TicketRequest, event: Commanded | None = None
) -> DryRun:
    """Gather the facts for an event, or else for starting the ticket."""
    now = context.tickets.clock()
    event = event or _commanded(viewer, commands.START, "", now)
    found = [_work_repo(viewer, viewer.work_repo, viewer.writes_to_work_repo)]
    if viewer.actor.can_write:
        for name in required_facts.repositories(event, viewer.ticket, viewer.repository.policy):
            named = await context.tickets.database.read(partial(repositories.named, full_name=name))
            if named is None or named.id == viewer.work_repo.id:
                continue
            writes = (await context.permissions.of(viewer.session.login, named)).actor.can_write
            if writes or not named.private:  # even its existence is private
                found.append(_work_repo(viewer, named, writes))
    return DryRun(viewer, now, context.service.catalog.names, tuple(found))


def refusal_in(result: FormResult) -> Reply | None:
    return Reply(notice=result.refusal, about=result.about) if result.refusal else None


def _commanded(
    viewer: TicketRequest, command: commands.CommandSpec, text: str, at: datetime
) -> Commanded:
    return Commanded(
        at=at,
        by=Actor(login=viewer.session.login),
        source=Source(kind="page"),
        commands=(Command(name=command.name, text=text),),
    )


def _work_repo(viewer: TicketRequest, repository: Repository, writes: bool) -> WorkRepo:
    return WorkRepo(
        name=repository.full_name,
        repository_id=repository.id,
        can_write=writes,
        leaks=repository.private and not viewer.repository.private,
    )
