"""`boardbot pause` and `boardbot resume`."""

from collections.abc import Callable, Iterator
from functools import partial

from boardbot.bootstrap import already_used, open_ticket_service
from boardbot.errors import OperatorError
from boardbot.messages import phrases
from boardbot.messages.pauses import by_and_since
from boardbot.settings import load_settings
from boardbot.stats.query import BadQuery, choose
from boardbot.store import pauses, repositories, tickets
from boardbot.store.database import Tx
from boardbot.ticket_service import TicketService
from boardbot.tickets.pauses import Pause, Pauses

_Names = dict[int | None, str]  # of the active repositories, and under None of them all
_Action = Callable[[TicketService, Tx, int | None, _Names], Iterator[str]]


def pause(repository: str | None) -> None:
    _run(_pause, repository)


def resume(repository: str | None) -> None:
    _run(_resume, repository)


def _run(action: _Action, typed: str | None) -> None:
    def act(ticket_service: TicketService, tx: Tx) -> list[str]:
        active = repositories.active(tx)
        names: _Names = {None: "every repository"} | {each.id: each.full_name for each in active}
        try:
            # An empty argument, as from an unset variable, must not stand for every repository.
            target = None if typed is None else choose(typed, active)[0].id
        except BadQuery as fault:
            raise OperatorError(str(fault)) from None
        return list(action(ticket_service, tx, target, names))

    with open_ticket_service(already_used(load_settings())) as ticket_service:
        print(*ticket_service.database.write_now(partial(act, ticket_service)), sep="\n")


def _pause(
    ticket_service: TicketService, tx: Tx, target: int | None, names: _Names
) -> Iterator[str]:
    before = pauses.load(tx)
    after = before.adding(Pause(since=ticket_service.clock(), repository_id=target))
    ticket_service.set_pauses(tx, after)
    if earlier := before.on(target):
        yield f"Runs in {names[target]} are already paused, {by_and_since(earlier)}."
    else:
        yield f"Paused runs in {names[target]}. Commands are still answered."
    taken = tickets.running_by_repository(tx)
    if running := sum(taken.values()) if target is None else taken.get(target):
        yield f"{phrases.count(running, 'run')} under way will finish."
    yield f"`{_command(target, names)}` ends this pause."
    yield from _others("Also paused", after.without(target), target, names)


def _resume(
    ticket_service: TicketService, tx: Tx, target: int | None, names: _Names
) -> Iterator[str]:
    before = pauses.load(tx)
    after = Pauses() if target is None else before.without(target)
    ticket_service.set_pauses(tx, after)
    ended = [p for p in before.entries if p not in after.entries and p.repository_id in names]
    left = list(_others("Still paused", after, target, names))
    for each in ended:
        yield f"Ended the pause on {names[each.repository_id]}."
    if not ended and target is None:
        yield "Nothing is paused."
    elif not ended:
        yield f"{names[target]} {'has no pause of its own' if left else 'is not paused'}."
    yield from left


def _others(heading: str, in_force: Pauses, target: int | None, names: _Names) -> Iterator[str]:
    """The pauses that bear on the target, each with the command that ends it."""
    for each in in_force.entries:
        where = each.repository_id
        if where in names and None in (target, where):
            command = _command(where, names)
            yield f"{heading}: {names[where]}, {by_and_since(each)}. `{command}` ends that."


def _command(target: int | None, names: _Names) -> str:
    return "boardbot resume" if target is None else f"boardbot resume {names[target]}"
