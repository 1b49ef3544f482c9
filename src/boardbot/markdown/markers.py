"""The hidden first line by which boardbot recognises what it has posted."""

import re
from urllib.parse import quote, unquote

MARKER_ROOM = 200
_MARKER = re.compile(r"<!-- boardbot:([^\s>]+) -->[ \t]*(?:[\r\n]|\Z)")


def marker(key: str) -> str:
    return f"<!-- boardbot:{quote(key, safe=':/#')} -->"


def key_of(body: str) -> str | None:
    """The key in a comment's marker. Only the first line is read: no quoted text can be there."""
    match = _MARKER.match(body)
    return unquote(match[1]) if match else None
