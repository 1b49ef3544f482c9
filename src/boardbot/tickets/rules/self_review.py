"""Self-review: a read-only run that judges pushed work before its sign-off is offered.

The sign-off is held back for that run, and for one more in which the agent hears the findings.
Whatever keeps either from happening, the sign-off is offered.
"""

import re

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.self_review import SelfReview
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import budget, stages

MAX_FINDINGS = 20_000
MAX_STARTS = 3
_NO_FINDINGS = re.compile(r"[\W_]*no[ _]findings[\W_]*", re.IGNORECASE)
_REASONS = {
    Cause.RUNS: "The ticket has reached its cap on runs.",
    Cause.TICKET_SPEND: "The ticket has reached its cap on spend.",
    Cause.DAILY_SPEND: "The day’s cap on spend is reached.",
    Cause.USAGE_LIMIT: "The reviewing agent is at its provider’s usage limit.",
}


def offer(draft: Draft, checkpoint: Checkpoint) -> None:
    """Offer the checkpoint that follows a push, or hold it back for a self-review."""
    review = draft.ticket.review
    if _is_due(draft, checkpoint):
        stages.enter(draft, Stage.RUNNING)
        review.held_sign_off = checkpoint
        return
    if review.findings_sent and review.self_review:  # the agent may have let them stand
        review.self_review = review.self_review.model_copy(update={"after_rework": True})
    stages.offer(draft, checkpoint)


def _is_due(draft: Draft, checkpoint: Checkpoint) -> bool:
    ticket, work, last = draft.ticket, checkpoint.work, draft.ticket.review.self_review
    if not (draft.policy.self_review and checkpoint.purpose is Purpose.REVIEW and work):
        return False
    is_judged = last and work.covers(last.commit) and not last.failure
    is_own_work = view.may_repair(ticket) and ticket.agent.fences > 0
    is_final = not stages.has_unheard_objection(ticket)
    return is_own_work and is_final and not (is_judged or checkpoint.only_resolution)


def give_up(draft: Draft, cause: Cause) -> None:
    """Offer the held sign-off now, because a limit leaves no room for the next run."""
    if view.awaits_self_review(draft.ticket):
        _conclude(draft, failure=_REASONS[cause])
    else:
        stages.offer(draft, _held(draft))


def began(draft: Draft, event: e.RunBegan) -> None:
    agent = draft.ticket.agent
    assert agent.run
    agent.run.starts += 1
    if agent.run.starts > MAX_STARTS:
        _conclude(draft, failure=f"The service stopped {MAX_STARTS} times during the review.")


def spent(draft: Draft, event: e.Spent) -> None:
    draft.ticket.budget.spend += event.spend
    if cause := budget.over_spend(draft, event.spent_today):
        give_up(draft, cause)


def ended(draft: Draft, event: e.RunEnded) -> None:
    draft.ticket.budget.spend += event.spend
    words = event.summary.strip()
    if event.paused_until:
        give_up(draft, Cause.USAGE_LIMIT)
    elif event.failure or not words:
        _conclude(draft, failure=event.detail or "The reviewing agent said nothing.")
    elif _NO_FINDINGS.fullmatch(words.splitlines()[-1]):
        _conclude(draft)
    else:
        _conclude(draft, findings=words[:MAX_FINDINGS])


def _conclude(draft: Draft, *, findings: str = "", failure: str = "") -> None:
    review, held = draft.ticket.review, _held(draft)
    assert held.work
    review.self_review = SelfReview(
        commit=held.work.commit,
        findings=findings,
        failure=failure,
        after_rework=review.findings_sent,
    )
    if not findings or review.findings_sent:
        stages.offer(draft, held)
        return
    draft.tell_agent(NoteKind.FINDINGS, findings)
    draft.log(TimelineKind.FINDINGS_SENT)
    stages.enter(draft, Stage.RUNNING)
    review.held_sign_off, review.reworks_findings, review.findings_sent = held, True, True


def _held(draft: Draft) -> Checkpoint:
    """The held sign-off, with any update from the base that its branch has had since."""
    held = draft.ticket.review.held_sign_off
    assert held
    return held.model_copy(update={"work": draft.ticket.code.work})
