"""Laying a comment out: the decision on top, detail folded away, and overflow in further parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from boardbot.markdown import escape, sanitize
from boardbot.markdown.markers import MARKER_ROOM

MAX_BODY = 65_536 - MARKER_ROOM
MAX_PARTS = 8
ROOM = MAX_BODY - 1000  # the rest is for the lines that lead from part to part
_TOP_ROOM = 12_000  # kept however short the top is, so that an answer moves nothing between parts
_SHORT_TEXT, _SHORT_LINES, _PREVIEW = 900, 16, 450


@dataclass(frozen=True)
class Fold:
    """Detail behind a heading. With no title it is not folded."""

    title: str
    blocks: Sequence[str]
    is_open: bool = False

    def around(self, blocks: Sequence[str]) -> str:
        if not self.title:
            return paragraphs(*blocks)
        top = f"<details{' open' if self.is_open else ''}><summary>{self.title}</summary>"
        return paragraphs(top, *blocks, "</details>")


@dataclass
class Document:
    top: list[str] = field(default_factory=list)  # always in the first part
    folds: list[Fold] = field(default_factory=list)

    def __add__(self, other: "Document") -> "Document":
        return Document(self.top + other.top, self.folds + other.folds)

    def say(self, *blocks: str) -> None:
        self.top += filter(None, blocks)

    def fold(self, title: str, blocks: Sequence[str], *, is_open: bool = False) -> None:
        if blocks:
            self.folds.append(Fold(title, blocks, is_open))

    def quote(self, text: str, title: str, *, as_typed: bool = False) -> None:
        """Someone's words: all of them if they are few, else their start and a fold."""
        if as_typed:
            blocks = sanitize.quotation(text, as_typed=True)
            if len(text) > _SHORT_TEXT or text.count("\n") >= _SHORT_LINES:
                self.fold(title, blocks)
            else:
                self.say(*blocks)
            return
        whole = sanitize.prose(text)
        if len(whole) > _SHORT_TEXT or whole.count("\n") >= _SHORT_LINES:
            self.fold(title, sanitize.blocks(text))
            whole = _preview(text)
        self.say(whole and sanitize.quoted(whole))

    def parts(self, name: str, rest_at: str | None = None) -> list[str]:
        """The bodies to post. `rest_at` is a page that holds what even they cannot."""
        parts = [list(self.top)]
        room = ROOM - max(len(paragraphs(*self.top)), _TOP_ROOM)
        for fold in self.folds:
            frame = len(fold.around([])) + 4
            taken: list[str] = []
            room -= frame
            for block in fold.blocks:
                if len(block) + 2 > room:
                    parts[-1] += [fold.around(taken)] if taken else []
                    parts.append([])
                    taken, room = [], ROOM - frame
                taken.append(block)
                room -= len(block) + 2
            parts[-1].append(fold.around(taken))
        return _linked([paragraphs(*part) for part in parts], name, rest_at)


def paragraphs(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def grouped(lines: Iterable[str], head: str = "") -> list[str]:
    """The lines of a long list or table as blocks, each under the same head."""
    groups: list[str] = []
    for line in lines:
        if not groups or len(groups[-1]) + len(line) >= sanitize.MAX_BLOCK:
            groups.append(head)
        groups[-1] += f"\n{line}" if groups[-1] else line
    return groups


def _preview(text: str) -> str:
    start = "\n".join(escape.unix_lines(text).strip()[:_PREVIEW].split("\n")[: _SHORT_LINES // 2])
    for gap in ("\n\n", "\n", " "):
        if (cut := start.rfind(gap)) > len(start) // 4:
            return sanitize.prose(start[:cut] + (" …" if gap == " " else "\n\n…"))
    return sanitize.prose(start + "…")


def _linked(bodies: list[str], name: str, rest_at: str | None) -> list[str]:
    kept = bodies[:MAX_PARTS]
    cut = "**The rest is too long for comments, and is not shown.**"
    if rest_at:
        cut += f" {escape.link('See the ticket’s page', rest_at)}."
    return [
        paragraphs(
            f"**{name}, part {number} of {len(kept)}**" if number > 1 else "",
            body,
            f"*Continued in part {number + 1} of {len(kept)}.*" if number < len(kept) else "",
            cut if len(bodies) > len(kept) and number in (1, len(kept)) else "",
        )
        for number, body in enumerate(kept, 1)
    ]
