"""Making other people's text fit for a prompt: only what a reader saw, bounded and marked."""

import re
from hashlib import sha256

from boardbot.markdown.html_comments import without_comments, without_comments_mid_line
from boardbot.tickets.invisible import without_invisible
from boardbot.tickets.terminal_codes import without_codes

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def visible_markdown(text: str) -> str:
    # Comments go first: an invisible character can be what keeps a line from opening a code fence.
    return visible_text(without_comments(text))


def visible_argument(text: str) -> str:
    """Markdown that followed a command on its line."""
    return visible_text(without_comments_mid_line(text))


def visible_html(text: str) -> str:
    return visible_text(_COMMENT.sub("", text))


def visible_text(text: str) -> str:
    return without_invisible(without_codes(re.sub(r"\r\n?", "\n", text)))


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
