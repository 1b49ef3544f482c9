"""Letting a ticket under an intake rule in, once it has settled."""

from functools import partial

from boardbot.github import Later
from boardbot.jobs.kinds import Job
from boardbot.store import inbox, records, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.scene import Scene
from boardbot.sync.watch import read_issue
from boardbot.tickets import intake
from boardbot.tickets.base import Stage
from boardbot.tickets.events import Admitted
from boardbot.tickets.intake import Ledger
from boardbot.tickets.model import Ticket, ticket_id


async def admit_when_due(scene: Scene, ticket: Ticket) -> None:
    context, due_at = scene.context, ticket.arrival.due_at if ticket.arrival else None
    if due_at is None:
        return
    if due_at > scene.now:
        scene.come_back_in(due_at - scene.now)
        return
    await context.require_caught_up()
    issue = await read_issue(context, scene.repository, ticket)
    if issue and issue.state != "open":
        await context.desk.want(Job.RECONCILE, scene.repository.id)  # to hear who closed it
    elif issue:
        await context.desk.database.write(partial(_admit_if_heard_out, scene))


def _admit_if_heard_out(scene: Scene, tx: Tx) -> None:
    """An unread close, of this ticket or of the one that it seems to repeat, must count first."""
    ticket = tickets.get(tx, scene.key)
    if ticket and ticket.arrival and ticket.arrival.due_at and ticket.arrival.due_at <= scene.now:
        ledger = ledger_of(tx, scene.repository, ticket.arrival.rule)
        held_by = holder(tx, scene.repository, ledger, ticket.arrival.key) or ticket
        if inbox.next_for(tx, ticket.id) or inbox.next_for(tx, held_by.id):
            raise Later(1, "events are waiting")
        admit(scene.context, tx, scene.repository, ticket)


def admit(context: Context, tx: Tx, repository: Repository, ticket: Ticket) -> None:
    """In one transaction with the rule's ledger, so that tickets cannot overtake each other."""
    assert ticket.arrival
    name, key, now = ticket.arrival.rule, ticket.arrival.key, context.desk.clock()
    rule, ledger = intake.rule_named(name, repository.policy), ledger_of(tx, repository, name)
    held_by = holder(tx, repository, ledger, key)
    event = Admitted(
        at=now,
        duplicate_of=held_by.issue.number if held_by and held_by.id != ticket.id else None,
        full_until=ledger.full_until(rule, now) if rule else None,
    )
    admitted = context.desk.apply_in(tx, ticket.id, event).ticket
    if event.duplicate_of is None:
        ledger.hold(key, ticket.issue.number)
        if admitted.stage is not Stage.PARKED or (rule and rule.source != "issue"):
            ledger.count(now)
        records.save(tx, f"intake:{repository.id}:{name}", ledger)


def ledger_of(tx: Tx, repository: Repository, rule: str) -> Ledger:
    return records.load(tx, f"intake:{repository.id}:{rule}", Ledger)


def holder(tx: Tx, repository: Repository, ledger: Ledger, key: str) -> Ticket | None:
    """The open ticket with this key."""
    number = ledger.holders.get(key)
    ticket = tickets.get(tx, ticket_id(repository.id, number)) if number else None
    return ticket if ticket and not ticket.stage.ended else None
