"""The prompts of the turns that have a conversation of their own: a question, and a self-review."""

from collections.abc import Collection
from functools import partial

from boardbot.agents import prompts
from boardbot.agents.git.scratch import Snapshot
from boardbot.agents.prompts import untrusted
from boardbot.tickets import view
from boardbot.tickets.commands import typed
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.inquiries import Inquiry
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

_MOST_NOTES = 20
_MAX_NOTE = 5000
_THREADS_ROOM = 50_000
_FROM_PEOPLE = {
    NoteKind.COMMENT: "commented",
    NoteKind.FEEDBACK: "requested changes",
    NoteKind.ANSWERS: "answered the agent's questions",
    NoteKind.INPUT: "answered a request for input",
    NoteKind.INCLUDED: "passed on an outsider's comment",
    NoteKind.DENIED: "said no",
    NoteKind.PLAN_APPROVED: "approved the plan",
}
_HEADINGS = _FROM_PEOPLE | {NoteKind.INQUIRY: "asked, and was answered"}


def question(
    ticket: Ticket,
    policy: Policy,
    snapshot: Snapshot,
    context: str,
    inquiry: Inquiry,
    thread: str,
) -> str:
    """`thread` is the review thread that the question is in, ready for a prompt, or empty."""
    return prompts.fill(
        "question.md.j2",
        **_shared(ticket, policy, snapshot, context, _HEADINGS),
        request=inquiry.request or ticket.request or ticket.text,
        inquiry=inquiry,
        thread=thread,
        threads=_threads(ticket, apart_from=inquiry.thread),
        column=view.column(ticket, policy),
        way_to_change=_way_to_change(ticket, policy),
    )


def self_review(ticket: Ticket, policy: Policy, snapshot: Snapshot, context: str) -> str:
    return prompts.fill(
        "self_review.md.j2",
        **_shared(ticket, policy, snapshot, context, _FROM_PEOPLE),
        request=ticket.request or ticket.text,
        threads=_threads(ticket),
    )


def _threads(ticket: Ticket, apart_from: int | None = None) -> list[str]:
    """The review threads as the working agent last got them, from the newest while they fit."""
    found: dict[int, str] = {}
    room = _THREADS_ROOM
    for note in reversed(ticket.agent.notes):
        if note.thread and note.thread != apart_from and note.thread not in found:
            if (room := room - len(note.text)) < 0:
                break
            found[note.thread] = note.text
    return list(reversed(found.values()))


def _shared(
    ticket: Ticket,
    policy: Policy,
    snapshot: Snapshot,
    context: str,
    kinds: Collection[NoteKind],
) -> dict[str, object]:
    notes = [note for note in ticket.agent.notes if note.kind in kinds][-_MOST_NOTES:]
    said = [
        (
            f"{note.by or 'Someone'} {_HEADINGS[note.kind]}",
            untrusted.clipped(untrusted.visible_markdown(note.about), _MAX_NOTE),
            untrusted.clipped(prompts.visible_note(note), _MAX_NOTE),
        )
        for note in notes
    ]
    return {
        "ticket": ticket,
        "policy": policy,
        "snapshot": snapshot,
        "base": snapshot.checkout.start_point.base_branch,
        "context": context,
        "said": said,
        "max_whole": prompts.MAX_WHOLE,
    }


def _way_to_change(ticket: Ticket, policy: Policy) -> str:
    """What a person must do to have the agent change something, as the ticket stands."""
    command = partial(typed, policy=policy)
    request_changes = f"`{command(commands.REQUEST_CHANGES.name)} FEEDBACK`"
    if ticket.family.parent:
        return f"say {request_changes} on #{ticket.family.parent}, which this is a part of"
    if ticket.merged or ticket.stage is Stage.DROPPED or view.is_read_only(ticket):
        return "open a new issue, since this ticket takes no changes"
    if ticket.checkpoint or ticket.stage is Stage.REVIEW or ticket.open_pull:
        return f"say {request_changes}"
    if ticket.stage is Stage.RUNNING:
        return f"say {request_changes} once the work that is under way is shown"
    if ticket.stage is Stage.DONE:
        return f"reopen the issue, and say {request_changes}"
    return f"say `{command(commands.START.name)}`, followed by what is wanted"
