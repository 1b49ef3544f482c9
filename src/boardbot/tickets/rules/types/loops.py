"""Loops. One stays In Progress between ticks, so that no label comes and goes on its thread."""

from boardbot.tickets import events as e
from boardbot.tickets import schedule, view
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import CreateIssue
from boardbot.tickets.model.agent import Budget, NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.ticket_types import Changes, Loop, TickResult
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.rules import push, stages

MAX_RESULTS = 10
MAX_OPEN_CHANGES = 3
_MAX_LATEST, _MAX_EARLIER = 20_000, 1000
_MAX_STANDING_NOTES = 10
_STANDING = (NoteKind.COMMENT, NoteKind.INPUT, NoteKind.FEEDBACK)


def arm(draft: Draft, loop: Loop) -> None:
    stages.enter(draft, Stage.RUNNING)
    if loop.next_at is None:
        _plan_next(draft, loop)


def tick_if_due(draft: Draft) -> None:
    loop, due = draft.ticket.loop, view.next_tick(draft.ticket)
    if loop is None or due is None or due > draft.at:
        return
    if len(loop.open_changes) < MAX_OPEN_CHANGES:
        begin_tick(draft, loop)
        return
    _plan_next(draft, loop)
    if not loop.results or loop.results[-1].outcome != "skipped":
        _add_result(loop, TickResult(at=draft.at, outcome="skipped"))


def begin_tick(draft: Draft, loop: Loop) -> None:
    """Start a tick with a fresh budget and session, keeping only people's latest notes."""
    ticket, used = draft.ticket, draft.ticket.budget
    _plan_next(draft, loop)
    loop.step, loop.ticks = 0, loop.ticks + 1
    ticket.budget = Budget(earlier_spend=used.total_spend)
    ticket.agent.notes = [n for n in ticket.agent.notes if n.kind in _STANDING][
        -_MAX_STANDING_NOTES:
    ]
    ticket.archived = ticket.archived.model_copy(update={"notes": 0, "feedback": 0})
    ticket.agent.notes_heard, ticket.agent.session, ticket.queue.ready_at = 0, None, draft.at


def step_finished(draft: Draft, loop: Loop, summary: str, event: e.RunEnded) -> None:
    ticket = draft.ticket
    stages.enter(draft, Stage.RUNNING)
    loop.last_result, loop.step = summary[:_MAX_LATEST], (loop.step or 0) + 1
    ticket.agent.session = None
    ticket.agent.notes = [note for note in ticket.agent.notes if note.kind is not NoteKind.AGENT]
    ticket.agent.notes_heard = len(ticket.agent.notes)
    if loop.step < len(ticket.definition.steps):
        return
    loop.step = None
    result = TickResult(at=draft.at, text=loop.last_result)
    if event.work:
        loop.deliveries += 1
        result = result.model_copy(update={"outcome": "changed", "key": f"C{loop.deliveries}"})
        # The next tick starts from the base again, on a branch that holds none of this.
        ticket.code.branch = f"{view.branch_name(ticket)}-{loop.deliveries + 1}"
        changes = Changes(
            summary=summary,
            work=event.work,
            verified=ticket.code.verified,
            unpushed=event.unpushed,
            diff=event.diff,
        )
        request = (ticket.request or ticket.text).model_copy(update={"body": summary})
        draft.emit(CreateIssue(key=result.key, request=request, as_subtask=False, changes=changes))
    _add_result(loop, result)


def carry_changes(draft: Draft, event: e.Opened, changes: Changes) -> None:
    """Push a tick's commits on a new ticket, for review. Starting the loop authorised this."""
    ticket = draft.ticket
    ticket.family.from_loop, ticket.request, ticket.code.summary = (
        event.from_loop,
        event.text,
        changes.summary,
    )
    ticket.fields = event.fields.model_copy(update={"type": None, "mode": Mode.AUTO})
    ticket.code.branch = view.branch_name(ticket)
    ticket.code.verified, ticket.review.started_by = changes.verified, event.started_by
    review = Checkpoint(purpose=Purpose.REVIEW, text=changes.summary)
    push.push(draft, review, changes.work, changes.unpushed, changes.diff)


def change_moved(draft: Draft, event: e.ChangeMoved) -> None:
    if loop := draft.ticket.loop:
        others = {*loop.open_changes} - {event.number}
        loop.open_changes = sorted(others if event.ended else {*others, event.number})
        loop.results = [
            r.model_copy(update={"number": event.number}) if r.key == event.key != "" else r
            for r in loop.results
        ]


def _plan_next(draft: Draft, loop: Loop) -> None:
    """Schedule the next tick from now, so that missed ticks collapse into one."""
    definition = draft.ticket.definition
    loop.next_at = schedule.next_tick(definition.schedule, definition.zone, draft.at)


def _add_result(loop: Loop, result: TickResult) -> None:
    earlier = [r.model_copy(update={"text": r.text[:_MAX_EARLIER]}) for r in loop.results]
    loop.results = [*earlier, result][-MAX_RESULTS:]
