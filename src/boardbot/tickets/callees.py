"""Whom to tell that a checkpoint waits, in order of preference."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from boardbot.tickets.access import Actor, is_approver, may_approve, may_move
from boardbot.tickets.model.checkpoints import Checkpoint, Opinion, Purpose, Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.policy import MAX_REVIEWERS, Policy

_MAX_PEOPLE = 5  # of those who are not named in the config; each costs a read
_ACTS = (TimelineKind.OPENED, TimelineKind.ARRIVED, TimelineKind.MOVED, TimelineKind.DECIDED)


@dataclass(frozen=True)
class Callee:
    name: str  # a login, or `ORG/TEAM`
    vouched: bool = False  # the config or their own act shows that they are no outsider
    must_approve: bool = False  # they are passed over unless they may answer
    may_review: bool = True  # else they are only mentioned

    def fits(self, actor: Actor, ticket: Ticket, policy: Policy) -> bool:
        """Whether to call this person, given their access."""
        if self.must_approve:
            return may_approve(actor, ticket, policy)
        return may_move(actor) or is_approver(actor, policy)


def wants_review(ticket: Ticket, checkpoint: Checkpoint) -> bool:
    """Whether people are called by a request for review, and not by a mention."""
    return bool(checkpoint.purpose is Purpose.REVIEW and checkpoint.work and ticket.open_pull)


def may_have_been_reviewed(ticket: Ticket) -> bool:
    earlier = ticket.review.checkpoints[:-1]
    is_old = ticket.code.pull_ticket or ticket.archived.checkpoints or ticket.review.opinions
    return bool(is_old or any(each.work and not each.held for each in earlier))


def latest_looks(ticket: Ticket, reviews: Iterable[tuple[str, Opinion]]) -> dict[str, str]:
    """The commit that each person last reviewed or answered for, newest first."""
    looks = sorted([*reviews, *ticket.review.opinions.items()], key=lambda look: look[1].at)
    found: dict[str, str] = {}
    for login, look in reversed(looks):
        if look.commit:
            found.setdefault(login, look.commit)
    return found


def groups(ticket: Ticket, policy: Policy, reviewed: Sequence[str] = ()) -> Iterator[list[Callee]]:
    """Groups to try in turn, until someone in one of them is reached."""
    checkpoint = ticket.checkpoint
    assert checkpoint
    started_by = ticket.review.started_by
    acted = [each.by for each in reversed(ticket.timeline) if each.what in _ACTS and each.by]
    others = list(dict.fromkeys(filter(_is_person, [*acted, ticket.issue.author])))[:_MAX_PEOPLE]
    # With teams for approvers, only GitHub knows whether the starter is one.
    starter = Callee(started_by, vouched=not policy.approvers, must_approve=True)
    named = [Callee(name, vouched=True) for name in policy.reviewers]
    again = [Callee(login, vouched=True) for login in _objectors(ticket, checkpoint)]
    again += [Callee(login, vouched=login in ticket.review.opinions) for login in reviewed]
    passed = {login.casefold() for login in checkpoint.approved_by}
    if policy.exclude_requester:
        passed.add(ticket.issue.author.casefold())

    def fresh(callees: Iterable[Callee]) -> list[Callee]:
        found = []
        for callee in callees:
            if _is_person(callee.name) and callee.name.casefold() not in passed:
                passed.add(callee.name.casefold())
                found.append(callee)
        return found

    yield fresh([*(named or [starter]), *again[:MAX_REVIEWERS]])
    yield fresh([starter])
    yield fresh(Callee(name, vouched=True) for name in policy.approvers[:MAX_REVIEWERS])
    for login in others:
        yield fresh([Callee(login, must_approve=True)])
    # Someone who may not answer can still find someone who may.
    for login in dict.fromkeys(filter(_is_person, [started_by, *others])):
        yield [Callee(login, may_review=False)]


def _objectors(ticket: Ticket, checkpoint: Checkpoint) -> list[str]:
    """Those who asked for changes to what this checkpoint shows again."""
    return [
        each.outcome.by
        for each in ticket.review.checkpoints
        if each.purpose is checkpoint.purpose
        and each.purpose in (Purpose.REVIEW, Purpose.INTERIM, Purpose.PLAN)
        and each.outcome
        and each.outcome.verdict is Verdict.CHANGES_REQUESTED
    ]


def _is_person(name: str) -> bool:
    return bool(name) and not name.endswith("[bot]")
