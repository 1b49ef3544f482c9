"""One review thread as prompt text: its place, its code and what was said, within limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from boardbot.agents.prompts import untrusted
from boardbot.github.review_threads import Line, ReviewThread

MAX_THREAD = 19_000
MAX_COMMENT = 7_000
MAX_CODE = 4_000
_LINES_ABOVE = 3
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


@dataclass(frozen=True)
class Said:
    """A comment that the agent may read."""

    lead: str  # such as "ada wrote"
    body: str


def render(thread: ReviewThread, said: Sequence[Said], withheld: int) -> str:
    """The thread, with everything in it that others wrote already cleaned and marked."""
    code = untrusted.visible_text(f"{thread.path}\n{_code(thread)}")
    head = (
        f"## Review thread {thread.id}\n{_place(thread)}\n"
        f"{untrusted.marked(untrusted.clipped(code, MAX_CODE))}"
    )
    comments = [f"{each.lead}:\n{_words(each.body)}" for each in said]
    skipped = thread.unread
    while len(head) + sum(map(len, comments)) > MAX_THREAD and len(comments) > 2:
        del comments[1]  # the first says what it is about, and the latest what is wanted now
        skipped += 1
    if skipped:
        comments.insert(1, f"[For length, {skipped} of the comments are left out.]")
    if withheld:
        comments.append(f"[Left out, as their authors have no write access: {withheld}.]")
    return "\n".join([head, *comments])


def _words(body: str) -> str:
    return untrusted.marked(untrusted.clipped(untrusted.visible_markdown(body), MAX_COMMENT))


def _place(thread: ReviewThread) -> str:
    start, end = thread.start, thread.end
    if start is None or end is None:
        return "On this file as a whole:"
    if start == end:
        lines = f"line {end.number} of {_side(end)}"
    elif start.is_old == end.is_old:
        lines = f"lines {start.number} to {end.number} of {_side(end)}"
    else:
        lines = f"line {start.number} of {_side(start)} to line {end.number} of {_side(end)}"
    if thread.is_outdated:
        return f"On {lines}, which has changed since. It was:"
    if thread.end_now not in (None, end.number):
        return f"On {lines}. Line {end.number} has since moved to {thread.end_now}:"
    return f"On {lines}:"


def _side(line: Line) -> str:
    return "the old code (the diff's left side)" if line.is_old else "the new code"


def _code(thread: ReviewThread) -> str:
    """The commented lines and a few above, numbered. A hunk can start hundreds of lines higher."""
    if thread.start is None:
        return ""
    rows: list[str] = []
    old = new = first = 0
    for text in thread.hunk.split("\n"):
        if header := _HUNK_HEADER.match(text):
            old, new = int(header[1]), int(header[2])
        elif not text.startswith("\\"):  # git's note on a missing newline
            in_old, in_new = not text.startswith("+"), not text.startswith("-")
            places = [Line(old, is_old=True)] * in_old + [Line(new, is_old=False)] * in_new
            first = len(rows) if thread.start in places else first
            on_its_side = [place for place in places if place.is_old == thread.start.is_old]
            rows.append(f"{(on_its_side or places)[0].number} {text}")
            old, new = old + in_old, new + in_new
    return "\n".join(rows[max(0, first - _LINES_ABOVE) :])
