"""A change as people review it: file by file, with numbered lines, within limits."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from boardbot.agents.git import history
from boardbot.agents.git.command import Git, checked

MAX_FILES = 300  # as many as GitHub compares
MAX_LISTED = 3000  # and as many as it lists
MAX_LINES = 10_000  # in all, or in a file that is shown alone
MAX_FILE_LINES = 1500
MAX_LINE = 2000
_CHARACTERS_PER_LINE = 100  # long lines use the limits up sooner
_OVERLAP = 8192  # longer than any line of a secret
_OPTIONS = ("--find-renames", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_STATUSES = {"A": "added", "D": "removed", "R": "renamed"}
_NO_FILE = "000000"


@dataclass(frozen=True, slots=True)
class DiffLine:
    sign: str  # `+`, `-`, a space, `@` for a hunk's heading, or `\` for git's note on a last line
    text: str
    old: int | None = None
    new: int | None = None
    is_cut: bool = False


@dataclass(frozen=True)
class FileDiff:
    path: str
    status: str  # in GitHub's words: added, removed, renamed or modified
    added: int | None  # None for a binary file
    removed: int | None
    old_path: str | None = None
    old_mode: str | None = None
    new_mode: str | None = None
    lines: tuple[DiffLine, ...] | None = None  # None if they are past the limits

    @property
    def is_crlf(self) -> bool:
        """Whether every line that is shown ends so. In a mixture, each ending has to be shown."""
        lines = self.lines or ()
        following = [*(line.sign for line in lines[1:]), ""]
        ended = [
            line
            for line, sign in zip(lines, following, strict=False)
            if line.sign in "+- " and sign != "\\" and not line.is_cut
        ]
        return bool(ended) and all(line.text.endswith("\r") for line in ended)


class Limits:
    """Decides which files' lines are shown. One that is too long leaves room for the next."""

    def __init__(self, redact: Callable[[str], str], only: int | None = None) -> None:
        self._redact = redact
        self._only = only
        self._room = MAX_LINES

    def is_past_last(self, index: int) -> bool:
        return index >= MAX_FILES if self._only is None else index > self._only

    def room_for(self, index: int) -> int:
        if self._only is not None:
            return self._room if index == self._only else 0
        return 0 if self.is_past_last(index) else min(self._room, MAX_FILE_LINES)

    def take(self, index: int, patch: list[str]) -> tuple[DiffLine, ...] | None:
        size = sum(map(_size, patch))
        if size > self.room_for(index):
            return None
        self._room -= size
        return tuple(_numbered(map(self._redact, patch)))


async def read(git: Git, old: str, new: str, limits: Limits) -> list[FileDiff]:
    listing = await git("diff", "--raw", "-z", *_OPTIONS, old, new, "--")
    counts = await history.changed_files(git, old, new)
    reader = _PatchReader(limits)
    with suppress(_Enough):
        # Bytes that are not UTF-8 are kept apart, or a change from one to another would not show.
        command = ("diff", *_OPTIONS, old, new, "--")
        checked(await git.attempt(*command, on_output=reader.feed, errors="surrogateescape"))
        reader.end_file()
    return [
        replace(file, added=count.added, removed=count.removed, lines=reader.files.get(index))
        for index, (file, count) in enumerate(zip(_listed(listing), counts, strict=True))
    ]


def _listed(listing: str) -> Iterator[FileDiff]:
    fields = iter(listing.split("\0")[:-1])
    for record in fields:
        old_mode, new_mode, _, _, status = record.removeprefix(":").split()
        old_path = next(fields) if status[0] == "R" else None
        yield FileDiff(
            path=next(fields),
            status=_STATUSES.get(status[0], "modified"),
            added=None,
            removed=None,
            old_path=old_path,
            old_mode=None if old_mode == _NO_FILE else old_mode,
            new_mode=None if new_mode == _NO_FILE else new_mode,
        )


def _numbered(patch: Iterable[str]) -> Iterator[DiffLine]:
    old = new = 0
    for line in patch:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield DiffLine("@", line)
            continue
        sign, text = line[:1] or " ", line[1:]
        is_old, is_new = sign in " -", sign in " +"
        numbers = old if is_old else None, new if is_new else None
        yield DiffLine(sign, text[:MAX_LINE], *numbers, is_cut=len(text) > MAX_LINE)
        old, new = old + is_old, new + is_new


def _size(line: str) -> int:
    return 1 + min(len(line), MAX_LINE) // _CHARACTERS_PER_LINE


class _Enough(Exception):
    """The rest of the patch would not be shown."""


class _PatchReader:
    """Splits a streamed patch by file, and holds no more of it than can be shown."""

    def __init__(self, limits: Limits) -> None:
        self.files: dict[int, tuple[DiffLine, ...] | None] = {}
        self._limits = limits
        self._index = -1
        self._heading = self._partial = ""
        self._in_hunks = False
        self._patch: list[str] = []

    def feed(self, stream: str, text: str) -> None:
        if stream != "stdout":
            return
        *lines, partial = (self._partial + text).split("\n")
        self._partial = partial[: MAX_LINE + _OVERLAP]
        for line in lines:
            if line.startswith("diff --git "):
                self._begin_file(line)
            elif self._in_hunks or line.startswith("@@"):
                self._in_hunks = True
                if len(self._patch) <= self._limits.room_for(self._index):
                    self._patch.append(line[: MAX_LINE + _OVERLAP])

    def end_file(self) -> None:
        self.files[self._index] = self._limits.take(self._index, self._patch)

    def _begin_file(self, heading: str) -> None:
        self._in_hunks = False
        if heading == self._heading:  # a file that became a link is removed, then added
            return
        self.end_file()
        self._index, self._heading, self._patch = self._index + 1, heading, []
        if self._limits.is_past_last(self._index):
            raise _Enough
