"""One signed POST to `BOARDBOT_NOTIFY_URL`, and what its answer means."""

import asyncio
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import httpx

from boardbot.github.responses import retry_after
from boardbot.settings import Settings
from boardbot.store import secret_keys
from boardbot.store.database import Database

TIMEOUT_SECONDS = 10.0  # for the whole exchange
_PASSING = (408, 425, 429)


@dataclass(frozen=True)
class Failure:
    cause: str  # never the URL, nor the receiver's words, which may repeat it
    is_lasting: bool = False
    retry_after: float | None = None


def signing_secret(settings: Settings, database: Database) -> str:
    """The operator's secret, or a random one. GitHub's would let a receiver forge webhooks."""
    return settings.notify_secret or database.write_now(
        lambda tx: secret_keys.get_or_create(tx, "notifications").hex()
    )


class Endpoint:
    def __init__(self, url: str, secret: str) -> None:
        self._url, self._secret = url, secret.encode()
        # Like GitHub's client, it takes the proxy and the authorities from the environment.
        self._http = httpx.AsyncClient(headers={"User-Agent": "boardbot"}, timeout=None)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def post(self, payload: Mapping[str, object], now: datetime) -> Failure | None:
        body = json.dumps(payload).encode()
        headers = {
            "Content-Type": "application/json",
            "X-Boardbot-Event": str(payload["event"]),
            "X-Boardbot-Delivery": str(payload["id"]),
            "X-Hub-Signature-256": f"sha256={hmac.digest(self._secret, body, 'sha256').hex()}",
        }
        request = self._http.stream("POST", self._url, content=body, headers=headers)
        try:
            # The answer's body is never read, so it may be of any size.
            async with asyncio.timeout(TIMEOUT_SECONDS), request as response:
                status, wait = response.status_code, retry_after(response.headers, now)
        except TimeoutError:
            return Failure(f"No answer within {TIMEOUT_SECONDS:g} seconds")
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            cause = "its certificate is not trusted" if is_untrusted else type(error).__name__
            return Failure(f"No answer: {cause}")
        if response.is_success:
            return None
        cause = f"HTTP {status}" + (", and no redirect is followed" if response.is_redirect else "")
        return Failure(cause, is_lasting=status < 500 and status not in _PASSING, retry_after=wait)
