"""Decides which actions send a webhook, and adds the fields that all payloads share."""

from typing import Any

from boardbot.standin import render
from boardbot.standin.errors import Json
from boardbot.standin.model import Account, Installation, Issue, Pull, Repo
from boardbot.standin.world import World


def announce(
    world: World, name: str, sender: Account, place: Repo | Account, /, **parts: Any
) -> None:
    """Send `event.action` if the App subscribes to it, and is installed where it happened."""
    event, _, action = name.partition(".")
    owner = place.owner if isinstance(place, Repo) else place
    installation = world.installation_on(owner)
    if event not in world.events or installation is None or installation.suspended_at:
        return
    payload: Json = {"action": action, **parts} if action else parts
    if isinstance(place, Repo):
        if not installation.covers(place):
            return
        payload["repository"] = render.repo(world, place)
    if owner.type == "Organization":
        payload["organization"] = render.organization(world, owner)
    payload["sender"] = render.account(world, sender)
    payload["installation"] = {"id": installation.id, "node_id": installation.node_id}
    world.webhook_sender.post(event, payload)


def announce_issue(world: World, action: str, sender: Account, issue: Issue, **parts: Any) -> None:
    if isinstance(issue, Pull):
        parts |= {"number": issue.number, "pull_request": render.pull(world, issue)}
        announce(world, f"pull_request.{action}", sender, issue.repo, **parts)
    else:
        parts["issue"] = render.issue(world, issue)
        announce(world, f"issues.{action}", sender, issue.repo, **parts)


def announce_installation(
    world: World, name: str, installation: Installation, **parts: Any
) -> None:
    """Send an installation event, which every App gets whatever it subscribes to."""
    event, _, action = name.partition(".")
    owner = installation.account
    sender = next((who for who, role in owner.members.items() if role == "admin"), owner)
    envelope = {
        "action": action,
        "installation": render.installation(world, installation),
        "sender": render.account(world, sender),
    }
    world.webhook_sender.post(event, envelope | parts)
