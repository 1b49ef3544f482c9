"""Signing in with GitHub: its web flow, with PKCE."""

import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta
from hashlib import sha256
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from boardbot.github import Authorization, GitHubError
from boardbot.github.web_urls import sign_in_url
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.sessions import Cookie
from boardbot.web.rendering import PRIVATE, Problem, read_form
from boardbot.web.setup.manifest import CALLBACK_PATH

_TIME_TO_SIGN_IN = timedelta(minutes=30)
_MOST_ATTEMPTS = 20  # at once, in one browser
_LONGEST_ADDRESS = 2000
_ATTEMPT = re.compile(r"[0-9a-f]{32}")
# No segment is empty, dotted or escaped, so no browser can take it for another site's.
_OWN_PAGE = re.compile(r"(?!/auth/)(?=/)(/[\w-][\w.-]*)*/?(\?[!\"$-~]*)?(#[\w-]+)?", re.ASCII)
# These run `site.js`, which keeps the proof of a sign-in. A transcript, for one, is plain text.
_KEEPS_PROOF = re.compile(r"/(stats|tickets/[0-9-]+)?([?#].*)?")
_FAILED = "Signing in did not work"


async def start(context: PageContext, request: Request) -> Response:
    """Redirect to GitHub. Each attempt has a cookie of its own, so strangers fill no table."""
    settings = context.service.settings
    if not (settings.client_id and settings.client_secret):
        return context.ask_to_sign_in(request)
    attempt, verifier = secrets.token_hex(16), secrets.token_urlsafe(48)
    # Where to return is in the state, so that it outlasts the cookie.
    state = f"{attempt}.{_encoded(_own_page(request.query_params.get('next', '')).encode())}"
    challenge = _encoded(sha256(verifier.encode()).digest())
    callback = context.render.address(request) + CALLBACK_PATH
    url = sign_in_url(settings.github_url, settings.client_id, callback, state, challenge)
    response = RedirectResponse(url, 303, PRIVATE)
    under_way = list(filter(_ATTEMPT.fullmatch, _cookie(context, "").suffixes(request)))
    for oldest in under_way[: 1 - _MOST_ATTEMPTS]:
        _cookie(context, oldest).clear(response)
    _cookie(context, attempt).set(response, verifier)
    return response


async def finish(context: PageContext, request: Request) -> Response:
    attempt, _, encoded = request.query_params.get("state", "").partition(".")
    back, cookie = _own_page(_decoded(encoded)), _cookie(context, attempt)
    verifier = cookie.read(request) if _ATTEMPT.fullmatch(attempt) else ""
    session = await context.sessions.of(request)
    if session and not verifier:  # another tab has signed in, or this is the Back button
        return context.render.redirect(back)
    try:
        login = await _login(context, request, verifier)
    except Problem as problem:
        return context.render.problem(problem, session=session, retry=context.sign_in_link(back))
    if session and session.login == login:  # a new session would outdate the other tabs' forms
        response = context.render.redirect(back)
    else:
        is_direct = context.is_secure or _KEEPS_PROOF.fullmatch(back)
        by_way_of = f"/auth/done?{urlencode({'next': back})}"
        response = context.render.redirect(back if is_direct else by_way_of)
        await context.sessions.begin(login, request, response)
    cookie.clear(response)
    return response


async def done(context: PageContext, request: Request) -> Response:
    """A page that keeps the proof of a sign-in, on the way to an address that cannot."""
    onward = _own_page(request.query_params.get("next", ""))
    return context.render.page("signed_in.html", onward=onward)


async def sign_out(context: PageContext, request: Request) -> Response:
    form, session = await read_form(request), await context.sessions.of(request)
    if session and not session.vouches_for(form.get("csrf", "")):
        raise Problem(403, "You are still signed in", "Reload the page, and sign out again.")
    response = context.render.redirect("/")
    if session:
        await context.sessions.end(request, response)
    return response


async def _login(context: PageContext, request: Request, verifier: str) -> str:
    settings, code = context.service.settings, request.query_params.get("code")
    if not verifier:
        raise Problem(400, _FAILED, "It took too long, or did not begin in this browser.")
    if not code:
        raise Problem(403, _FAILED, "It was cancelled, or GitHub refused it.")
    authorization = Authorization(
        client_id=settings.client_id or "",
        client_secret=settings.client_secret or "",
        code=code,
        code_verifier=verifier,
        redirect_uri=context.render.address(request) + CALLBACK_PATH,
    )
    code_exchange = context.service.context.github.code_exchange
    try:
        return await code_exchange.signed_in(settings.github_url, authorization)
    except GitHubError as error:
        raise Problem(502, _FAILED, f"GitHub did not confirm it: {error}.") from None


def _cookie(context: PageContext, attempt: str) -> Cookie:
    return Cookie(f"boardbot_sign_in_{attempt}", _TIME_TO_SIGN_IN, secure=context.is_secure)


def _own_page(address: str) -> str:
    return address if len(address) <= _LONGEST_ADDRESS and _OWN_PAGE.fullmatch(address) else "/"


def _encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


def _decoded(text: str) -> str:
    try:
        return urlsafe_b64decode(f"{text}==").decode()
    except ValueError:
        return ""
