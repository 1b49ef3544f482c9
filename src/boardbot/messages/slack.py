"""Escaping other people's text for Slack's `mrkdwn`."""

import html
import re

from boardbot.markdown import escape

# Slack has no escape for its formatting marks, so they become characters that look alike.
_MARKS = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])")
_LOOK_ALIKES = {"*": "\u2217", "~": "\u223c", "`": "\u02cb", "_": "\uff3f"}
# Where Slack could find a mention, a channel, an address or an emoji.
_PARSED = re.compile(r"[@#:.](?=\S)")


def plain(text: str, limit: int = 200) -> str:
    """Text on one line, with no mention, link or formatting."""
    line = escape.clip(escape.one_line(text), limit)
    line = _MARKS.sub(lambda mark: _LOOK_ALIKES[mark[0]], line)
    return escaped(_PARSED.sub(rf"\g<0>{escape.JOINER}", line))


def escaped(text: str) -> str:
    return html.escape(text, quote=False)


def link(label: str, url: str) -> str:
    return f"<{escaped(url).replace('|', '%7C')}|{escaped(label)}>"
