"""Other people's Markdown, parsed and written out again with only its harmless formatting.

The result is a series of blocks. Each is complete in itself and small, so a comment can be
split between any two. HTML is shown as typed, and an image becomes a link. Text that is a
`whole_page`, and not a quotation in a comment of boardbot's, keeps its headings and task boxes.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from boardbot.markdown import escape
from boardbot.markdown.html_comments import without_comments
from boardbot.tickets.bounded_markdown import BoundedMarkdown, TooComplex, budget_for, spend
from boardbot.tickets.terminal_codes import without_codes

MAX_BLOCK = 12_000
MAX_SOURCE = 500_000  # more than all the parts of a comment can hold
_MAX_STEPS = 75_000  # about enough for a plan that fills a whole comment
_MAX_DEPTH = 16  # the parser drops whatever is nested past 20
_MARKDOWN = BoundedMarkdown(enable=["table", "strikethrough"], disable=["inline"], html=False)
_DRAWN = ("mermaid", "geojson", "topojson", "stl", "math", "suggestion")  # not shown as text
_EMPHASIS = {"em": "*", "strong": "**", "s": "~~"}
_ALIGNMENT = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}
_TASK = re.compile(r"\\\[([ xX])\\\] ")
_SKIP_CI = re.compile(r"\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]", re.IGNORECASE)
_FOLD = re.compile(
    r"(?P<code>^[ \t]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*+(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`++)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`))"
    r"|<summary>(?P<summary>[^<\n]{1,200})</summary>|</?details(?: open)?>",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


@lru_cache(maxsize=256)  # every sync renders all of a ticket's comments again
def blocks(text: str, *, whole_page: bool = False) -> tuple[str, ...]:
    source = escape.unix_lines(without_codes(text[:MAX_SOURCE]))
    with budget_for(source, _MAX_STEPS):
        return tuple(_bounded(without_html_layout(source) if whole_page else source, whole_page))


def prose(text: str) -> str:
    return "\n\n".join(blocks(text))


def without_html_layout(text: str) -> str:
    """Drop a template's HTML comments and open its folds, except in code."""

    def kept(found: re.Match[str]) -> str:
        return f"\n**{found['summary'].strip()}**\n" if found["summary"] else found["code"] or ""

    return _FOLD.sub(kept, without_comments(escape.unix_lines(text)))


def without_ci_skips(text: str) -> str:
    """Break `[skip ci]` and its kin, in text that may become a commit's message."""
    return _SKIP_CI.sub(r"(\1)", text)


def fences(text: str, language: str = "") -> list[str]:
    """Text exactly as it is, in as many blocks as it takes."""
    if len(text) <= MAX_BLOCK and len(whole := escape.fence(text, language)) <= MAX_BLOCK:
        return [whole]
    return [block for piece in _pieces(text[:MAX_SOURCE]) for block in fences(piece, language)]


def quotation(text: str, *, as_typed: bool) -> list[str]:
    """Someone's words as blocks. What was typed on a web page is not Markdown."""
    if not as_typed or not text:
        return [*map(quoted, blocks(text))]
    lines = text.split("\n")
    if len(text) <= MAX_BLOCK // 6 and "\n\n\n" not in text:  # prose wraps, and a fence does not
        escaped = [escape.plain(line, MAX_BLOCK) for line in lines]
        if escaped == lines or escape.one_line(text) == text:
            return [quoted("\n".join(escaped))]
    return fences(text)


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def _bounded(source: str, whole_page: bool) -> Iterator[str]:
    """The source's blocks. From where it is too complex to format, it is shown as typed."""
    lines, done = source.split("\n"), 0
    references: dict[str, object] = {}
    try:
        tokens = _MARKDOWN.parse(source, references)
        if any(token.level > _MAX_DEPTH for token in tokens):
            raise TooComplex
        starts = [n for n, token in enumerate(tokens) if not token.level and token.nesting >= 0]
        for first, following in pairwise([*starts, len(tokens)]):
            opening = tokens[first]
            start, end = opening.map or (0, len(lines))
            typed = "\n".join(lines[start:end])
            if opening.type in ("fence", "code_block"):
                spend(10)
                yield from fences(opening.content, _language(opening.info))
            elif (
                block := _formatted(typed, tokens[first:following], references, whole_page)
            ) is None:
                for piece in _pieces(typed):
                    yield from _bounded(piece, whole_page)
            elif block:
                yield block
            done = end
    except TooComplex:
        yield from fences("\n".join(lines[done:]))


