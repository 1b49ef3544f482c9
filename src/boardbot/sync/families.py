"""Keeping epics and loops in step with the tickets that they follow."""

from functools import partial
from typing import Any

from boardbot.github import Refused
from boardbot.jobs.kinds import Job
from boardbot.store import epics, tickets
from boardbot.store.database import Tx
from boardbot.store.inbox import Sighting
from boardbot.store.repositories import Repository
from boardbot.sync.conditional import read_all_cached
from boardbot.sync.context import Context
from boardbot.sync.scene import Scene
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor
from boardbot.tickets.kinds import Part
from boardbot.tickets.model import Ticket, repository_of, ticket_id


async def tell_family(scene: Scene, ticket: Ticket) -> None:
    desk, repository_id = scene.context.desk, scene.repository.id
    watched = await desk.database.read(lambda tx: epics.watched(tx, repository_id))
    for key, parts in watched.items():
        if ticket.issue.number in parts:
            await desk.want(Job.WATCH_EPIC, key)
    if ticket.epic and not ticket.stage.ended and (ticket.epic.start or ticket.id not in watched):
        await desk.want(Job.WATCH_EPIC, ticket.id)
    await tell_loop(scene, ticket)


async def tell_loop(scene: Scene, ticket: Ticket) -> None:
    if ticket.from_loop:
        moved = e.ChangeMoved(at=scene.now, number=ticket.issue.number, ended=ticket.stage.ended)
        await scene.context.desk.apply(ticket_id(scene.repository.id, ticket.from_loop), moved)


async def watch_epic(context: Context, key: str) -> None:
    desk, ticket = context.desk, await context.desk.ticket(key)
    if ticket is None or ticket.epic is None or ticket.gone or ticket.stage.ended:
        await desk.database.write(lambda tx: epics.forget(tx, repository_of(key), key))
        return
    repository = await desk.repository(ticket.issue.repository_id)
    listed = await _related(context, repository, ticket.issue.number, "sub_issues")
    parts = [await _part(context, repository, issue) for issue in listed]
    await desk.database.write(partial(_note, context, ticket, parts))


def _note(context: Context, ticket: Ticket, parts: list[Part], tx: Tx) -> None:
    assert ticket.epic
    desk, repository_id, start = context.desk, ticket.issue.repository_id, ticket.epic.start
    epics.watch(tx, repository_id, ticket.id, [part.number for part in parts if part.number])
    current = tickets.get(tx, ticket.id)
    if start and current and current.epic and current.epic.start == start:
        released = e.Released(at=start.at, by=Actor(login=start.by))
        keys = [ticket_id(repository_id, p.number) for p in parts if p.number and not p.ended]
        desk.receive(tx, [Sighting(key, released, f"released:{start.at}") for key in keys])
    desk.apply_in(tx, ticket.id, e.PartsSeen(at=desk.clock(), parts=tuple(parts), passed_on=start))


async def _part(context: Context, repository: Repository, issue: dict[str, Any]) -> Part:
    ended = issue["state"] != "open"
    completed = ended and issue.get("state_reason") in (None, "completed")
    if not _is_in(repository, issue):
        return Part(number=None, ended=ended, completed=completed)
    number, summary = issue["number"], issue.get("issue_dependencies_summary")
    blockers = []
    if not ended and (summary is None or summary.get("blocked_by")):
        blockers = await _related(context, repository, number, "dependencies/blocked_by")
    ticket = await context.desk.ticket(ticket_id(repository.id, number))
    return Part(
        number=number,
        ended=ended,
        completed=completed,
        stage=ticket.stage if ticket else None,
        blocked_by=tuple(
            b["number"] for b in blockers if b["state"] == "open" and _is_in(repository, b)
        ),
    )


def _is_in(repository: Repository, issue: dict[str, Any]) -> bool:
    return str(issue["repository_url"]).casefold().endswith(repository.path.casefold())


async def _related(
    context: Context, repository: Repository, number: int, how: str
) -> list[dict[str, Any]]:
    name, path = f"{ticket_id(repository.id, number)}:{how}", f"{repository.path}/issues/{number}"
    try:
        return await read_all_cached(context, context.client(repository), name, f"{path}/{how}")
    except Refused as refusal:
        if not refusal.missing:
            raise
        context.warn_once(f"cannot read an issue's {how}", refusal)  # older servers have neither
        return []
