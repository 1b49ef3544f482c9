"""Fetching what `/include` names."""

from boardbot.sync.context import Context
from boardbot.sync.read.excerpts import ExcerptReader
from boardbot.tickets import events as e
from boardbot.tickets.model.context import Excerpt
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules.commands import Fact, spec_of
from boardbot.tickets.rules.context import MAX_INCLUDED_AT_ONCE


async def with_included(context: Context, ticket: Ticket, event: e.Commanded) -> e.Commanded:
    """Add the texts that the event's commands name, as they stood when it was typed."""
    reader = await ExcerptReader.of(context, ticket)
    where = reader.work if event.source.pull else reader.home
    text = "\n".join(c.text for c in event.commands if Fact.INCLUDED in spec_of(c).facts)
    named = reader.typed(text, where)
    included: list[Excerpt] = []
    for reference in named if len(named) <= MAX_INCLUDED_AT_ONCE else ():
        found = await reader.find(reference, is_linked=True)
        if not found or not (excerpt := await reader.excerpt(reference, *found, event.at)):
            return event.model_copy(update={"unincluded": str(reference)})
        included.append(excerpt)
    return event.model_copy(update={"included": tuple(included)})
