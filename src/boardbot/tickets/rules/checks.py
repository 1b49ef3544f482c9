"""What the results of CI lead to: a repair, a person, or a sign-off that carries over."""

from datetime import timedelta

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.checkpoints import Cause, Reason
from boardbot.tickets.model.code import AwaitedChecks, Checks
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Work
from boardbot.tickets.rollup import rollup, unfinished
from boardbot.tickets.rules import signoff, stages

CHECKS_START_WITHIN = timedelta(minutes=15)


def checks_reported(draft: Draft, event: e.ChecksReported) -> None:
    ticket, code = draft.ticket, draft.ticket.code
    if code.work is None or code.work.commit != event.checks.commit:
        return
    failed_before = rollup(ticket, draft.policy).names("failed")
    if code.merge and code.checks != event.checks:
        code.merge.look_again_at = None
    code.checks = event.checks
    checks = rollup(ticket, draft.policy)
    fault = f"{Cause.CHECKS}:{checks.commit}"
    _update_excused(ticket, checks, is_repair=fault not in code.repaired)
    _end_wait_if_passed(draft)
    if not view.is_unmerged(ticket):
        return
    failed = [check for check in checks.results if check.state == "failed"]
    fresh = [check for check in failed if check.name not in failed_before]
    # Whoever signed off over a failure knew of it.
    was_signed_off = ticket.review.sign_off or view.could_not_merge(ticket)
    is_owed = not was_signed_off and fault not in code.repaired
    to_repair = [c for c in (failed if is_owed else fresh) if c.name not in code.excused]
    if to_repair and view.may_repair(ticket):
        if was_signed_off:
            draft.log(TimelineKind.TAKEN_BACK, Reason.CHECKS_FAILED)
        code.repaired, code.sent_back = [fault], tuple(failed)
        names = ", ".join(check.name for check in failed if check.name not in code.excused)
        stages.send_back(draft, Cause.CHECKS, f"Failed: {names}\n\n{event.log}".strip())
    elif fresh and ticket.review.sign_off and not code.merge:  # a merge says why it fails
        stages.ask_for_review(draft, reason=Reason.CHECKS_FAILED)


def _update_excused(ticket: Ticket, checks: Checks, *, is_repair: bool) -> None:
    """A second repair is pointless if a check has no log, and says what it said before."""
    code, passed = ticket.code, checks.names("passed")
    said = {(check.name, check.description) for check in code.sent_back if check.description}
    same = [c.name for c in checks.results if is_repair and (c.name, c.description) in said]
    code.excused = tuple(n for n in dict.fromkeys([*code.excused, *same]) if n not in passed)
    code.sent_back = tuple(check for check in code.sent_back if check.name not in passed)


def excuse_unrepaired(ticket: Ticket) -> None:
    """The agent changed nothing for the failures that it was sent, so they are for a person."""
    code = ticket.code
    if code.work and f"{Cause.CHECKS}:{code.work.commit}" in code.repaired:
        code.excused = tuple(dict.fromkeys([*code.excused, *(c.name for c in code.sent_back)]))
        code.repaired = []  # a check that failed during the run is still owed its repair


def await_on(draft: Draft, update: Work) -> None:
    """Expect of an update the checks that the ticket's commit has: they take a while to appear."""
    ticket = draft.ticket
    names = [check.name for check in rollup(ticket, draft.policy).results]
    names += ticket.awaited_checks.names if ticket.awaited_checks else ()
    ticket.code.awaited_checks = None
    if names:
        ticket.code.awaited_checks = AwaitedChecks(
            commit=update.commit,
            names=tuple(dict.fromkeys(names)),
            since=draft.at,
            until=draft.at + CHECKS_START_WITHIN,
        )


def tick(draft: Draft) -> None:
    """Stop expecting checks that have not started. If none has, the sign-off does not carry."""
    ticket, awaited = draft.ticket, draft.ticket.awaited_checks
    if awaited is None or awaited.until is None or awaited.until > draft.at:
        return
    if rollup(ticket, draft.policy).results:
        ticket.code.awaited_checks = awaited.model_copy(update={"names": (), "until": None})
        _end_wait_if_passed(draft)
    else:
        ticket.code.awaited_checks = None
        if ticket.review.sign_off and view.is_finished(ticket):
            stages.ask_for_review(draft, reason=Reason.CHECKS_MISSING)


def _end_wait_if_passed(draft: Draft) -> None:
    ticket, checks = draft.ticket, rollup(draft.ticket, draft.policy)
    have_passed = all(check.state == "passed" for check in checks.results)
    if ticket.awaited_checks and have_passed and not unfinished(ticket, draft.policy):
        ticket.code.awaited_checks = None
        signoff.finish_if_due(draft)
