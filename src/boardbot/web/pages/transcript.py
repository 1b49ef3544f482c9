"""A transcript for a page: its end at first, then whatever is added."""

from collections.abc import AsyncIterator
from functools import partial

import sqlalchemy as sa
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from boardbot.store import tables, transcripts
from boardbot.store.database import Tx
from boardbot.store.transcripts import Line
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import PRIVATE, Problem

MAX_ENTRIES = 200
MAX_CHARACTERS = 200_000


def latest(tx: Tx, ticket_id: str, after: int = 0) -> tuple[list[Line], bool]:
    """The last entries after that one, and whether any text before them is left out."""
    c = tables.transcripts.c
    query = sa.select(c.seq, c.run, c.at, c.kind, c.text).order_by(c.seq.desc())
    query = query.where(c.ticket_id == ticket_id, c.seq > after).limit(MAX_ENTRIES + 1)
    lines: list[Line] = []
    room = MAX_CHARACTERS
    with tx.execute(query) as rows:
        for row in rows:
            if room <= 0 or len(lines) == MAX_ENTRIES:
                return lines[::-1], True
            lines.append(Line(row.seq, row.run, row.at, row.kind, row.text[-room:]))
            room -= len(row.text)
    return lines[::-1], room < 0


async def whole(portal: PageContext, request: Request, session: Session) -> Response:
    visit = await portal.visit(request, session)
    if not visit.writes:
        raise Problem(403, "Transcripts need write access")

    async def text() -> AsyncIterator[str]:
        read = partial(transcripts.after, ticket_id=visit.ticket.id, limit=MAX_ENTRIES)
        seq, run = 0, None
        while lines := await portal.tickets.database.read(partial(read, seq=seq)):
            for line in lines:
                heading = f"\n=== Run {line.run} ===\n" if line.run != run else ""
                seq, run = line.seq, line.run
                yield portal.service.redactor.redact(f"{heading}[{line.kind}] {line.text}")

    return StreamingResponse(text(), headers=PRIVATE, media_type="text/plain")
