"""The operator's answers, and the manifest and config layer that follow from them."""

import ipaddress
import secrets
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel

from boardbot.config import Layer
from boardbot.github.enterprise import Version, is_self_hosted, missing_events
from boardbot.github.manifest import OPTIONAL_EVENTS, Manifest, Webhook
from boardbot.settings import Settings
from boardbot.web.setup.organisation import organisation_in

CALLBACK_PATH = "/auth/callback"
_MAX_NAME = 34
# GitHub wants an address on the internet even for a webhook that is switched off.
_NO_WEBHOOK = Webhook(url="https://example.com/webhooks/github", active=False)


class Choices(BaseModel):
    organisation: Annotated[str, AfterValidator(organisation_in)] = ""
    starts: Literal["on_request", "by_themselves"] = "on_request"
    profile: Literal["developer", "maintainer", "explorer"] = "developer"
    events: Literal["all", "needed"] = "all"

    @property
    def layer(self) -> Layer:
        shared: Layer = {"profile": self.profile, "done_when": "merged"}
        if self.starts == "on_request":
            return {**shared, "default_column": "Backlog"}
        return {**shared, "default_column": "To Do", "auto_claim": True}


def gets_webhooks(settings: Settings) -> bool:
    """Whether GitHub can reach the public URL. It refuses a manifest whose webhook it cannot."""
    if settings.public_url is None:
        return False
    ours, theirs = _ip_address(settings.public_url), _ip_address(settings.github_url)
    if ours and ours.is_loopback:
        return bool(theirs and theirs.is_loopback)
    return ours is None or ours.is_global or is_self_hosted(settings.api_url)


def manifest(
    settings: Settings, choices: Choices, address: str, server: Version | None = None
) -> Manifest:
    """The App's manifest. `address` is where the operator's browser reaches this service."""
    left_out = OPTIONAL_EVENTS if choices.events == "needed" else missing_events(server)
    manifest = Manifest.packaged().without(left_out)
    # Names are unique across GitHub, whose page lets the operator change this one.
    manifest.name = f"{manifest.name}-{choices.organisation or secrets.token_hex(3)}"[:_MAX_NAME]
    manifest.url = settings.public_url or manifest.url
    webhook = Webhook(url=f"{address}/webhooks/github", active=True)
    manifest.hook_attributes = webhook if gets_webhooks(settings) else _NO_WEBHOOK
    manifest.redirect_url = f"{address}/setup/created"
    manifest.setup_url = f"{address}/installed"
    manifest.callback_urls = [f"{each}{CALLBACK_PATH}" for each in _spellings(address)]
    return manifest


def _spellings(address: str) -> list[str]:
    parts = urlsplit(address)
    names = ("127.0.0.1", "localhost")
    if parts.hostname not in names:
        return [address]
    return list(dict.fromkeys([address, *(address.replace(parts.hostname, n, 1) for n in names)]))


def _ip_address(url: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None
