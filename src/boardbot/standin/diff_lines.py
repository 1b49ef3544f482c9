"""Where a review thread lies in a pull request's diff, when it is begun and after later pushes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from boardbot.standin.model import ReviewThread

_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


@dataclass(frozen=True)
class Row:
    old: int | None
    new: int | None
    hunk_start: int
    index: int

    def number(self, side: str) -> int | None:
        return self.old if side == "LEFT" else self.new


def rows(patch: str) -> Iterator[Row]:
    old = new = hunk_start = 0
    for index, text in enumerate(patch.split("\n")):
        if header := _HEADER.match(text):
            old, new, hunk_start = int(header[1]), int(header[2]), index
        elif text[:1] in (" ", "+", "-"):
            in_old, in_new = text[0] != "+", text[0] != "-"
            yield Row(old if in_old else None, new if in_new else None, hunk_start, index)
            old, new = old + in_old, new + in_new


def find(patch: str, line: int, side: str) -> Row | None:
    return next((row for row in rows(patch) if row.number(side) == line), None)


def hunk_down_to(patch: str, row: Row) -> str:
    return "\n".join(patch.split("\n")[row.hunk_start : row.index + 1])


def line_now(thread: ReviewThread) -> int | None:
    """The thread's last line at the head, or None if a push has changed any of its lines."""
    if thread.line is None or thread.side == "LEFT":
        return thread.line
    changes = thread.pull.repo.git.diff(thread.commit_id, thread.pull.head_sha)
    patch = next((c.patch for c in changes if thread.path in (c.path, c.previous_path)), "")
    first = thread.start_line if thread.start_line and thread.start_side != "LEFT" else thread.line
    shift = 0
    for row in rows(patch):
        if row.old is None:
            shift += 1
        elif row.old > thread.line:
            break
        elif row.new is None and row.old >= first:
            return None
        elif row.old == thread.line:
            return row.new
        elif row.new is None:
            shift -= 1
    return thread.line + shift


def is_outdated(thread: ReviewThread) -> bool:
    return thread.line is not None and line_now(thread) is None
