"""A ticket's transcript on the pages: its latest entries, or all of it as text."""

from collections.abc import AsyncIterator
from functools import partial

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from boardbot.store import transcripts
from boardbot.store.database import Tx
from boardbot.store.transcripts import Line
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import PRIVATE, Problem

MAX_ENTRIES = 200
MAX_CHARACTERS = 200_000


def latest(tx: Tx, ticket_id: str, after: int = 0) -> tuple[list[Line], bool]:
    return transcripts.latest(tx, ticket_id, after, MAX_ENTRIES, MAX_CHARACTERS)


async def whole(context: PageContext, request: Request, session: Session) -> Response:
    viewer = await context.ticket_request(request, session)
    if not viewer.writes:
        raise Problem(403, "Transcripts need write access")

    async def text() -> AsyncIterator[str]:
        read = partial(transcripts.after, ticket_id=viewer.ticket.id, limit=MAX_ENTRIES)
        seq, run = 0, None
        while lines := await context.tickets.database.read(partial(read, seq=seq)):
            for line in lines:
                heading = f"\n=== {line.turn} ===\n" if line.run != run else ""
                seq, run = line.seq, line.run
                yield context.service.redactor.redact(f"{heading}[{line.kind}] {line.text}")

    return StreamingResponse(text(), headers=PRIVATE, media_type="text/plain")
