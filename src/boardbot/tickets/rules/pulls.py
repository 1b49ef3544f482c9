"""Events of a ticket's pull request: the push, its checks, conflicts and the merge."""

from datetime import timedelta

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Outcome, Purpose, Verdict
from boardbot.tickets.model.code import Merge, Pull
from boardbot.tickets.model.notices import TimelineKind
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import signoff, stages

MAX_OTHER_PULLS = 50
MERGE_POLL_MIN = timedelta(seconds=3)
MERGE_POLL_MAX = timedelta(minutes=5)


def become_pull(draft: Draft, read: e.PullRead) -> None:
    ticket = draft.ticket
    ticket.code.pull_ticket, ticket.code.pull, ticket.code.work = read.own, read.pull, read.work
    ticket.code.branch = None if read.own.read_only else read.own.head
    ticket.fields = ticket.fields.model_copy(update={"base": read.own.base})


def pull_read(draft: Draft, event: e.PullRead) -> None:
    """Update a pull request ticket's diff and commit, unless a run or a merge is using them."""
    ticket = draft.ticket
    if ticket.code.pull_ticket and not ticket.agent_running and not ticket.code.merge:
        ticket.code.pull_ticket = ticket.code.pull_ticket.model_copy(
            update={"diff": event.own.diff}
        )
        ticket.code.work = event.work


def published(draft: Draft, event: e.Published) -> None:
    """Record a push and its pull request, even if the ticket was stopped meanwhile."""
    ticket = draft.ticket
    if ticket.code.work is None or ticket.code.work.commit != event.work.commit:
        draft.log(TimelineKind.PUSHED, event.work.commit)
    if not ticket.merged:
        ticket.code.work = event.work
        # A pull request that is already known may have been closed since the push began.
        if ticket.code.pull is None or _name(ticket.code.pull) != _name(event.pull):
            draft.log(TimelineKind.PULL_OPENED, event.pull.url)
            others = [pull for pull in ticket.code.other_pulls if _name(pull) != _name(event.pull)]
            ticket.code.other_pulls = others + ([ticket.code.pull] if ticket.code.pull else [])
            ticket.code.pull = event.pull
    if ticket.code.pending_push and ticket.code.pending_push.work.commit == event.commit:
        stages.ask(draft, ticket.code.pending_push.then.model_copy(update={"work": event.work}))


def publish_failed(draft: Draft, event: e.PublishFailed) -> None:
    pending = draft.ticket.code.pending_push
    if pending is None or pending.work.commit != event.commit:
        return
    if event.cause is Cause.CONFLICT:
        stages.send_back(draft, event.cause, event.detail)
        return
    # Approving this tries the push again, with no new run.
    blocked = Checkpoint(
        purpose=Purpose.BLOCKED,
        label="blocked",
        cause=event.cause,
        text=event.detail,
        work=pending.work,
        held=pending.then,
    )
    stages.ask(draft, blocked)


def pull_changed(draft: Draft, event: e.PullChanged) -> None:
    ticket, pull = draft.ticket, event.pull
    known = next(
        (p for p in (ticket.code.pull, *ticket.code.other_pulls) if p and _name(p) == _name(pull)),
        None,
    )
    # A merge is final, so it counts however late it arrives.
    is_newer = draft.accept_if_newer(_name(pull)) or pull.state == "merged"
    if not is_newer or (known and known.state in (pull.state, "merged")):
        return
    if known is None or known is not ticket.code.pull:
        _list_other(draft, pull)
        return
    ticket.code.pull, draft.by = pull, event.by
    if pull.state == "closed":
        draft.log(TimelineKind.PULL_CLOSED)
    if ticket.review.rejection or (pull.state != "merged" and draft.is_late()):
        return
    if pull.state == "merged":
        _merged(draft)
    elif pull.state == "closed" and ticket.stage is not Stage.DROPPED:
        stages.drop(draft)
    elif pull.state == "open" and ticket.stage is Stage.DROPPED:
        stages.reopen(draft)
    draft.mark_decided()


