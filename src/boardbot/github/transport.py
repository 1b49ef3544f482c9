"""The HTTP exchange itself, on connections that every installation shares."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager
from http.cookiejar import DefaultCookiePolicy

import httpx
from githubkit import GitHubCore, UnauthAuthStrategy
from githubkit.exception import RequestError

from boardbot.clock import Clock
from boardbot.github.requests import Request
from boardbot.github.responses import Response

# The one version that github.com and every supported Enterprise Server both accept.
API_VERSION = "2022-11-28"
TIMEOUT = httpx.Timeout(20.0, connect=5.0)
DEADLINE = 90.0  # for a whole exchange, since a trickling body never trips a read timeout
MOST_REDIRECTS = 5

_REDIRECTS = (301, 302, 307, 308)
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class NoResponse(Exception):
    """The network or GitHub failed, perhaps only for a moment."""

    def __init__(self, reason: str, *, sent: bool, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.sent = sent
        self.retry_after = retry_after


class Transport(GitHubCore[UnauthAuthStrategy]):
    """githubkit with its retries, caches and redirects off: each can repeat or lose a write."""

    def __init__(self, api_url: str, clock: Clock) -> None:
        super().__init__(
            base_url=api_url,
            user_agent="boardbot",
            timeout=TIMEOUT,
            auto_retry=False,
            http_cache=False,
            follow_redirects=False,
        )
        self._clock = clock
        self._root = api_url.rstrip("/")
        self.graphql_url = re.sub(r"/api/v3$", "/api", self._root) + "/graphql"
        self._http = httpx.AsyncClient(
            headers={
                "User-Agent": self.config.user_agent,
                "Accept": self.config.accept,
                "Cache-Control": "no-cache",
            },
            timeout=self.config.timeout,
            limits=httpx.Limits(keepalive_expiry=30.0),
            event_hooks={"response": [_raise_if_failed]},
        )
        # Different accounts share this client, so it must remember nothing of any of them.
        self._http.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))

    @asynccontextmanager
    async def get_async_client(self) -> AsyncGenerator[httpx.AsyncClient, None]:
        # githubkit would build a client, with its TLS context, for every request.
        yield self._http

    async def aclose(self) -> None:
        await self._http.aclose()

    async def exchange(self, request: Request, token: str) -> Response:
        try:
            async with asyncio.timeout(DEADLINE):
                async with aclosing(await self._follow(request, token)) as response:
                    body = await _read(response, request)
        except (RequestError, httpx.HTTPError, TimeoutError) as error:
            cause = error.exc if isinstance(error, RequestError) else error
            if not isinstance(cause, httpx.HTTPError | OSError):
                raise cause from None  # a bug here, which a retry will not fix
            reason = f"no answer from GitHub ({type(cause).__name__})"
            raise NoResponse(reason, sent=not isinstance(cause, _BEFORE_SENDING)) from cause
        return Response(response, body, request.quota_name, self._clock())

    async def _follow(self, request: Request, token: str) -> httpx.Response:
        """Send the call, and the same method and body to wherever it is redirected."""
        whole = request.path.startswith(("https://", "http://"))
        url = httpx.URL(request.path if whole else f"{self._root}/{request.path.lstrip('/')}")
        if request.params:
            url = url.copy_merge_params(request.params)
        ours = {"X-GitHub-Api-Version": API_VERSION}
        if token:
            ours["Authorization"] = f"Bearer {token}"
        for _ in range(MOST_REDIRECTS + 1):
            if _origin(url) != _origin(self.config.base_url):
                ours = {}
            response = await self._send(request, url, ours)
            if response.status_code not in _REDIRECTS or "location" not in response.headers:
                break
            await response.aread()  # frees the connection for the next request
            url = url.join(response.headers["location"])
        return response

    async def _send(
        self, request: Request, url: httpx.URL, headers: dict[str, str]
    ) -> httpx.Response:
        try:
            response = await self.arequest(
                request.method,
                url,
                json=request.json,
                headers=request.headers | headers,
                stream=True,
            )
        except RequestError as error:
            if isinstance(error.exc, httpx.HTTPStatusError):
                return error.exc.response
            raise
        return response.raw_response


async def _raise_if_failed(response: httpx.Response) -> None:
    """Fail before githubkit looks for a rate limit: it cannot parse a date in `retry-after`."""
    if response.is_error:
        await response.aread()
        response.raise_for_status()


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


async def _read(response: httpx.Response, request: Request) -> bytes:
    if request.consume is None or not response.is_success:
        return await response.aread()
    await request.consume(response.aiter_bytes())
    return b""
