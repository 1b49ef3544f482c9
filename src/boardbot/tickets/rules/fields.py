"""A ticket's own settings, from `/set` and from labels such as `mode:plan_required`."""

import re
from typing import Any

from boardbot.tickets import tags
from boardbot.tickets.base import Mode
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Act
from boardbot.tickets.notices import Happening, Notice
from boardbot.tickets.policy import Policy

KEYS = ("mode", "repo", "base", "agent", "model", "thinking")
_SETTABLE = ("column", *KEYS)
_RESET = "default"
_MAX_VALUE = 255
_KEY = re.compile(r"(?:^|[\s,;])([A-Za-z_]{1,30})[ \t]*=")
_BAD_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[/-]|[/.]$|(^|/)\.|\.lock(/|$)")


def from_label(label: str, policy: Policy) -> tuple[str, str] | None:
    key, _, value = (tags.unprefixed(label, policy) or "").partition(":")
    key, value = key.strip().lower(), value.strip()
    return (key, value) if key in KEYS and value else None


def from_command(text: str) -> dict[str, str]:
    """Read `mode=auto model = big`. Anything after a blank line is a remark."""
    before, *rest = _KEY.split(text.split("\n\n")[0])
    if before.strip() or not rest:
        raise Refusal(Notice.SET_USAGE, valid=", ".join(_SETTABLE))
    settings = {}
    for key, value in zip(rest[::2], rest[1::2], strict=True):
        if key.lower() not in _SETTABLE:
            raise Refusal(Notice.UNKNOWN_FIELD, given=key, valid=", ".join(_SETTABLE))
        settings[key.lower()] = value.strip().partition("\n")[0].strip(" \t,;`\"'")
    return settings


def assign(draft: Draft, act: Act, settings: dict[str, str]) -> None:
    """Set all of these fields or, if one is wrong, none."""
    ticket = draft.ticket
    changes: dict[str, Any] = {}
    for key, value in settings.items():
        changes |= _read(act, key, value)
    for key in ("repo", "base"):
        if key in changes and changes[key] != getattr(ticket.fields, key) and _has_work(draft):
            raise Refusal(Notice.FIELD_IS_FIXED, field=key)
    ticket.fields = ticket.fields.model_copy(update=changes)
    for key in settings:
        draft.log(Happening.FIELD_SET, f"{key}={changes[key] or _RESET}")


def _has_work(draft: Draft) -> bool:
    return draft.ticket.agent_running or draft.ticket.work is not None


def _read(act: Act, key: str, value: str) -> dict[str, Any]:
    def wrong(valid: str) -> Refusal:
        return Refusal(Notice.BAD_FIELD_VALUE, field=key, given=value[:_MAX_VALUE], valid=valid)

    word = tags.normalise(value).rstrip(".")
    if word in (_RESET, ""):
        return {key: None} | ({"repository_id": None} if key == "repo" else {})
    if len(value) > _MAX_VALUE:
        raise wrong(f"at most {_MAX_VALUE} characters")
    match key:
        case "mode":
            if word.replace("-", "_") not in list(Mode):
                raise wrong(", ".join(Mode))
            return {key: Mode(word.replace("-", "_"))}
        case "agent":
            if word not in act.agents:
                raise wrong(", ".join(act.agents))
            return {key: word}
        case "base" if _BAD_BRANCH.search(value):
            raise wrong("the name of a branch")
        case "repo":
            return _read_repo(act, value)
    return {key: value}


def _read_repo(act: Act, name: str) -> dict[str, Any]:
    place = next((p for p in act.workplaces if p.name.casefold() == name.casefold()), None)
    if place is None:
        raise Refusal(Notice.REPO_NOT_INSTALLED, repo=name)
    if not place.can_write:
        raise Refusal(Notice.REPO_NEEDS_WRITE, repo=name)
    if place.leaks:
        raise Refusal(Notice.REPO_IS_PRIVATE, repo=name)
    return {"repo": place.name, "repository_id": place.repository_id}
