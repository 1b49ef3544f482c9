"""Letting a ticket under an intake rule in, once it has settled."""

from functools import partial

from boardbot.github import RetryLater
from boardbot.jobs.job_types import Job
from boardbot.store import inbox, kv, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.issues import read_issue
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import intake_rules
from boardbot.tickets.events import Admitted
from boardbot.tickets.intake_rules import RuleHistory
from boardbot.tickets.model.ticket import Ticket, make_ticket_id
from boardbot.tickets.model.values import Stage


async def admit_when_due(sync: TicketSync, ticket: Ticket) -> None:
    context, due_at = sync.context, ticket.intake.due_at if ticket.intake else None
    if due_at is None:
        return
    if due_at > sync.now:
        sync.come_back_in(due_at - sync.now)
        return
    await context.require_caught_up()
    issue = await read_issue(context, sync.repository, ticket)
    if issue and issue.state != "open":
        await context.tickets.request(Job.RECONCILE, sync.repository.id)  # to hear who closed it
    elif issue:
        await context.database.write(partial(_admit_if_heard_out, sync))


def _admit_if_heard_out(sync: TicketSync, tx: Tx) -> None:
    """An unread close, of this ticket or of the one that it seems to repeat, must count first."""
    ticket = tickets.get(tx, sync.key)
    if ticket and ticket.intake and ticket.intake.due_at and ticket.intake.due_at <= sync.now:
        ledger = ledger_of(tx, sync.repository, ticket.intake.rule)
        held_by = holder(tx, sync.repository, ledger, ticket.intake.key) or ticket
        if inbox.next_for(tx, ticket.id) or inbox.next_for(tx, held_by.id):
            raise RetryLater(1, "events are waiting")
        admit(sync.context, tx, sync.repository, ticket)


def admit(context: Context, tx: Tx, repository: Repository, ticket: Ticket) -> None:
    """In one transaction with the rule's ledger, so that tickets cannot overtake each other."""
    assert ticket.intake
    name, key, now = ticket.intake.rule, ticket.intake.key, context.clock()
    rule, ledger = intake_rules.rule_named(name, repository.policy), ledger_of(tx, repository, name)
    held_by = holder(tx, repository, ledger, key)
    event = Admitted(
        at=now,
        duplicate_of=held_by.issue.number if held_by and held_by.id != ticket.id else None,
        full_until=ledger.full_until(rule, now) if rule else None,
    )
    admitted = context.tickets.apply_in(tx, ticket.id, event).ticket
    if event.duplicate_of is None:
        ledger.hold(key, ticket.issue.number)
        if admitted.stage is not Stage.PARKED or (rule and rule.source != "issue"):
            ledger.count(now)
        kv.save(tx, f"intake:{repository.id}:{name}", ledger)


def ledger_of(tx: Tx, repository: Repository, rule: str) -> RuleHistory:
    return kv.load(tx, f"intake:{repository.id}:{rule}", RuleHistory)


def holder(tx: Tx, repository: Repository, ledger: RuleHistory, key: str) -> Ticket | None:
    """The open ticket with this key."""
    number = ledger.holders.get(key)
    ticket = tickets.get(tx, make_ticket_id(repository.id, number)) if number else None
    return ticket if ticket and not ticket.stage.ended else None
