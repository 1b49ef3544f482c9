"""Cutting a CI log of any size down to its failing part, or to a page, in one pass."""

import re
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from boardbot.agents.mcp.check_logs import LogPage
from boardbot.redaction import Redactor

EXCERPT_CHARACTERS = 5000
_EXCERPT_LINE = 500  # characters
_PAGE_LINE = 2000
_RAW_LINE = 16_000  # bytes; far more than is shown, so that a secret is redacted before it is cut
_LINES_BEFORE = 100
_LINES_AFTER = 5  # an error's message can have several lines
_ERRORS_AT_EACH_END = 10

_TIMESTAMP = r"(?:\d{4}-\d\d-\d\dT[\d:.]+Z ?)?"
_LANDMARK = re.compile(
    rb"(?:\xef\xbb\xbf)?" + _TIMESTAMP.encode() + rb"(?:\x1b\[[\d;]*m)*"
    rb"(?:(?P<error>##\[error\])|(?P<step>##\[group\]Run )|(?P<clean_up>(?:##\[group\])?"
    rb"(?:Post job cleanup\.|Stop containers|Print service container logs:"
    rb"|Stop and remove container:|Cleaning up orphan processes)))"
)
_NOISE = re.compile(rf"^\ufeff?{_TIMESTAMP}|\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]")

_Line = tuple[int, bytes]  # with its number, from 1


@dataclass
class _Error:
    line: _Line
    step: _Line | None  # the heading of its step
    before: list[_Line]
    after: list[_Line] = field(default_factory=list)

    def by_distance(self) -> list[tuple[int, _Line]]:
        """The error and the lines around it, each with a rank. Lower ranks are kept first."""
        return [
            (0, self.line),
            *([(1, self.step)] if self.step else []),
            *enumerate(reversed(self.before), 1),
            *((4 * distance, line) for distance, line in enumerate(self.after, 1)),
        ]


class _Scan:
    """The lines of a log that an excerpt could use. Their number is bounded."""

    def __init__(self) -> None:
        self._first: list[_Error] = []
        self._last: deque[_Error] = deque(maxlen=_ERRORS_AT_EACH_END)
        self._open: _Error | None = None  # the error that the next lines follow
        self._step: _Line | None = None
        self._recent: deque[_Line] = deque(maxlen=_LINES_BEFORE)
        self._before_clean_up: list[_Line] | None = None
        self._is_over = False

    def add(self, line: _Line) -> None:
        landmark = _LANDMARK.match(line[1])
        kind = landmark.lastgroup if landmark else None
        if kind == "step":
            self._step, self._open, self._before_clean_up, self._is_over = line, None, None, False
        elif kind == "clean_up":
            self._step, self._open = line, None
            if self._before_clean_up is None:
                self._before_clean_up = list(self._recent)
                # An error in the clean-up matters only if nothing failed before it.
                self._is_over = bool(self._first)
        if self._is_over:
            return
        if kind == "error":
            self._add_error(line)
            return
        self._recent.append(line)
        if self._open and len(self._open.after) < _LINES_AFTER:
            self._open.after.append(line)

    def _add_error(self, line: _Line) -> None:
        start = self._step[0] if self._step else 0
        self._open = _Error(line, self._step, [each for each in self._recent if each[0] > start])
        self._recent.clear()
        (self._first if len(self._first) < _ERRORS_AT_EACH_END else self._last).append(self._open)

    def best_first(self) -> list[_Line]:
        if not self._first:
            return list(reversed(self._before_clean_up or self._recent))
        *earlier, last = *self._first, *self._last  # the last one ended the job
        ranked = [pair for error in (last, *earlier) for pair in error.by_distance()]
        return [line for _, line in sorted(ranked, key=lambda pair: pair[0])]


async def excerpt(chunks: AsyncIterator[bytes], redactor: Redactor) -> str:
    """Each error with its step's output, or with no error marked, the end before the clean-up."""
    scan = _Scan()
    async for lines in _numbered(chunks):
        for line in lines:
            scan.add(line)
    kept: dict[int, str] = {}
    room = EXCERPT_CHARACTERS
    for number, raw in scan.best_first():
        if number not in kept:
            text = _readable(raw, redactor, _EXCERPT_LINE)
            room -= len(text) + 1
            if room < 0:
                break
            kept[number] = text
    shown = []
    for number in sorted(kept):
        if number > 1 and number - 1 not in kept:
            shown.append(f"[from line {number}]")
        shown.append(kept[number])
    return "\n".join(shown) if any(text.strip() for text in kept.values()) else ""


async def page(
    chunks: AsyncIterator[bytes], redactor: Redactor, first: int, last: int | None, characters: int
) -> LogPage:
    """The lines from `first` to `last`, or as many of them as fit."""
    shown: list[str] = []
    total = 0
    async for lines in _numbered(chunks):
        for total, raw in lines:
            if characters >= 0 and first <= total <= (last or total):
                text = _readable(raw, redactor, _PAGE_LINE)
                characters -= len(text) + 1
                if characters >= 0:
                    shown.append(text)
    return LogPage(lines=shown, total=total)


async def _numbered(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[_Line]]:
    """The lines that each chunk completes, without the end of any that is very long."""
    count, unfinished = 0, b""
    async for chunk in chunks:
        *finished, unfinished = (unfinished + chunk).split(b"\n")
        unfinished = unfinished[:_RAW_LINE]
        yield [(number, raw[:_RAW_LINE]) for number, raw in enumerate(finished, count + 1)]
        count += len(finished)
    if unfinished:
        yield [(count + 1, unfinished)]


def _readable(raw: bytes, redactor: Redactor, limit: int) -> str:
    text = _NOISE.sub("", raw.decode(errors="replace")).rstrip()
    text = redactor.redact(text.rpartition("\r")[2])  # a progress bar overwrites itself
    return text if len(text) <= limit else f"{text[:limit]} [cut]"