def _name(pull: Pull) -> str:
    """A pull request's key. Unlike its URL, it survives a rename of the repository."""
    return f"pull:{pull.repository_id}-{pull.number}"


def _list_other(draft: Draft, pull: Pull) -> None:
    ticket = draft.ticket
    others = [other for other in ticket.code.other_pulls if _name(other) != _name(pull)]
    ticket.code.other_pulls = sorted([*others, pull], key=lambda other: other.number)
    while len(ticket.code.other_pulls) > MAX_OTHER_PULLS:
        ticket.github.known_at.pop(_name(ticket.code.other_pulls.pop(0)), None)


def _merged(draft: Draft) -> None:
    ticket = draft.ticket
    if ticket.checkpoint and ticket.checkpoint.purpose is Purpose.REVIEW:
        ticket.checkpoint.outcome = Outcome(verdict=Verdict.APPROVED, by=draft.by, at=draft.at)
    if ticket.stage is not Stage.DONE:
        signoff.finish(draft)
    ticket.code.merge = None
    draft.log(TimelineKind.MERGED)


def checks_reported(draft: Draft, event: e.ChecksReported) -> None:
    ticket = draft.ticket
    if ticket.code.work is None or ticket.code.work.commit != event.checks.commit:
        return
    if ticket.code.merge and ticket.code.checks != event.checks:
        ticket.code.merge.look_again_at = None
    ticket.code.checks = event.checks
    if failed := event.checks.names("failed"):
        _repair(draft, Cause.CHECKS, f"Failed: {', '.join(failed)}\n\n{event.log}".strip())


def conflict_found(draft: Draft, event: e.ConflictFound) -> None:
    if draft.ticket.code.work and draft.ticket.code.work.commit == event.commit:
        _repair(draft, Cause.CONFLICT, "The branch conflicts with its base.")


def _repair(draft: Draft, cause: Cause, detail: str) -> None:
    """Send a commit's fault back once, if that commit is up for review or about to merge."""
    ticket = draft.ticket
    assert ticket.code.work
    fault = f"{cause}:{ticket.code.work.commit}"
    in_play = ticket.stage is Stage.REVIEW or ticket.code.merge
    if ticket.code.pull_ticket and (ticket.code.pull_ticket.read_only or not ticket.agent.fences):
        return  # nobody has handed this branch to an agent
    if in_play and ticket.open_pull and ticket.request and fault not in ticket.code.repaired:
        same_commit = [f for f in ticket.code.repaired if f.endswith(ticket.code.work.commit)]
        ticket.code.repaired = [*same_commit, fault]
        stages.send_back(draft, cause, detail)


def merge_delayed(draft: Draft, event: e.MergeDelayed) -> None:
    merge = _pending(draft, event.commit)
    if merge is None:
        return
    merge.waiting_since = merge.waiting_since or event.at
    merge.waits_for, merge.detail = event.waits_for, event.detail
    waited = event.at - merge.waiting_since
    minutes = draft.policy.merge.timeout_minutes
    if waited >= timedelta(minutes=minutes):
        detail = f"It timed out after {minutes:g} minutes of waiting. {event.detail}".strip()
        stages.block(draft, Cause.MERGE_FAILED, detail, draft.ticket.code.work)
    else:
        merge.look_again_at = event.at + min(max(waited, MERGE_POLL_MIN), MERGE_POLL_MAX)


def merge_failed(draft: Draft, event: e.MergeFailed) -> None:
    merge = _pending(draft, event.commit)
    if merge is None:
        return
    if event.moved_to:
        stages.ask_for_review(draft, event.moved_to)
        draft.by = merge.by
        draft.reply(notices.BranchMoved(commit=event.moved_to.commit))
    else:
        stages.block(draft, Cause.MERGE_FAILED, event.detail, draft.ticket.code.work)


def _pending(draft: Draft, commit: str) -> Merge | None:
    merge = draft.ticket.code.merge
    return merge if merge and merge.commit == commit else None
