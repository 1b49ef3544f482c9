"""The overview's panel for pausing runs, and its form."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from boardbot.messages.pauses import by_and_since
from boardbot.store import pauses, repositories
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.tickets.access import Actor
from boardbot.tickets.pauses import Pause, Pauses
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.permissions import AFRESH
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import Problem, read_form, whole_number

EVERYWHERE = "all"
_OUT_OF_DATE = Problem(
    403, "This form is out of date", "Open the overview again, and send it anew."
)
_UNPROVEN = Problem(
    403,
    "This browser cannot pause or resume",
    "Without HTTPS, that needs JavaScript. If it is on, sign out and in again.",
)
# The same for a repository that is absent and one that is hidden.
_NOT_ITS_ADMIN = Problem(
    403, "That is for the repository’s administrators", "Nothing was paused or resumed."
)
_NOT_ADMIN_OF_ALL = Problem(
    403,
    "That is for an administrator of every repository",
    "This service also works in a repository that you do not administer. Nothing was done. "
    "Pause or resume yours one by one, or ask the operator.",
)


@dataclass(frozen=True)
class Target:
    """One repository, or all of them, as the viewer may see and change it."""

    value: str
    name: str
    paused: str  # by whom and since when, or empty
    may_change: bool


def targets(
    in_force: Pauses, shown: Mapping[int, Repository], actors: Mapping[int, Actor]
) -> list[Target]:
    """What the panel lists. `actors` is the viewer in each repository that was looked up."""

    def target(repository_id: int | None, name: str, may_change: bool) -> Target:
        pause = in_force.on(repository_id)
        value = EVERYWHERE if repository_id is None else str(repository_id)
        return Target(value, name, by_and_since(pause) if pause else "", may_change)

    found = [target(key, each.full_name, actors[key].is_admin) for key, each in shown.items()]
    # Asking about idle repositories too would cost a call each, so that waits for the form.
    may_be_admin_of_all = bool(actors) and all(actor.is_admin for actor in actors.values())
    if (in_force.everywhere and actors) or len(actors) > 1:
        found.append(target(None, "every repository", may_be_admin_of_all))
    return [each for each in found if each.paused or each.may_change]


async def receive(context: PageContext, request: Request, session: Session) -> Response:
    form = await read_form(request)
    if not session.vouches_for(form.get("csrf", "")):
        raise _OUT_OF_DATE
    if not session.is_proven_by(form.get("proof", "")):
        raise _UNPROVEN
    action = "pause" if "pause" in form else "resume"
    target = None if form.get(action) == EVERYWHERE else whole_number(form, action)
    active = await context.tickets.database.read(repositories.active)
    if not await _administers(context, session, [r for r in active if target in (None, r.id)]):
        raise _NOT_ADMIN_OF_ALL if target is None else _NOT_ITS_ADMIN
    pause = Pause(since=context.tickets.clock(), by=session.login, repository_id=target)

    def change(tx: Tx) -> None:
        before = pauses.load(tx)
        after = before.adding(pause) if action == "pause" else before.without(target)
        context.tickets.set_pauses(tx, after)

    await context.tickets.database.write(change)
    chosen = form.get("repo")
    return context.render.redirect(f"/?{urlencode({'repo': chosen})}" if chosen else "/")


async def _administers(
    context: PageContext, session: Session, covered: Collection[Repository]
) -> bool:
    """Ask GitHub afresh, one repository at a time, so that a refusal costs few calls."""
    for repository in covered:
        access = await context.permissions.of(session.login, repository, AFRESH)
        if not access.actor.is_admin:
            return False
    return bool(covered)
