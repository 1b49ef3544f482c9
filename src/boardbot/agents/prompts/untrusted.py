"""Making other people's text fit for a prompt: only what a reader saw, bounded and marked."""

import re
import secrets
import unicodedata
from hashlib import sha256

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_OPENER = re.compile(r"<!--(?!-?>)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Blank to the eye, though not control or format characters: fillers, variation selectors, tags.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u3164\ufe00-\ufe0f\uffa0\ufff0-\ufff8"
    "\U000e0000-\U000e0fff]"
)


def visible_markdown(text: str) -> str:
    # Comments go first: an invisible character can be what keeps a line from opening a code fence.
    return visible_text(_without_comments(text))


def visible_html(text: str) -> str:
    return visible_text(_COMMENT.sub("", text))


def visible_text(text: str) -> str:
    text = _TERMINAL_CODE.sub("", re.sub(r"\r\n?", "\n", text))
    hidden = {
        ord(character): None
        for character in set(text) - {"\n", "\t"}
        if unicodedata.category(character) in ("Cc", "Cf", "Cs") or _BLANK.match(character)
    }
    return text.translate(hidden)


def clipped(text: str, limit: int) -> str:
    """Cut the middle out of long text: a request leads with its point, and a log ends with it."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def marked(text: str) -> str:
    """Wrap untrusted text in a tag named after its digest, so the text cannot close the tag."""
    text = text.strip("\n")
    tag = f"untrusted-{sha256(text.encode()).hexdigest()[:16]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def _without_comments(text: str) -> str:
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
