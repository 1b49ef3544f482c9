"""Which lines of a comment are its own top-level prose, as a Markdown parser sees it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token


def _parser(nesting: int) -> MarkdownIt:
    # With underlined headings, the dashes of a signature would turn a command into a title.
    markdown = MarkdownIt("commonmark", {"maxNesting": nesting})
    return markdown.enable(["table", "strikethrough"]).disable("lheading")


_BLOCKS = _parser(20).disable("inline")
_INLINE = _parser(4).disable(["emphasis", "entity"])  # each level is one more pass over `[[[`
_FLAG = "\ue000"  # put with its number before a line, to find it again among the tokens
_FLAGGED = re.compile(f"{_FLAG}(\\d+){_FLAG}")
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([a-z][a-z0-9-]*)", re.IGNORECASE | re.DOTALL)
_VOID = frozenset({"br", "hr", "img", "source", "wbr", "input", "meta", "link", "col"})
# These hide or quote all that follows, closed or not. Others may be only a `List<String>`.
_ENGULFING = frozenset({"details", "blockquote", "pre", "code", "q", "del", "s", "table"})


def code_lines(lines: Sequence[str]) -> set[int]:
    return {
        number
        for token in _BLOCKS.parse("\n".join(lines))
        if token.type in ("fence", "code_block") and token.map
        for number in range(*token.map)
    }


def top_level(lines: Sequence[str], candidates: Collection[int]) -> list[int]:
    """Those of the candidate lines that do not start in a quote, list, table, code or HTML."""
    flagged = [line.replace(_FLAG, "") for line in lines]
    for number in candidates:
        indent = len(flagged[number]) - len(flagged[number].lstrip(" \t"))
        flagged[number] = (
            f"{flagged[number][:indent]}{_FLAG}{number}{_FLAG}{flagged[number][indent:]}"
        )
    return [number for number, is_top in _own_words("\n".join(flagged)) if is_top]


def mentioning(lines: Sequence[str], mention: re.Pattern[str]) -> set[int]:
    """The lines with a mention in the writer's own words: not in a quote, code, a link or HTML."""
    flagged = [
        mention.sub(rf"{_FLAG}{number}{_FLAG}\g<0>", line.replace(_FLAG, ""))
        for number, line in enumerate(lines)
    ]
    return {number for number, _ in _own_words("\n".join(flagged))}


def _own_words(source: str) -> Iterator[tuple[int, bool]]:
    """Each flag that stands in the open, and whether it is in a top-level paragraph."""
    html = _OpenHtml(source)
    references: dict[str, object] = {}
    quotes = 0
    tokens = _BLOCKS.parse(source, references)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.tag == "blockquote":
            quotes += token.nesting
        elif token.type == "html_block":
            html.read(token.content)
        elif token.type == "inline" and ("<" in token.content or _FLAG in token.content):
            inline = _INLINE.parseInline(token.content, references)[0].children or []
            in_the_open = _in_the_open(inline, html)
            is_top = bool(before and before.type == "paragraph_open" and before.level == 0)
            if not quotes:
                yield from ((number, is_top) for number in in_the_open)


class _OpenHtml:
    """The elements that are open at some point of a comment. They can span paragraphs."""

    def __init__(self, source: str) -> None:
        closed = {name.lower() for name in re.findall(r"</([A-Za-z][A-Za-z0-9-]*)", source)}
        self._counted = (closed | _ENGULFING) - _VOID
        self._open: Counter[str] = Counter()
        self.depth = 0

    def read(self, html: str) -> None:
        for tag in _TAG.finditer(html):
            name = (tag[2] or "").lower()
            if not name and not tag[0].endswith("-->"):
                self.depth += 1  # a comment that runs on past its block
            elif name in self._counted and (not tag[1] or self._open[name]):
                step = -1 if tag[1] else 1
                self._open[name] += step
                self.depth += step


def _in_the_open(inline: Sequence[Token], html: _OpenHtml) -> list[int]:
    found: list[int] = []
    depth = 0  # of links and struck-out text
    for token in inline:
        depth += token.nesting
        if token.type == "html_inline":
            html.read(token.content)
        elif token.type == "text" and not depth and not html.depth:
            found += map(int, _FLAGGED.findall(token.content))
    return found
