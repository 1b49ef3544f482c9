"""The App's credentials, and the short-lived tokens that are made from them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Protocol

import jwt
from jwt.algorithms import RSAAlgorithm

from boardbot.clock import Clock
from boardbot.github.errors import GitHubError


@dataclass(frozen=True)
class Credentials:
    app_id: str
    private_key: str = field(repr=False)


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    expires_at: datetime


class TokenSource(Protocol):
    async def current(self) -> str: ...

    def discard(self, rejected: str) -> bool:
        """Forget a token that GitHub rejected, and say whether another can be had."""
        ...


@dataclass(frozen=True)
class FixedToken:
    value: str = field(repr=False)

    async def current(self) -> str:
        return self.value

    def discard(self, rejected: str) -> bool:
        return False


class RenewedToken:
    """A token that is replaced once it has less than `margin` left."""

    def __init__(
        self, issue: Callable[[], Awaitable[Token]], margin: timedelta, clock: Clock
    ) -> None:
        self._issue = issue
        self._margin = margin
        self._clock = clock
        self._token: Token | None = None
        self._renewing = asyncio.Lock()

    async def current(self) -> str:
        async with self._renewing:
            if self._token is None or self._token.expires_at - self._clock() < self._margin:
                self._token = await self._issue()
            return self._token.value

    def discard(self, rejected: str) -> bool:
        # Another request may have replaced it already.
        if self._token and self._token.value == rejected:
            self._token = None
        return True


def sign(credentials: Credentials, now: datetime) -> Token:
    """The JWT that proves we are the App. Both its times allow for a minute of clock drift."""
    expires_at = now + timedelta(minutes=9)
    claims = {"iss": credentials.app_id, "iat": now - timedelta(minutes=1), "exp": expires_at}
    try:
        return Token(jwt.encode(claims, _loaded(credentials.private_key), "RS256"), expires_at)
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError) as error:
        raise GitHubError(
            "the App's private key is not an RSA private key: use the .pem file from its settings"
        ) from error


@cache
def _loaded(pem: str) -> Any:
    """Load a private key once: loading validates it, which costs far more than signing."""
    return RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(pem)
