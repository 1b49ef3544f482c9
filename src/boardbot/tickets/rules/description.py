"""The title and description of a ticket's whole change, kept up to date from each turn's words."""

import re

from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Work

MAX_SUBJECT = 72
_MAX_ADDITION = 5000
_DIRECTIONS = (
    NoteKind.ANSWERS,
    NoteKind.APPROVED,
    NoteKind.UNBLOCKED,
    NoteKind.DENIED,
    NoteKind.PLAN_APPROVED,
    NoteKind.UNMET,
)
_SUBJECTS = {
    NoteKind.FEEDBACK: "Address review feedback",
    NoteKind.CHECKS: "Repair the failing checks",
    NoteKind.VERIFY: "Make the verify commands pass",
}
_TITLE_LINE = re.compile(r"[#*_ ]{0,9}title[*_]{0,2} ?:[*_]{0,2}(.{1,250})(?:\n|\Z)", re.IGNORECASE)
# A first line is often "Done!" or "## Summary", so only one that names a change is a headline.
_HEADLINE = re.compile(
    r"(?:(?:feat|fix|docs|test|refactor|perf|build|ci|chore|style)(?:\(\S+\))?!?:"
    r"|(?:accept|add|allow|bump|chang|convert|correct|creat|delet|document|drop|extract|fix|handl"
    r"|implement|improv|introduc|mak|mad|mov|prevent|refactor|reject|remov|renam|replac|return"
    r"|round|show|support|switch|updat|upgrad|us|validat)(?:e|s|es|ed|ped)?)"
    r"(?: \S*[^\s.!?:]){2,}",
    re.IGNORECASE,
)


def has_account(ticket: Ticket) -> bool:
    """Whether a turn has made a change and said something of it."""
    code = ticket.code
    has_change = code.work is not None or code.summary_is_pushed is not None
    return has_change and bool(code.summary or code.title)


def is_repair(ticket: Ticket) -> bool:
    """Whether the run only mends a change that is already described: nobody gave it a new aim."""
    run = ticket.agent.run
    notes = ticket.new_notes
    unheard = max(ticket.note_count - run.notes_upto, 0) if run else 0
    kinds = {note.kind for note in notes[: max(len(notes) - unheard, 0)]}
    if not has_account(ticket) or NoteKind.FEEDBACK in kinds:
        return False
    return ticket.code.resolution is not None or kinds.isdisjoint(_DIRECTIONS)


def record(
    ticket: Ticket, raised: Checkpoint | None, message: str, work: Work | None, *, repairs: bool
) -> str:
    """Take in the words of a turn with changes. Returns what a reviewer is to read."""
    code, is_first = ticket.code, not has_account(ticket)
    title, words = _title_and_words(raised, message)
    description = raised.description if raised else ""
    is_unchanged = code.work is not None and work is not None and work.commit == code.work.commit
    code.title = title or code.title or (_headline(words) if is_first else "")
    code.summary_is_pushed = is_unchanged
    addition = f"\n\n**Changed since:**\n\n{words[:_MAX_ADDITION]}"
    if description:
        code.summary, code.is_described = description, True
    elif is_first or not code.summary:
        code.summary = words
    elif words and not (repairs or is_unchanged):
        # Much shorter than what it would replace, it is about this turn alone.
        if code.is_described or len(words) * 2 < len(code.summary):
            code.summary += addition
        else:
            code.summary = words
    if words in ("", code.summary) or (is_first and description and not ticket.goal):
        return code.summary
    earlier = code.summary.removesuffix(addition)
    return f"{words}\n\n**The whole change:**\n\n{earlier}"


def record_answer(ticket: Ticket, text: str) -> None:
    """Take in the words of a turn that left no change. They describe no later one."""
    if ticket.code.work is None:
        forget(ticket)
        ticket.code.summary = text


def forget(ticket: Ticket) -> None:
    """Start afresh, for the work that follows a merge."""
    ticket.code.title = ticket.code.summary = ""
    ticket.code.is_described, ticket.code.summary_is_pushed = False, None


def commit_subject(ticket: Ticket, raised: Checkpoint | None, message: str) -> str:
    """A subject for what the turn left uncommitted. Empty if only the ticket's title would do."""
    title, words = _title_and_words(raised, message)
    if ticket.code.work is None and not has_account(ticket):
        return title or _headline(words)
    kinds = {note.kind for note in ticket.new_notes}
    purpose = next((subject for kind, subject in _SUBJECTS.items() if kind in kinds), "")
    new_title = title if title != ticket.code.title else ""
    is_turns_own = raised is None or words != raised.description
    return (_headline(words) if is_turns_own else "") or new_title or purpose or ticket.code.title


def _title_and_words(raised: Checkpoint | None, message: str) -> tuple[str, str]:
    """The title that the agent gave, if any. Without a tool it can start with `Title: …`."""
    title, words = "", (raised.text if raised else message).strip()
    if line := _TITLE_LINE.match(words):
        title, words = line[1].strip().strip("*"), words[line.end() :].strip()
    return " ".join(((raised and raised.title) or title).replace("\0", "").split()), words


def _headline(words: str) -> str:
    first = " ".join(words[:500].partition("\n")[0].replace("\0", "").split())
    line = first.strip("#* ").removesuffix(".")
    return line if len(line) <= MAX_SUBJECT and _HEADLINE.fullmatch(line) else ""
