"""Finding the issues, comments and images that a text links to, as GitHub would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_MAX_BRACKETS = 5000  # the parser is slow at each `[` that opens no link
_REPOSITORY = r"(?P<repository>[a-z0-9][\w-]{0,38}/(?!\.\.?[/#])[\w.-]{1,100})"
_NUMBER = r"(?P<number>[1-9]\d{0,8})(?!\w)"
_ANCHOR = r"(?:#(?P<kind>issuecomment-|discussion_r|r|pullrequestreview-)(?P<id>\d{1,18}))?"
_FLAGS = re.ASCII | re.IGNORECASE
_SHORT = re.compile(rf"(?<![\w/&#.-])(?:{_REPOSITORY}?#|gh-){_NUMBER}{_ANCHOR}", _FLAGS)
_ADDRESS = re.compile(r"https?://[^\s<>]+", _FLAGS)


@dataclass(frozen=True)
class Reference:
    repository: str  # in lower case
    number: int
    kind: str = ""  # of comment, as its anchor begins
    comment_id: int | None = None

    @property
    def issue(self) -> "Reference":
        return replace(self, kind="", comment_id=None)

    def __str__(self) -> str:
        anchor = f"#{self.kind}{self.comment_id}" if self.kind else ""
        return f"{self.repository}#{self.number}{anchor}"


def references_in(markdown: str, web_url: str, repository: str) -> list[Reference]:
    """What a text written in `repository` links to. Code and quoted text link to nothing."""
    found: list[Reference] = []
    quotes = 0
    for block in _parse(markdown) if re.search(r"\d", markdown) else ():
        quotes += block.nesting if block.tag == "blockquote" else 0
        in_link = False
        for token in block.children or () if not quotes else ():
            if token.tag == "a":
                in_link = token.nesting > 0
                found += _addresses(str(token.attrs.get("href", "")), web_url)
            elif token.type == "text" and not in_link:
                found += typed_references(token.content, web_url, repository)
    return list(dict.fromkeys(found))


def typed_references(text: str, web_url: str, repository: str) -> list[Reference]:
    """The references in plain text: `#1`, `GH-1`, `owner/name#1` and addresses."""
    short = [_reference(match, repository) for match in _SHORT.finditer(_ADDRESS.sub(" ", text))]
    return list(dict.fromkeys([*short, *_addresses(text, web_url)]))


def images_in(markdown: str) -> list[str]:
    """The addresses of the images that a text shows, in Markdown or in HTML."""
    if "![" not in markdown and "<img" not in markdown.lower():
        return []
    found: list[str] = []
    for block in _parse(markdown):
        for token in block.children or [block]:
            if token.type == "image":
                found.append(str(token.attrs["src"]))
            elif token.type in ("html_block", "html_inline"):
                found += images_in_html(token.content)
    return list(dict.fromkeys(filter(None, found)))


def images_in_html(html: str) -> list[str]:
    parser = _Images()
    # The parser raises on an unknown marked section, which a browser takes for a comment.
    parser.feed(html.replace("<![", "<! ["))
    return parser.sources


class _Images(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.sources: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self.sources += [value.strip() for name, value in attrs if name == "src" and value]


def _parse(markdown: str) -> list[Token]:
    return _MARKDOWN.parse("[".join(markdown.split("[", _MAX_BRACKETS)[:_MAX_BRACKETS]))


def _addresses(text: str, web_url: str) -> Iterator[Reference]:
    host = re.escape(web_url.partition("://")[2])
    page = rf"{_REPOSITORY}/(?:issues|pull)/{_NUMBER}[\w/.]*(?:\?[^#]*)?{_ANCHOR}"
    for address in _ADDRESS.findall(text):
        if match := re.match(rf"https?://(?:www\.)?{host}/{page}", address, _FLAGS):
            yield _reference(match, "")


def _reference(match: re.Match[str], repository: str) -> Reference:
    kind = (match["kind"] or "").lower()
    return Reference(
        (match["repository"] or repository).lower(),
        int(match["number"]),
        "discussion_r" if kind == "r" else kind,  # as the Files tab spells it
        int(match["id"]) if kind else None,
    )
