"""What every page shares: templates, protective headers, addresses and reading a form."""

from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from boardbot.markdown import escape
from boardbot.messages import phrases
from boardbot.redaction import Redactor
from boardbot.settings import Settings
from boardbot.tickets.bounded_markdown import BoundedMarkdown, TooComplex, budget_for
from boardbot.tickets.invisible import is_invisible
from boardbot.webhooks.receiver import read_body

Form = ImmutableMultiDict[str, str]
MAX_FORM = 1024 * 1024
_MAX_FIELDS = 1000
PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_MARKDOWN = BoundedMarkdown(
    enable=["table", "strikethrough"], disable=["image"], html=False, breaks=True
)


class Problem(Exception):
    """Ends a request with a page that says what is wrong, and what to do."""

    def __init__(self, status: int, title: str, advice: str = "") -> None:
        self.status, self.title, self.advice = status, title, advice


def markdown(text: str) -> Markup:
    # The joiners are there to stop GitHub's mentions, and would only spoil what is copied.
    try:
        html = _MARKDOWN.render(text).replace(escape.JOINER, "")
    except TooComplex:
        return Markup("<pre><code>{}</code></pre>").format(text.replace(escape.JOINER, ""))
    html = html.replace(' style="text-align:', ' class="align-')  # the policy bars styles
    scrolling = '<div class="scrolls" role="group" aria-label="Table" tabindex="0"><table>'
    return Markup(html.replace("<table>", scrolling).replace("</table>", "</table></div>"))


def inline(text: str) -> Markup:
    try:
        with budget_for(text):
            return Markup(_MARKDOWN.renderInline(text).replace(escape.JOINER, ""))
    except TooComplex:
        return Markup.escape(text.replace(escape.JOINER, ""))


def spelled_out(code: str) -> Markup:
    """Code as text, with each character that could hide in it, or reorder it, shown by number."""
    if code.isascii() and code.replace("\t", "").isprintable():
        return Markup.escape(code)
    marks = {
        ord(each): f"<mark>{_number_of(each)}</mark>" for each in set(code) if is_invisible(each)
    }
    return Markup(str(Markup.escape(code)).translate(marks))


def _number_of(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # Python's escape for a byte that is not UTF-8
        return f"0x{character.encode(errors='surrogateescape').hex().upper()}"
    return f"U+{ord(character):04X}"


@cache
def static_text(name: str) -> str:
    return files("boardbot.web").joinpath("static", name).read_text("utf-8")


def static_files() -> Mount:
    return Mount("/static", StaticFiles(packages=[("boardbot.web", "static")]))


class Renderer:
    def __init__(self, settings: Settings, redactor: Redactor) -> None:
        self._public_url = settings.public_url
        self._redactor = redactor
        self.root = urlsplit(settings.public_url or "").path  # a proxy's prefix
        self._templates = Environment(
            loader=PackageLoader("boardbot.web"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=self._redacted,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= {
            "markdown": markdown,
            "inline": inline,
            "spelled_out": lambda code: spelled_out(redactor.redact(code)),
            "number": "{:,}".format,
            "one_line": escape.one_line,
            "moment": phrases.moment,
            "cost": phrases.cost,
        }
        self._templates.globals |= {"root": self.root, "static": self._static, "session": None}

    def address(self, request: Request) -> str:
        """Where browsers reach this service."""
        return self._public_url or str(request.base_url).rstrip("/")

    def text(self, template: str, /, **values: Any) -> str:
        return self._templates.get_template(template).render(values)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        headers = PRIVATE | {"Content-Security-Policy": _POLICY}
        body = self.text(template, **values).encode(errors="replace")
        return HTMLResponse(body, status, headers)

    def problem(self, problem: Problem, **values: Any) -> Response:
        return self.page("problem.html", problem.status, problem=problem, **values)

    def redirect(self, path: str) -> Response:
        return RedirectResponse(self.root + path, 303, PRIVATE)

    def _static(self, name: str) -> str:
        version = sha256(static_text(name).encode()).hexdigest()[:8]
        return f"{self.root}/static/{name}?v={version}"

    def _redacted(self, value: object) -> object:
        if isinstance(value, Markup):
            return Markup(self._redactor.redact(value))
        return self._redactor.redact(value) if isinstance(value, str) else value


async def read_form(request: Request) -> Form:
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise Problem(403, "This form came from another site", "Nothing was done.")
    too_large = Problem(413, "That is too much to send", "Go back, and shorten what you typed.")
    try:
        body = await read_body(request, MAX_FORM)
        if body is None:
            raise too_large
        fields = parse_qsl(body.decode(errors="replace"), True, max_num_fields=_MAX_FIELDS)
    except (ValueError, ClientDisconnect):
        raise too_large from None
    return Form([(name, escape.unix_lines(value).replace("\0", "")) for name, value in fields])


def whole_number(values: Mapping[str, str], name: str) -> int:
    """A parameter as a number. 0 if it is absent, or is none that a database could hold."""
    text = values.get(name, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 16 else 0