def _formatted(
    typed: str, tokens: list[Token], references: dict[str, object], whole_page: bool
) -> str | None:
    """One top-level block, or None if it is too long to be one."""
    if len(typed) > MAX_BLOCK:
        return None
    spend(3 * len(tokens) + len(typed) / 5)
    # The tree would also nest inline tokens, which have no limit to their depth.
    for token in tokens:
        if token.type == "inline":
            token.content = _inline(_MARKDOWN.spans(token.content, references))
    block = _block(SyntaxTreeNode(tokens, create_root=False), whole_page)
    return block if len(block) <= MAX_BLOCK else None


def _pieces(text: str) -> Iterator[str]:
    """Split text in two or more, at a line's end where there is one, and else at a space."""
    size, start = max(min(len(text) * 2 // 3, MAX_BLOCK * 3 // 4), 1), 0
    while len(text) - start > size:
        low, high = start + size // 2, start + size
        cut = text.rfind("\n", low, high) + 1 or text.rfind(" ", low, high) + 1 or high
        yield text[start:cut]
        start = cut
    yield text[start:]


def _block(node: SyntaxTreeNode, whole_page: bool) -> str:
    match node.type:
        case "paragraph":
            lines = map(escape.as_paragraph_line, node.children[0].content.split("\n"))
            return "\n".join(filter(None, lines))
        case "heading":  # in a comment, always smaller than boardbot's own
            level = min(int(node.tag[1]) + (0 if whole_page else 3), 6)
            return f"{'#' * level} {' '.join(node.children[0].content.split())}".rstrip()
        case "fence" | "code_block":
            return escape.fence(node.content, _language(node.info))
        case "blockquote":
            return quoted(_contents(node, whole_page))
        case "bullet_list" | "ordered_list":
            return _list(node, whole_page)
        case "table":
            return _table(node)
    return "___"


def _contents(node: SyntaxTreeNode, whole_page: bool) -> str:
    text, after_paragraph = "", False
    for child in node.children:
        if block := _block(child, whole_page):
            is_tight = after_paragraph and child.type == "bullet_list"
            text += ("" if not text else "\n" if is_tight else "\n\n") + block
            after_paragraph = child.type == "paragraph"
    return text


def _list(node: SyntaxTreeNode, whole_page: bool) -> str:
    start = min(int(node.attrs.get("start", 1)), 10**8)
    lines = []
    items = (_contents(child, whole_page) for child in node.children)
    for number, item in enumerate(filter(None, items), start):
        if task := _TASK.match(item):
            box = f"[{task[1].lower()}]" if whole_page else "☐" if task[1] == " " else "☑"
            item = f"{box} {item[task.end() :]}"
        bullet = f"{number}. " if node.type == "ordered_list" else "- "
        first, *rest = item.split("\n")
        lines += [bullet + first, *(" " * len(bullet) + line if line else "" for line in rest)]
    return "\n".join(lines)


def _table(node: SyntaxTreeNode) -> str:
    rows = [row.children for part in node.children for row in part.children]
    head, *body = (escape.table_row(*(cell.children[0].content for cell in row)) for row in rows)
    rule = (_ALIGNMENT.get(str(cell.attrs.get("style")), "---") for cell in rows[0])
    return "\n".join([head, escape.table_row(*rule), *body])


def _language(info: str) -> str:
    name = next(iter(info.lower().split()), "")
    return name if re.fullmatch(r"[a-z0-9+#-]{1,20}", name) and name not in _DRAWN else ""


def _inline(tokens: Sequence[Token]) -> str:
    pieces = [""]
    remaining = iter(tokens)
    for token in remaining:
        if token.type in ("link_open", "image"):
            piece = _link(token, remaining)
        elif token.type == "code_inline":
            piece = escape.code(token.content, MAX_SOURCE)
        elif token.type in ("softbreak", "hardbreak"):
            piece = "\n"
        else:
            piece = _EMPHASIS.get(token.tag) or escape.escaped(token.content)
        spend(3 + len(piece) / 20 + piece.count("\\"))
        # Side by side, these would make an image or a different code span.
        if pieces[-1][-1:] + piece[:1] in ("![", "``"):
            pieces.append(escape.JOINER)
        if piece:
            pieces.append(piece)
    return "".join(pieces)


def _link(opening: Token, remaining: Iterator[Token]) -> str:
    if opening.type == "image":
        url, label = opening.attrs["src"], f"image: {opening.content}".removesuffix(": ")
    else:
        url, label, depth = opening.attrs["href"], "", 1
        for token in remaining:
            depth += token.nesting if token.tag == "a" else 0
            if not depth:
                break
            label += " " if token.tag == "br" else token.content
    shown = escape.escaped(label, links=False) or "link"
    # A reference can repeat one long address any number of times.
    linked = escape.link(shown, str(url)) if len(str(url)) <= 2000 else shown
    # A bare label must not join the text around it into an address.
    return linked if linked != shown else f"{escape.JOINER}{shown}{escape.JOINER}"
