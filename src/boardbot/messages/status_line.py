"""Where a ticket stands and what it waits for, in a few lines."""

from boardbot.markdown import escape
from boardbot.messages import landing, pauses, phrases, ticket_types
from boardbot.messages.links import Site
from boardbot.tickets import view
from boardbot.tickets.model.ticket import Hold, Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

_GONE = {
    "deleted": "The issue was deleted.",
    "transferred": "The issue was transferred.",
    "uninstalled": "boardbot is no longer installed here.",
}
_SLOW_COMMANDS = {
    "setup": "The `setup` commands are running, and the agent starts after them.",
    "services": "The `services` are starting.",
    "ports": "Waiting for another run to end, since their `services` may use the same ports.",
    "verify": "The agent’s turn is over, and the `verify` commands are running.",
    "base": "A command failed, and is being tried on the base to see if the work is at fault.",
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
        waiting = f"Waiting for an answer from {phrases.approvers(ticket, policy)}."
        return f"{waiting} {landing.progress(ticket, policy, site)}".strip()
    if site.pause and view.wants_slot(ticket, policy):
        waits = "This keeps its place in the queue until they are resumed."
        return f"{pauses.sentence(site.pause, ticket)} {waits} {_calls_off(policy)}"
    if said := ticket_types.status_line(ticket, policy):
        return said
    match ticket.stage:
        case Stage.PARKED:
            return f"No agent takes this until someone says {start}."
        case Stage.QUEUED:
            return _queued(ticket, policy, start)
        case Stage.RUNNING:
            return _running(ticket, policy)
        case Stage.WAITING if ticket.timeline and ticket.timeline[-1].what is TimelineKind.ADOPTED:
            return f"boardbot has no record of where the work stood. {start} hands it to an agent."
        case Stage.WAITING:
            return f"A person set this aside. {start} hands it to an agent."
        case Stage.REVIEW if not ticket.review.sign_off:
            return f"Waiting for review. {phrases.command(commands.APPROVE, policy)} signs it off."
        case Stage.REVIEW | Stage.DONE:
            return _signed_off(ticket, policy, site)
    return f"Discarded. Any branch is kept. Reopening the issue, or {start}, brings it back."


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
        unmerged = ticket.github.unmerged_blockers
        blockers = [
            escape.escaped(name)
            + (" (its pull request has not merged)" if name in unmerged else "")
            for name in ticket.github.blocked_by[:_MAX_BLOCKERS]
        ]
        more = ["more"] if len(ticket.github.blocked_by) > len(blockers) else []
        reasons.append(f"blocked by {phrases.series(blockers + more)}")
    if reasons:
        return (
            f"No agent takes this while it is {' and '.join(reasons)}. {start} starts one anyway."
        )
    if not policy.claims_from_queue and not ticket.queue.released:
        return f"Ready. Move it to {policy.board.columns[Stage.RUNNING]}, or say {start}."
    return f"Waiting for a free slot. {_calls_off(policy)}"


def _running(ticket: Ticket, policy: Policy) -> str:
    if ticket.code.pending_push:
        return f"The agent’s turn is over, and its work is being pushed. {_calls_off(policy)}"
    if ticket.agent.run is None:
        return f"Waiting its turn: the run starts as soon as a slot is free. {_calls_off(policy)}"
    stop = f"{phrases.command(commands.STOP, policy)} ends the run."
    if slow := ticket.agent.run.slow_commands:
        return f"{_SLOW_COMMANDS[slow]} {stop}"
    doing = "working" if ticket.agent.run.mode is Mode.AUTO else "planning"
    if ticket.code.resolution:
        where = phrases.in_files(ticket.code.resolution.paths)
        doing = f"resolving conflicts with the base{where}, after which a person signs off again"
    return f"The agent is {doing}. {stop}"


def _signed_off(ticket: Ticket, policy: Policy, site: Site) -> str:
    by = ticket.review.sign_off.by if ticket.review.sign_off else ""
    signed = f"Signed off by {phrases.person(by)}" if by else "Finished"
    if ticket.merged:
        return f"{signed}, and merged."
    way_out = _calls_off(policy) if ticket.code.merge or ticket.wants_update else ""
    return f"{signed}. {landing.progress(ticket, policy, site)} {way_out}".strip()


def _calls_off(policy: Policy) -> str:
    return f"{phrases.command(commands.STOP, policy)} calls that off."
