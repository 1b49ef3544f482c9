"""`boardbot tickets` and `boardbot parked`."""

import asyncio
import json
import sys
from functools import partial
from typing import Any

from rich.console import Console
from rich.table import Table

from boardbot import reports
from boardbot.commands.names import known_repositories, printable, repository_name
from boardbot.desk import Desk
from boardbot.errors import OperatorError
from boardbot.jobs.kinds import Job
from boardbot.resources import already_used, open_desk
from boardbot.settings import load_settings
from boardbot.store import listing, parked
from boardbot.store.database import Tx
from boardbot.tickets.base import Stage

_PAGE = 500
_UNWRAPPED = 1000  # columns: in a pipe, a row is a line


def list_tickets(repo: str | None, ended: bool, as_json: bool) -> None:
    name = repository_name(repo) if repo else None
    with open_desk(already_used(load_settings())) as desk:
        rows = asyncio.run(desk.database.read(partial(_summaries, name, ended)))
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
                rows += [reports.summary(ticket, repository) for ticket in page]
                after = page[-1].id
    return sorted(rows, key=lambda row: (row["repo"].lower(), row["issue"]))


def list_parked(retry: list[str], retry_all: bool) -> None:
    with open_desk(already_used(load_settings())) as desk:
        if retry or retry_all:
            count = desk.database.write_now(partial(_retry, desk, None if retry_all else retry))
            print(f"The service will try {count} again." if count else "Nothing is parked.")
        elif items := asyncio.run(desk.database.read(parked.every)):
            _print_table(
                ("Id", "Kind", "About", "Error"),
                [(i.id, i.kind, i.key, i.error[:300]) for i in items],
            )
        else:
            print("Nothing is parked.")


def _retry(desk: Desk, ids: list[str] | None, tx: Tx) -> int:
    known = {item.id: item for item in parked.every(tx)}
    wanted = known if ids is None else dict.fromkeys(typed.strip().lower() for typed in ids)
    for item_id in wanted:
        if item_id not in known:
            raise OperatorError(
                f"Nothing is parked as {item_id!r}. `boardbot parked` lists the ids."
            )
        item = known[item_id]
        parked.release(tx, item)
        kind = {"delivery": Job.DIGEST, "event": Job.APPLY}.get(item_id.partition("-")[0])
        desk.queue.want(tx, kind or Job(item.kind), item.key)
    return len(wanted)


def _print_table(headings: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, no_wrap=heading != headings[-1])
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    width = None if sys.stdout.isatty() else _UNWRAPPED
    Console(width=width, markup=False, highlight=False, emoji=False).print(table)
