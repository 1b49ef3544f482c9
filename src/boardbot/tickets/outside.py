"""Commands on an issue that is no ticket, where only `/start` and `/boardbot …` are heard."""

from boardbot.tickets.access import may_move
from boardbot.tickets.effects import Effect, React, Reply
from boardbot.tickets.events import Commanded
from boardbot.tickets.notices import Notice


def is_heard(event: Commanded) -> bool:
    if event.by.is_bot:
        return False
    if event.misreading:
        return event.misreading.prefixed
    return any(command.prefixed or command.name == "start" for command in event.commands)


def makes_ticket(event: Commanded) -> bool:
    return may_move(event.by) and any(command.name == "start" for command in event.commands)


def respond(event: Commanded) -> list[Effect]:
    # With no ticket to remember them by, people without access get a reaction every time.
    if not may_move(event.by):
        return [React(source=event.source, accepted=False)]
    if event.misreading:
        notice, about = event.misreading.notice, event.misreading.about
    else:
        name = event.commands[0].name
        notice, about = Notice.HELP if name == "help" else Notice.NOT_A_TICKET, {"command": name}
    return [Reply(notice=notice, to=event.by.login, about=about)]
