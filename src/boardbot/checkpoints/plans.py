"""A plan in a comment: its Markdown, its graph drawn with Mermaid, and its page in outline."""

import re
from functools import lru_cache
from html.parser import HTMLParser

from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, grouped
from boardbot.tickets.model.plans import Graph, Plan

DIAGRAM_TITLE = "The flow"
_SHAPES = {"start": '(["{}"])', "action": '["{}"]', "decision": '{{"{}"}}', "end": '(["{}"])'}
_MAX_DIAGRAM = 40_000  # Mermaid draws nothing past 50,000 characters
_MAX_OUTLINE = 300
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BREAKS = frozenset(
    {*_HEADINGS, "p", "li", "div", "tr", "dt", "dd", "section", "summary", "figcaption", "pre"}
)
_UNSHOWN = ("script", "style", "template", "title", "svg")


def show_plan(document: Document, plan: Plan, page_url: str | None, *, is_open: bool) -> None:
    if plan.html and page_url:
        document.say(f"{escape.link('Open the plan’s page', page_url)} to see all of it.")
    if plan.graph:
        document.fold(DIAGRAM_TITLE, [mermaid(plan.graph)], is_open=is_open)
    document.fold("The plan", sanitize.blocks(plan.markdown), is_open=is_open)
    if plan.graph:
        document.fold("Each step", grouped(_steps(plan.graph)))
    if plan.html:
        document.fold("Outline of the page", grouped(outline(plan.html)), is_open=is_open)


def mermaid(graph: Graph) -> str:
    """The graph as a Mermaid block. Nodes are renamed, as an agent's ids may be keywords."""
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes, 1)}
    for limit in (200, 40, 10):
        lines = ["flowchart TD"]
        for node in graph.nodes:
            label = _label(node.label, limit) or names[node.id]
            lines.append(f"    {names[node.id]}{_SHAPES[node.kind].format(label)}")
        for edge in graph.edges:
            arrow = f'-->|"{label}"|' if (label := _label(edge.label, limit)) else "-->"
            lines.append(f"    {names[edge.source]} {arrow} {names[edge.target]}")
        if len(source := "\n".join(lines)) <= _MAX_DIAGRAM:
            break
    return f"```mermaid\n{source}\n```"


@lru_cache(maxsize=16)
def outline(html: str) -> tuple[str, ...]:
    """A page's text as a list, one line for each element, under its headings."""
    reader = _Outliner()
    # `<![` is no HTML, and some versions of the parser raise an error at it.
    # Nor is it closed: that takes quadratic time over a tag that never ends.
    reader.feed(html.replace("<![", "<!") + "\n")
    reader.end_line()
    lines = reader.lines[:_MAX_OUTLINE] or ["- The page holds no text."]
    if more := len(reader.lines[_MAX_OUTLINE:]):
        lines.append(f"- … and {more:,} more")
    return tuple(lines)


def _label(text: str, limit: int) -> str:
    text = escape.clip(escape.one_line(text), limit)
    return re.sub(r"[^\w ,.?!'/+=…-]", lambda found: f"#{ord(found[0])};", text)


def _steps(graph: Graph) -> list[str]:
    """The graph in words, which is also what a mail or the mobile app can show."""
    numbers = {node.id: number for number, node in enumerate(graph.nodes, 1)}
    lines = []
    for node in graph.nodes:
        label, detail = escape.plain(node.label), escape.plain(node.detail, 2000)
        lines.append(f"- **Step {numbers[node.id]}.** {label}{f': {detail}' if detail else ''}")
        for edge in graph.edges:
            if edge.source == node.id:
                when = escape.plain(edge.label) or "then"
                lines.append(f"  - {when} → step {numbers[edge.target]}")
    return lines


class _Outliner(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._text: list[str] = []
        self._hidden_by: str | None = None
        self._in_heading = self._under_heading = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSHOWN:
            self._hidden_by = self._hidden_by or tag
        elif tag in _BREAKS:
            self.end_line()
            self._in_heading = tag in _HEADINGS
        elif tag in ("br", "td", "th", "button", "label", "option"):
            self._text.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = None
        elif tag in _BREAKS:
            self.end_line()

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self._text.append(data)

    def end_line(self) -> None:
        text = escape.plain("".join(self._text), 500)
        if text and self._in_heading:
            self.lines.append(f"- **{text}**")
            self._under_heading = True
        elif text:
            self.lines.append(f"{'  ' if self._under_heading else ''}- {text}")
        self._text, self._in_heading = [], False
