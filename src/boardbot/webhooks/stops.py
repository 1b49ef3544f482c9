"""Picks out a `/stop` for a running agent, which is read ahead of a backlog of deliveries.

The rules refuse a decision that is older than the last one, so what it overtakes cannot undo it.
"""

from boardbot.store import tickets
from boardbot.store.database import Tx
from boardbot.tickets.model.ticket import make_ticket_id
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules.commands import STOP, spec_of
from boardbot.webhooks.parsing import ParsedDelivery
from boardbot.webhooks.payloads import CommentPayload


def may_be_stop(event: str, comment: str | None) -> bool:
    """Rule most deliveries out, without the cost of parsing their Markdown."""
    return event == "issue_comment" and STOP.name in (comment or "").lower()


def stops_a_run(tx: Tx, parsed: ParsedDelivery) -> bool:
    payload, comment = parsed.payload, parsed.texts.comment
    if not (isinstance(payload, CommentPayload) and payload.repository and comment):
        return False
    if [spec_of(command) for command in comment.plain.commands] != [STOP]:
        return False
    where = payload.repository.id, payload.issue.number
    ticket = tickets.get(tx, tickets.with_pull(tx, *where) or make_ticket_id(*where))
    return ticket is not None and ticket.stage is Stage.RUNNING
