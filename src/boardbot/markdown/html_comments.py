"""Removing the HTML comments that GitHub hides, and keeping each `<!--` that it shows."""

import re
import secrets

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_OPENER = re.compile(r"<!--(?!-?>)")
_LEAD = "so "


def without_comments_mid_line(text: str) -> str:
    """For text that went on from other words, such as a command's: its start opens no block."""
    return without_comments(_LEAD + text).removeprefix(_LEAD)


def without_comments(text: str) -> str:
    if "<!--" not in text:
        return text
    shown, in_html_block = _openers_by_place(text)
    kept, position = [], 0
    for opener in _OPENER.finditer(text):
        start = opener.start()
        if start < position or start in shown:
            continue
        end = text.find("-->", opener.end())
        if end < 0 and start not in in_html_block:
            continue
        kept.append(text[position:start])
        position = len(text) if end < 0 else end + len("-->")
    return "".join([*kept, text[position:]])


def _openers_by_place(text: str) -> tuple[set[int], set[int]]:
    """The offsets of each `<!--` that a reader sees, and of each one in a block of HTML.

    The parser gives no offsets within a line, so each opener is labelled with its own first.
    """
    label = secrets.token_hex(8)
    labelled = _OPENER.sub(lambda opener: f"<!--{label}{opener.start()}x", text)
    shown: set[int] = set()
    in_html_block: set[int] = set()
    for block in _MARKDOWN.parse(labelled):
        for token in block.children or [block]:
            offsets = map(int, re.findall(rf"{label}(\d+)x", token.content))
            if token.type in ("fence", "code_block", "code_inline", "text"):
                shown.update(offsets)
            elif token.type == "html_block":
                in_html_block.update(offsets)
    return shown, in_html_block
