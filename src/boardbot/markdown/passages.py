"""Replacing boardbot's own passage in a text that people and other bots edit too."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_BOX = re.compile(r"^([\s>]*(?:[-*+]|\d+[.)]) +\[)([ xX])(?=\])")


@dataclass(frozen=True)
class Passage:
    """Where a text has what boardbot wrote. The lines keep their own endings."""

    lines: list[str]
    start: int
    end: int
    written: str

    def replaced(self, new: str) -> str:
        """The whole text with `new` in its place. Boxes that someone changed stay as they are."""
        if new == self.written:
            return "".join(self.lines)
        shown = [line for line in self.lines[self.start : self.end] if line.strip()]
        ours = [line for line in self.written.split("\n") if line.strip()]
        changed: dict[tuple[str, int], str] = {}
        for key, was, now in zip(_keys(ours), ours, shown, strict=True):
            if _state(was) != _state(now):
                changed[key] = _state(now)
        lines = new.split("\n")
        kept = [
            _BOX.sub(rf"\g<1>{changed[key]}", line) if key in changed else line
            for key, line in zip(_keys(lines), lines, strict=True)
        ]
        last = self.lines[self.end - 1]
        middle = "\n".join(kept) + last[len(last.rstrip("\r\n")) :]
        return "".join([*self.lines[: self.start], middle, *self.lines[self.end :]])


def find(text: str, written: Iterable[str]) -> Passage | None:
    """The longest of these that the text still has in whole lines.

    Line endings, trailing spaces, empty lines and ticks may differ: none of them is a rewording.
    """
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    places = [index for index, line in enumerate(lines) if line.strip()]
    whole = _joined(lines)
    for each in sorted(filter(None, written), key=len, reverse=True):
        if (offset := whole.find(wanted := _joined(each.split("\n")))) >= 0:
            first = whole.count("\n", 0, offset)
            return Passage(lines, places[first], places[first + wanted.count("\n") - 2] + 1, each)
    return None


def _joined(lines: Iterable[str]) -> str:
    return "\n" + "".join(f"{_plain(line)}\n" for line in lines if line.strip())


def _plain(line: str) -> str:
    return _BOX.sub(r"\1 ", line).rstrip()


def _state(line: str) -> str:
    return box[2].lower() if (box := _BOX.match(line)) else ""


def _keys(lines: list[str]) -> list[tuple[str, int]]:
    """Each line's words, and how often they came before: a template can have two boxes alike."""
    seen: dict[str, int] = {}
    keys = []
    for words in map(_plain, lines):
        seen[words] = seen.get(words, 0) + 1
        keys.append((words, seen[words]))
    return keys
