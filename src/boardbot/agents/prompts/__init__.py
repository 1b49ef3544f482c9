"""Renders agents' prompts from the templates beside this file."""

import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from boardbot.agents.prompts import untrusted
from boardbot.tickets import view
from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint, Verdict
from boardbot.tickets.model.plans import MAX_MARKDOWN
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import Step
from boardbot.tickets.policy import Policy

BUILT_IN_COMMANDS = ("repo-report",)
MAX_WHOLE = 70_000  # more than GitHub lets an issue or a comment hold
MAX_NOTE = 20_000
MAX_HISTORY = 100_000
_NOTE_OVERHEAD = 200  # its heading and marking
_MOST_NOTES = MAX_HISTORY // _NOTE_OVERHEAD
_LOGS = (NoteKind.FAILED, NoteKind.VERIFY, NoteKind.CHECKS, NoteKind.CONFLICT, NoteKind.UNMET)
_ARGUMENTS = (
    NoteKind.FEEDBACK,
    NoteKind.APPROVED,
    NoteKind.UNBLOCKED,
    NoteKind.DENIED,
    NoteKind.PLAN_APPROVED,
    NoteKind.STOPPED,
)
_ANSWER = re.compile(r"(?<=^   Answer: ).*?(?=^\d+\. |\Z)", re.DOTALL | re.MULTILINE)
_DECISIONS = (
    NoteKind.INCLUDED,
    NoteKind.FEEDBACK,
    NoteKind.ANSWERS,
    NoteKind.INPUT,
    NoteKind.DENIED,
)

_templates = Environment(
    loader=PackageLoader(__name__, "."),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters.update(
    markdown=untrusted.visible_markdown,
    html=untrusted.visible_html,
    text=untrusted.visible_text,
    clipped=untrusted.clipped,
    untrusted=untrusted.marked,
)


def render(ticket: Ticket, policy: Policy, *, resumed: bool, base: str, context: str = "") -> str:
    """The prompt for the run of a whole ticket. A resumed conversation is told only what is new."""
    run = ticket.agent.run
    notes = ticket.agent.notes[: run.notes_upto if run else None]
    notes, heard = _without_stale_threads(ticket, notes)
    if resumed:
        notes, heard = [note for note in notes[heard:] if note.kind is not NoteKind.AGENT], 0
    history = _within_bounds(notes, heard)
    return _templates.get_template("resumed.md.j2" if resumed else "first.md.j2").render(
        ticket=ticket,
        request=ticket.request or ticket.text,
        policy=policy,
        base=base,
        mode=run.mode if run else view.mode(ticket, policy),
        context=context,
        unsettled=_unsettled(ticket),
        history=history,
        max_plan=MAX_MARKDOWN,
        left_out=len(notes) - len(history),
        max_whole=MAX_WHOLE,
        read_only=view.is_read_only(ticket),
        step=view.step(ticket),
        round_cap=view.round_cap(ticket, policy),
    )


def render_command(step: Step, path: str | None, text: str) -> str:
    """The prompt for a repository's command, whose file is at `path`, or for a built-in one."""
    template = _templates.get_template("command.md.j2")
    return template.render(step=step, path=path, text=text, max_whole=MAX_WHOLE)


def fill(template: str, **values: object) -> str:
    return _templates.get_template(template).render(**values)


def visible_note(note: Note) -> str:
    """A note's text as people saw it. GitHub hides HTML comments; boardbot shows them as typed."""
    if note.on_page or note.kind in (*_LOGS, NoteKind.AGENT):
        return untrusted.visible_text(note.text)
    if note.kind in (NoteKind.ANSWERS, NoteKind.INPUT):  # the questions are boardbot's to show
        answered = _ANSWER.sub(lambda answer: untrusted.visible_argument(answer[0]), note.text)
        return untrusted.visible_text(answered)
    if note.kind in _ARGUMENTS:
        return untrusted.visible_argument(note.text)
    return untrusted.visible_markdown(note.text)


def _unsettled(ticket: Ticket) -> list[Checkpoint]:
    """The agent's last plan and last questions, if they got no approval or answer.

    Its notes hold neither, and a new conversation needs them to make sense of the feedback.
    """
    checkpoints = ticket.review.checkpoints
    plans = [each for each in checkpoints if each.plan]
    questions = [each for each in checkpoints if each.questions]
    return [
        each
        for each in (*plans[-1:], *questions[-1:])
        if each.outcome and each.outcome.verdict not in (Verdict.APPROVED, Verdict.ANSWERED)
    ]


def _without_stale_threads(ticket: Ticket, notes: list[Note]) -> tuple[list[Note], int]:
    """The notes with only the latest text of each open thread, and how many of them were heard."""
    latest = {n.thread: i for i, n in enumerate(notes) if n.thread in ticket.review.threads}
    kept = [i for i, note in enumerate(notes) if not note.thread or latest.get(note.thread) == i]
    return [notes[i] for i in kept], sum(i < ticket.agent.notes_heard for i in kept)


def _within_bounds(notes: Sequence[Note], heard: int) -> list[Note]:
    """As many notes as fit, in their order. The latest feedback is always there, and whole."""
    feedback = [index for index, note in enumerate(notes) if note.kind is NoteKind.FEEDBACK][-1:]

    def importance(index: int) -> tuple[bool, bool, bool, int]:
        return index in feedback, index >= heard, notes[index].kind in _DECISIONS, index

    kept: dict[int, Note] = {}
    room = MAX_HISTORY
    for index in sorted(range(len(notes)), key=importance, reverse=True)[:_MOST_NOTES]:
        if room < _NOTE_OVERHEAD:
            break
        is_new_answer = index >= heard and notes[index].kind in (NoteKind.ANSWERS, NoteKind.INPUT)
        is_whole = index in feedback or (is_new_answer and room > MAX_WHOLE + MAX_NOTE)
        note = _cleaned(notes[index], MAX_WHOLE if is_whole else MAX_NOTE)
        size = len(note.text) + len(note.about) + _NOTE_OVERHEAD
        if size <= room:
            kept[index] = note
            room -= size
    return [kept[index] for index in sorted(kept)]


def _cleaned(note: Note, limit: int) -> Note:
    if note.thread:  # it was cleaned, bounded and marked when it was read
        return note
    return note.model_copy(
        update={
            "text": untrusted.clipped(visible_note(note), limit),
            "about": untrusted.clipped(untrusted.visible_text(note.about), MAX_NOTE),
        }
    )
