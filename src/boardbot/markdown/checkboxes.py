"""Task-list boxes: writing them, and reading what an edit did to them."""

import hashlib
import re

from boardbot.tickets.events import Box

_STATE = re.compile(r"\s*[-*+] +\[([ xX])\] ")
_NAME = re.compile(r"<!-- boardbot:box:(\d{1,3})\.(\d{1,3}) -->\s*\Z")


def box_line(box: Box, label: str, *, ticked: bool = False) -> str:
    state = "x" if ticked else " "
    return f"- [{state}] {label} <!-- boardbot:box:{box.question}.{box.option} -->"


def box_changes(before: str, after: str) -> tuple[tuple[Box, ...], tuple[Box, ...]]:
    """The boxes ticked, and those unticked. One that was typed in or deleted is neither."""
    was = _states(before)
    changed = {box: now for box, now in _states(after).items() if was.get(box, now) != now}
    return (
        tuple(box for box, ticked in changed.items() if ticked),
        tuple(box for box, ticked in changed.items() if not ticked),
    )


def digest(body: str) -> str:
    """A hash of a comment's body that ignores the changes GitHub's editor makes by itself."""
    lines = (line.rstrip() for line in body.rstrip().split("\n"))
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()


def _states(body: str) -> dict[Box, bool]:
    states: dict[Box, bool] = {}
    for line in body.split("\n"):
        if (state := _STATE.match(line)) and (name := _NAME.search(line)):
            states.setdefault(Box(question=int(name[1]), option=int(name[2])), state[1] != " ")
    return states
