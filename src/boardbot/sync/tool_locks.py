"""Speaking on an issue that its tool has locked, as Upptime does. No App can comment there."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from boardbot.github import Refused, Urgency
from boardbot.sync.facts import last_event
from boardbot.sync.scene import Scene
from boardbot.tickets import intake
from boardbot.tickets.model import Ticket

T = TypeVar("T")


async def past_lock(scene: Scene, write: Callable[[], Awaitable[T]]) -> T:
    """A person's lock is never lifted."""
    try:
        return await write()
    except Refused as refusal:
        if "locked" not in refusal.message.casefold() or not await _is_tools(scene):
            raise
    scene.shown.unlocked = True  # first, so that a crash leaves the lock to be put back
    await scene.save()
    await scene.client.delete(f"{scene.issue_path}/lock", urgency=Urgency.REPLY)
    return await write()


async def lock_again(scene: Scene, ticket: Ticket) -> None:
    if scene.shown.unlocked:
        await scene.client.put(f"{scene.issue_path}/lock", {}, urgency=Urgency.REPLY)
        scene.shown.unlocked = False
        await scene.save()


async def _is_tools(scene: Scene) -> bool:
    context, ticket = scene.context, await scene.context.desk.ticket(scene.key)
    if ticket is None or ticket.arrival is None:
        return False
    line = await last_event(context, scene.repository, ticket.issue.number, "locked")
    if line is None:
        return False
    is_put_back = line.actor.login == await context.own_login()
    return is_put_back or intake.is_tooling(line.actor.actor, scene.policy)
