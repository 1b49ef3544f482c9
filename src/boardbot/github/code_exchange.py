"""Exchanges a one-time code from a browser for a new App, or for a signed-in person's login."""

from dataclasses import dataclass, field
from typing import Any

from boardbot.github.client import segment
from boardbot.github.errors import RequestRejected, RetryLater
from boardbot.github.requests import Request
from boardbot.github.sender import OUTAGE_SECONDS
from boardbot.github.transport import NoResponse, Transport


@dataclass(frozen=True)
class NewApp:
    id: int
    url: str
    client_id: str
    client_secret: str = field(repr=False)
    private_key: str = field(repr=False)
    webhook_secret: str | None = field(repr=False)


@dataclass(frozen=True)
class Authorization:
    """The parameters of an OAuth code exchange."""

    client_id: str
    client_secret: str = field(repr=False)
    code: str = field(repr=False)
    code_verifier: str = field(repr=False)
    redirect_uri: str


class CodeExchange:
    """Exchanges one-time codes, with no retries (a code works once) and no pacing (no quota)."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def new_app(self, code: str) -> NewApp:
        app = await self._send(Request("POST", f"/app-manifests/{segment(code)}/conversions"))
        return NewApp(
            id=app["id"],
            url=app["html_url"],
            client_id=app["client_id"],
            client_secret=app["client_secret"],
            private_key=app["pem"],
            webhook_secret=app.get("webhook_secret"),
        )

    async def signed_in(self, web_url: str, authorization: Authorization) -> str:
        """The person's login. Their token is used for this alone, and is not kept."""
        url, accept = f"{web_url}/login/oauth/access_token", {"Accept": "application/json"}
        granted = await self._send(Request("POST", url, json=vars(authorization), headers=accept))
        if "access_token" not in granted:  # a refusal comes with status 200
            raise RequestRejected(
                400, granted.get("error_description") or str(granted.get("error"))
            )
        return str((await self._send(Request("GET", "/user"), granted["access_token"]))["login"])

    async def _send(self, request: Request, token: str = "") -> dict[str, Any]:
        try:
            response = await self._transport.exchange(request, token)
        except NoResponse as failure:
            raise RetryLater(OUTAGE_SECONDS, str(failure)) from failure
        if response.succeeded and isinstance(response.json, dict):
            return response.json
        if response.succeeded or response.is_outage or response.limit():
            raise RetryLater(OUTAGE_SECONDS, f"GitHub gave no usable answer ({response.status})")
        raise response.error()
