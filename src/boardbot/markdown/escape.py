"""Escaping other people's text, so that Markdown shows it as typed."""

import re
from urllib.parse import quote

from boardbot.tickets.terminal_codes import without_codes

# GitHub finds mentions and closing keywords after it has undone backslashes and entities,
# so only a real character in the way stops them. This one has no width.
JOINER = "\u2060"

# Controls, direction overrides and the like. The joiners that emoji and Persian need stay.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_URL = re.compile(r"(https?://[a-z0-9][\w.~:/?#@!$&+,;=%-]*[\w/=])", re.ASCII | re.IGNORECASE)
_MARKUP = re.compile(
    r"[\\`*\[\]~|]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word does nothing
    r"|&(?!\s)"
    r"|:(?=//)|(?<=www)\.",  # GitHub's own autolinks would swallow the escapes after them
    re.IGNORECASE,
)
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?![\s\u2060])")
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[>+=:/-]|~~~|(?:#+|\*)(?:\s|$))")
_MARKER = re.compile(r"<!(?=--\s*boardbot)", re.IGNORECASE)
_CLOSING = re.compile(
    r"(?<![a-z0-9])(c(?=lose)|f(?=ix)|r(?=esolve))"
    r"(?=(?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?)[\W_]*?"
    r"(?:#\d|gh-\d|https?\\?:|\[|[\w.\\-]{1,100}/[\w.\\-]{1,200}#\d))",
    re.IGNORECASE,
)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str) -> str:
    return " ".join(_UNSEEN.sub("", " ".join(without_codes(text).split())).split())


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_mentions(text: str) -> str:
    return _MENTION.sub("@" + JOINER, text)


def without_closing(text: str) -> str:
    """Break `fixes #1` and its kin, in code too: a squashed commit's message is not Markdown."""
    return _CLOSING.sub(r"\1" + JOINER, text)


def escaped(text: str, *, links: bool = True) -> str:
    """Escape part of a line. Web addresses stay links, unless this is the text of a link."""
    text = _UNSEEN.sub("", re.sub(r"[^\S\xa0\u3000]+", " ", text))
    pieces = _URL.split(text) if links else [text]
    return "".join(
        f"<{piece}>"
        if index % 2
        else without_mentions(_MARKUP.sub(r"\\\g<0>", piece)).replace("<", "&lt;")
        for index, piece in enumerate(pieces)
    )


def as_paragraph_line(line: str) -> str:
    """Keep an escaped line from starting a list, heading or quote, or another bot's command."""
    line = line.strip()
    start = _BLOCK_START.match(line)
    return f"{line[: start.end()]}\\{line[start.end() :]}" if start else line


def plain(text: str, limit: int = 300) -> str:
    """Text on one line, with no formatting."""
    return as_paragraph_line(escaped(clip(one_line(text), limit)))


def code(text: str, limit: int = 300) -> str:
    """A code span. What could not be seen in it is spelled out."""
    text = _literal(clip(text, limit).replace("\n", "\\n")) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fence(text: str, language: str = "") -> str:
    text = _literal(text.replace("\r\n", "\n")).strip("\n")
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return f"{ticks}{language}\n{text}\n{ticks}"


def link(label: str, url: str) -> str:
    """A link, or just its label if `url` is no web address. `label` is Markdown already."""
    if not url.lower().startswith(("https://", "http://")):
        return label
    return f"[{label}]({quote(url, safe='%/:?#&=+,;', errors='replace')})"


def table_row(*cells: str) -> str:
    """A table row of Markdown cells. Bars are escaped, as even in code they end a cell."""
    shielded = (re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in cells)
    return f"| {' | '.join(shielded)} |"


def _literal(text: str) -> str:
    text = _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    # GitHub's parser knows no run of backticks past 80, so a longer one could not be fenced in.
    text = re.sub(r"`{20}(?=`)", r"\g<0>" + JOINER, text)
    return _MARKER.sub("<!" + JOINER, text)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
