"""Signing in with GitHub: its web flow, with PKCE."""

import hmac
import re
import secrets
from base64 import urlsafe_b64encode
from datetime import timedelta
from hashlib import sha256
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from boardbot.github import Authorization, GitHubError
from boardbot.github.web_urls import sign_in_url
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.sessions import Cookie
from boardbot.web.rendering import PRIVATE, Problem, read_form
from boardbot.web.setup.manifest import CALLBACK_PATH

_TIME_TO_SIGN_IN = timedelta(minutes=10)
_OWN_PAGE = re.compile(r"/(tickets/[0-9-]{1,40})?(\?[\w=&%+.-]{0,300})?", re.ASCII)
_FAILED = "Signing in did not work"


async def start(context: PageContext, request: Request) -> Response:
    """Redirect to GitHub. The attempt is kept in a cookie, so strangers fill no table."""
    settings = context.service.settings
    if not (settings.client_id and settings.client_secret):
        return context.ask_to_sign_in(request)
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
    callback = context.render.address(request) + CALLBACK_PATH
    url = sign_in_url(settings.github_url, settings.client_id, callback, state, challenge)
    response = RedirectResponse(url, 303, PRIVATE)
    back = quote(_own_page(request.query_params.get("next", "")), safe="")
    _attempt(context).set(response, f"{state}:{verifier}:{back}")
    return response


async def finish(context: PageContext, request: Request) -> Response:
    settings, query = context.service.settings, request.query_params
    state, verifier, back = [*_attempt(context).read(request).split(":"), "", ""][:3]
    if not state or not hmac.compare_digest(state.encode(), query.get("state", "").encode()):
        raise Problem(400, _FAILED, "It took too long, or did not begin in this browser.")
    if not query.get("code"):
        raise Problem(403, _FAILED, "It was cancelled, or GitHub refused it.")
    authorization = Authorization(
        client_id=settings.client_id or "",
        client_secret=settings.client_secret or "",
        code=query["code"],
        code_verifier=verifier,
        redirect_uri=context.render.address(request) + CALLBACK_PATH,
    )
    code_exchange = context.service.context.github.code_exchange
    try:
        login = await code_exchange.signed_in(settings.github_url, authorization)
    except GitHubError as error:
        raise Problem(502, _FAILED, f"GitHub did not confirm it: {error}.") from None
    response = context.render.redirect(_own_page(unquote(back)))
    _attempt(context).clear(response)
    await context.sessions.begin(login, response)
    return response


async def sign_out(context: PageContext, request: Request) -> Response:
    form, session = await read_form(request), await context.sessions.of(request)
    if session and not session.vouches_for(form.get("csrf", "")):
        raise Problem(403, "You are still signed in", "Reload the page, and sign out again.")
    response = context.render.redirect("/")
    if session:
        await context.sessions.end(request, response)
    return response


def _attempt(context: PageContext) -> Cookie:
    return Cookie("boardbot_sign_in", _TIME_TO_SIGN_IN, secure=context.is_secure)


def _own_page(path: str) -> str:
    return path if _OWN_PAGE.fullmatch(path) else "/"
