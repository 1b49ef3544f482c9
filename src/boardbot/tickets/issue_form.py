"""An issue's body read as a form: headings, each with its value. What GitHub hides is not read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from markdown_it import MarkdownIt

from boardbot.tickets.base import TicketType
from boardbot.tickets.layouts import squeeze

# The first heading of each is the one that boardbot's own forms have.
HEADINGS = {
    "type": ("Ticket type", "Type"),
    "column": ("Column",),
    "mode": ("Mode",),
    "repo": ("Repository", "Repo"),
    "base": ("Base branch", "Base"),
    "agent": ("Agent",),
    "model": ("Model",),
    "thinking": ("Thinking", "Thinking level"),
    "request": ("Request", "Description"),
    "command": ("Command", "Skill"),
    "arguments": ("Arguments",),
    "schedule": ("Schedule", "Cron"),
    "zone": ("Time zone",),
    "steps": ("Steps", "Pipeline"),
    "objective": ("Objective",),
    "check": ("Check command", "Check"),
    "rounds": ("Rounds", "Max rounds"),
}
_KEYS = {squeeze(heading): key for key, headings in HEADINGS.items() for heading in headings}
_MARKDOWN = MarkdownIt("commonmark").disable("inline")
_HEADING = re.compile(r" {0,3}(?:(#{1,6})(?![#\d])(.*)|\*\*([^*]{1,40})\*\*:?\s*)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_UNSEEN = re.compile(r"[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_EMPTY = ("noresponse", "none")


@dataclass(frozen=True)
class Form:
    values: Mapping[str, str]
    repeated: frozenset[str]  # keys that are given twice, with different values
    is_ours: bool  # a team's own template may have a `Model` or a `Type` that means something else

    def line(self, key: str) -> str:
        """A field of one line. Whatever follows that is a remark."""
        line = self.values.get(key, "").partition("\n")[0].strip()
        wrapped = re.fullmatch(r"`+([^`]+)`+|\"([^\"]+)\"|“([^”]+)”|'([^']+)'", line)
        return next(filter(None, wrapped.groups())).strip() if wrapped else line


def resembles_type(value: str) -> bool:
    """`epik` is a slip, but `bug` is a team's own kind of issue."""
    return bool(get_close_matches(squeeze(value), list(TicketType), cutoff=0.75))


@lru_cache(maxsize=32)
def read_form(body: str) -> Form:
    sections: list[tuple[str, list[str]]] = []
    for line, is_code in _visible_lines(body):
        heading = None if is_code else _HEADING.fullmatch(line)
        name = squeeze(heading[2] or heading[3] or "") if heading else ""
        if heading and (name in _KEYS or 0 < len(heading[1] or "") <= 3):
            sections.append((name, []))
        elif sections:
            sections[-1][1].append(line)
    values: dict[str, str] = {}
    repeated = set()
    for name, lines in sections:
        value = "\n".join(line.rstrip() for line in lines).strip()
        is_given = name in _KEYS and value and squeeze(value.partition("\n")[0]) not in _EMPTY
        if is_given and values.setdefault(_KEYS[name], value) != value:
            repeated.add(_KEYS[name])
    names = {name for name, _ in sections}
    if "type" in values:
        is_ours = "tickettype" in names or resembles_type(values["type"].partition("\n")[0])
    else:
        is_ours = "tickettype" in names or names <= _KEYS.keys()
    return Form(values, frozenset(repeated), is_ours)


def _visible_lines(body: str) -> Iterator[tuple[str, bool]]:
    """The source, since Markdown would eat a cron line's stars, and whether each line is code."""
    text = re.sub(r"\r\n?", "\n", _UNSEEN.sub("", body)).replace("\xa0", " ")
    lines, end = text.split("\n"), 0
    for block in _MARKDOWN.parse(text):
        if block.level or block.map is None:
            continue
        if block.map[0] > end:
            yield "", False
        end = block.map[1]
        if block.type in ("fence", "code_block"):
            yield from ((line, True) for line in block.content.splitlines())
        else:
            source = _COMMENT.sub("", "\n".join(lines[block.map[0] : end]))
            yield from ((line, False) for line in source.split("\n"))
