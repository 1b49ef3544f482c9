"""`boardbot tickets` and `boardbot parked`."""

import asyncio
import json
import sys
from functools import partial
from typing import Any

from rich.console import Console
from rich.table import Table

from boardbot import ticket_json
from boardbot.bootstrap import already_used, open_ticket_service
from boardbot.cli.arguments import known_repositories, printable, repository_name
from boardbot.errors import OperatorError
from boardbot.jobs.job_types import Job
from boardbot.settings import load_settings
from boardbot.store import dead_letters, listing
from boardbot.store.database import Tx
from boardbot.ticket_service import TicketService
from boardbot.tickets.model.values import Stage

_PAGE = 500
_UNWRAPPED = 1000  # columns: in a pipe, a row is a line


def list_tickets(repo: str | None, ended: bool, as_json: bool) -> None:
    name = repository_name(repo) if repo else None
    with open_ticket_service(already_used(load_settings())) as ticket_service:
        rows = asyncio.run(ticket_service.database.read(partial(_summaries, name, ended)))
    if as_json:
        print(json.dumps(rows, indent=2))
    elif rows:
        _print_table(
            ("Ticket", "Column", "Waits for", "Runs", "Cost", "Title"),
            [
                (
                    f"{r['repo']}#{r['issue']}",
                    r["column"],
                    r["waiting_for"] or "",
                    r["runs"],
                    f"${r['usd']:.2f}",
                    r["title"],
                )
                for r in rows
            ],
        )
    else:
        print("No tickets." if ended else "No open tickets. --all lists ended ones too.")


def _summaries(name: str | None, ended: bool, tx: Tx) -> list[dict[str, Any]]:
    rows = []
    for repository in known_repositories(tx, name):
        for stage in (stage for stage in Stage if ended or not stage.ended):
            after = ""
            while page := listing.page(
                tx, repository_id=repository.id, stage=stage, after=after, limit=_PAGE
            ):
                rows += [ticket_json.summary(ticket, repository, at) for ticket, at in page]
                after = page[-1].ticket.id
    return sorted(rows, key=lambda row: (row["repo"].lower(), row["issue"]))


def list_parked(retry: list[str], retry_all: bool) -> None:
    with open_ticket_service(already_used(load_settings())) as ticket_service:
        if retry or retry_all:
            count = ticket_service.database.write_now(
                partial(_retry, ticket_service, None if retry_all else retry)
            )
            print(f"The service will try {count} again." if count else "Nothing is parked.")
        elif items := asyncio.run(ticket_service.database.read(dead_letters.every)):
            _print_table(
                ("Id", "Kind", "About", "Error"),
                [(i.id, i.kind, i.key, i.error[:300]) for i in items],
            )
        else:
            print("Nothing is parked.")


def _retry(ticket_service: TicketService, ids: list[str] | None, tx: Tx) -> int:
    known = {item.id: item for item in dead_letters.every(tx)}
    wanted = known if ids is None else dict.fromkeys(typed.strip().lower() for typed in ids)
    for item_id in wanted:
        if item_id not in known:
            raise OperatorError(
                f"Nothing is parked as {item_id!r}. `boardbot parked` lists the ids."
            )
        item = known[item_id]
        dead_letters.release(tx, item)
        kind = {"delivery": Job.DIGEST, "event": Job.APPLY}.get(item_id.partition("-")[0])
        ticket_service.queue.request(tx, kind or Job(item.kind), item.key)
    return len(wanted)


def _print_table(headings: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, no_wrap=heading != headings[-1])
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    width = None if sys.stdout.isatty() else _UNWRAPPED
    Console(width=width, markup=False, highlight=False, emoji=False).print(table)
