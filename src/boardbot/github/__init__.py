"""Every call to GitHub: authentication, pacing, retries, and what its answers mean."""

from boardbot.github.app import GitHubApp, Identity, handshakes_with
from boardbot.github.client import Client, Polled, segment
from boardbot.github.errors import GitHubError, Later, Refused, Unclear, Uninstalled
from boardbot.github.handshakes import Authorization, NewApp
from boardbot.github.ledger import Ledger
from boardbot.github.pacing import Urgency
from boardbot.github.tokens import Credentials

__all__ = [
    "Authorization",
    "Client",
    "Credentials",
    "GitHubApp",
    "GitHubError",
    "Identity",
    "Later",
    "Ledger",
    "NewApp",
    "Polled",
    "Refused",
    "Unclear",
    "Uninstalled",
    "Urgency",
    "handshakes_with",
    "segment",
]
