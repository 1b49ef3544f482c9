"""Where a ticket stands and what it waits for, in a few lines."""

from boardbot.markdown import escape
from boardbot.messages import phrases, ticket_types
from boardbot.messages.links import Site
from boardbot.tickets.model.code import Merge
from boardbot.tickets.model.ticket import Hold, Ticket
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

_MERGE_WAITS = {
    "checks": "its checks to pass",
    "protection": "what the branch’s protection requires",
    "queue": "its turn in the merge queue",
    "github": "GitHub to allow it",
}
_GONE = {
    "deleted": "The issue was deleted.",
    "transferred": "The issue was transferred.",
    "uninstalled": "boardbot is no longer installed here.",
}
_MAX_BLOCKERS = 10


def status_line(ticket: Ticket, policy: Policy, site: Site) -> str:
    start = phrases.command(commands.START, policy)
    if ticket.review.rejection:
        return f"{phrases.decision(ticket.review.rejection)}. This is final."
    if ticket.github.gone:
        return _GONE[ticket.github.gone]
    if ticket.family.parent:
        return f"A subtask of #{ticket.family.parent}, where its work and decisions are."
    if ticket.queue.hold:
        return _held(ticket.queue.hold, start)
    if ticket.checkpoint:
        return f"Waiting for an answer from {phrases.approvers(ticket, policy)}."
    if said := ticket_types.status_line(ticket, policy):
        return said
    match ticket.stage:
        case Stage.PARKED:
            return f"No agent takes this until someone says {start}."
        case Stage.QUEUED:
            return _queued(ticket, policy, start)
        case Stage.RUNNING:
            return _running(ticket, policy)
        case Stage.WAITING:
            return f"A person set this aside. {start} hands it to an agent."
        case Stage.REVIEW:
            return f"Waiting for review. {phrases.command(commands.APPROVE, policy)} signs it off."
        case Stage.DONE:
            return _done(ticket, policy, site)
    return "Discarded. Any branch is kept, and reopening the issue brings the ticket back."


def _held(hold: Hold, start: str) -> str:
    until = phrases.moment(hold.until)
    if hold.reason == "usage_limit":
        return f"The agent has reached its provider’s usage limit. It carries on at {until}."
    return f"The day’s spending limit is reached. This waits until {until}; {start} asks to go on."


def _queued(ticket: Ticket, policy: Policy, start: str) -> str:
    reasons = []
    if ticket.github.assignees:
        reasons.append(
            f"assigned to {phrases.series([*map(phrases.person, ticket.github.assignees)])}"
        )
    if ticket.github.blocked_by:
        blockers = [escape.escaped(name) for name in ticket.github.blocked_by[:_MAX_BLOCKERS]]
        more = ["more"] if len(ticket.github.blocked_by) > len(blockers) else []
        reasons.append(f"blocked by {phrases.series(blockers + more)}")
    if reasons:
        return (
            f"No agent takes this while it is {' and '.join(reasons)}. {start} starts one anyway."
        )
    if not policy.claims_from_queue and not ticket.queue.released:
        return f"Ready. Move it to {policy.board.columns[Stage.RUNNING]}, or say {start}."
    return "Waiting for a free slot. The oldest ticket goes first."


def _running(ticket: Ticket, policy: Policy) -> str:
    if ticket.code.pending_push:
        return "The agent has finished its turn, and its work is being pushed."
    if ticket.agent.run is None:
        return "Waiting its turn: the run starts as soon as a slot is free."
    doing = "working" if ticket.agent.run.mode is Mode.AUTO else "planning"
    return f"The agent is {doing}. {phrases.command(commands.STOP, policy)} ends the run."


def _done(ticket: Ticket, policy: Policy, site: Site) -> str:
    by = ticket.review.sign_off.by if ticket.review.sign_off else ""
    signed = f"Signed off by {phrases.person(by)}" if by else "Finished"
    if ticket.merged:
        return f"{signed}, and merged."
    if ticket.code.merge:
        return f"{signed}. {_merging(ticket.code.merge, site)}"
    if ticket.open_pull:
        merge = phrases.command(commands.MERGE, policy)
        return f"{signed}. The pull request is still open: {merge} merges it."
    return f"{signed}."


def _merging(merge: Merge, site: Site) -> str:
    commit = phrases.commit(merge.commit, site)
    if merge.waits_for is None:
        return f"Merging {commit}."
    detail = f": {escape.plain(merge.detail).rstrip('.')}" if merge.detail.strip() else ""
    return f"The merge of {commit} waits for {_MERGE_WAITS[merge.waits_for]}{detail}."
