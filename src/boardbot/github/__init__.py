"""Every call to GitHub: authentication, pacing, retries, and what its answers mean."""

from boardbot.github.app import GitHubApp, Identity, code_exchange_with
from boardbot.github.client import Client, Polled, segment
from boardbot.github.code_exchange import Authorization, NewApp
from boardbot.github.errors import (
    GitHubError,
    OutcomeUnknown,
    RequestRejected,
    RetryLater,
    Uninstalled,
)
from boardbot.github.pacing import Urgency
from boardbot.github.rate_limit_store import RateLimitStore
from boardbot.github.tokens import Credentials

__all__ = [
    "Authorization",
    "Client",
    "Credentials",
    "GitHubApp",
    "GitHubError",
    "Identity",
    "NewApp",
    "OutcomeUnknown",
    "Polled",
    "RateLimitStore",
    "RequestRejected",
    "RetryLater",
    "Uninstalled",
    "Urgency",
    "code_exchange_with",
    "segment",
]
