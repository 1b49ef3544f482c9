"""`boardbot logs`: what a ticket's agent said and did."""

import asyncio
import re
from functools import partial

from boardbot.bootstrap import already_used, open_ticket_service
from boardbot.cli.arguments import known_repositories, printable
from boardbot.errors import OperatorError
from boardbot.settings import load_settings
from boardbot.store import tickets, transcripts
from boardbot.store.database import Tx
from boardbot.ticket_service import TicketService
from boardbot.tickets.model.ticket import make_ticket_id
from boardbot.tickets.model.values import Stage

_TICKET = re.compile(r"(?:(?:https?://[^/]+/)?([\w.-]+/[\w.-]+)(?:#|/issues/|\s+))?#?(\d{1,9})")
_POLL_SECONDS = 0.5


def _find_ticket(typed: str, tx: Tx) -> str:
    found = _TICKET.fullmatch(typed.strip())
    if found is None:
        raise OperatorError(f"{typed!r} is not a ticket. Write it as OWNER/REPO#NUMBER.")
    name, number = found[1], int(found[2])
    holders = [
        r for r in known_repositories(tx, name) if tickets.exists(tx, make_ticket_id(r.id, number))
    ]
    if not holders:
        raise OperatorError(f"There is no ticket {typed.strip()}.")
    if len(holders) > 1:
        choices = ", ".join(f"{r.full_name}#{number}" for r in holders)
        raise OperatorError(f"Say which ticket: {choices}.")
    return make_ticket_id(holders[0].id, number)


def show_logs(typed: str, follow: bool) -> None:
    with open_ticket_service(already_used(load_settings())) as ticket_service:
        asyncio.run(_show(ticket_service, typed, follow))


async def _show(ticket_service: TicketService, typed: str, follow: bool) -> None:
    ticket_id = await ticket_service.database.read(partial(_find_ticket, typed))
    seq = run = 0
    while True:
        # Read before the lines, so that a run's last ones are shown.
        ticket = await ticket_service.ticket(ticket_id)
        lines = await ticket_service.database.read(
            partial(transcripts.after, ticket_id=ticket_id, seq=seq)
        )
        for line in lines:
            if line.run != run:
                print(f"--- {line.turn.lower()}, {line.at:%Y-%m-%d %H:%M:%S} UTC")
            for text in line.text.splitlines():
                print(f"{line.kind:>8} | {printable(text)}", flush=True)
            seq, run = line.seq, line.run
        if not lines:
            is_busy = ticket and (ticket.stage is Stage.RUNNING or ticket.inquiries.unanswered)
            if not (follow and is_busy):
                break
            await asyncio.sleep(_POLL_SECONDS)
    if seq == 0:
        print("This ticket has no transcript.")
