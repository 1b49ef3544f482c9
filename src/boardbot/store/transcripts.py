"""What agents said and did, line by line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import transcripts
from boardbot.tickets.terminal_codes import readable, split_unfinished


@dataclass(frozen=True)
class Line:
    seq: int
    run: int
    at: datetime
    kind: str
    text: str

    @property
    def turn(self) -> str:
        """The name of its run, or of the question whose fencing number it has."""
        return f"Question {-self.run}" if self.run < 0 else f"Run {self.run}"


def add(tx: Tx, ticket_id: str, run: int, at: datetime, lines: Sequence[tuple[str, str]]) -> None:
    rows = [
        # PostgreSQL stores no NUL in text.
        {"ticket_id": ticket_id, "run": run, "at": at, "kind": kind, "text": text.replace("\0", "")}
        for kind, text in lines
    ]
    if rows:
        tx.execute(transcripts.insert(), rows)


def after(tx: Tx, ticket_id: str, seq: int = 0, limit: int = 500) -> list[Line]:
    c = transcripts.c
    query = sa.select(c.seq, c.run, c.at, c.kind, c.text).order_by(c.seq).limit(limit)
    rows = tx.execute(query.where(c.ticket_id == ticket_id, c.seq > seq))
    return _readable([Line(*row) for row in rows])


def latest(
    tx: Tx, ticket_id: str, seq: int, limit: int, characters: int
) -> tuple[list[Line], bool]:
    """The last lines after `seq` that fit both limits, and whether any text was left out."""
    c = transcripts.c
    query = sa.select(c.seq, c.run, c.at, c.kind, c.text).order_by(c.seq.desc()).limit(limit + 1)
    lines: list[Line] = []
    with tx.execute(query.where(c.ticket_id == ticket_id, c.seq > seq)) as rows:
        for row in rows:
            if characters <= 0 or len(lines) == limit:
                return _readable(lines[::-1]), True
            lines.append(Line(row.seq, row.run, row.at, row.kind, row.text[-characters:]))
            characters -= len(row.text)
    return _readable(lines[::-1]), characters < 0


def _readable(lines: list[Line]) -> list[Line]:
    """Release 0.1.0 stored a terminal's control sequences with the text."""
    unfinished: dict[str, str] = {}
    cleaned = []
    for line in lines:
        text = unfinished.pop(line.kind, "") + line.text
        if not text.endswith("\n"):
            text, unfinished[line.kind] = split_unfinished(text)
        cleaned.append(replace(line, text=readable(text)))
    return cleaned
