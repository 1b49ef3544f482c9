"""A ticket's own settings, from `/set` and from labels such as `mode:plan_required`."""

import re
from typing import Any

from boardbot.tickets import tags
from boardbot.tickets.base import Mode
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Act
from boardbot.tickets.notices import Happening, Notice
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import workplace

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
    ticket, before = draft.ticket, draft.ticket.fields
    was_in = ticket.work_repository_id
    for key, value in settings.items():
        if not draft.take_news(f"field:{key}"):
            raise Refusal(Notice.SUPERSEDED)
        changes = _read(act, key, value)
        ticket.fields = ticket.fields.model_copy(update=changes)
        draft.log(Happening.FIELD_SET, f"{key}={changes[key] or _RESET}")
    workplace.require_access(ticket, act)
    moved = ticket.work_repository_id != was_in
    if (moved or ticket.fields.base != before.base) and _has_work(draft):
        raise Refusal(Notice.FIELD_IS_FIXED, field="repo" if moved else "base")
    if moved:
        ticket.session = None  # the conversation was about other code
    ticket.unread_labels = [
        label
        for label in ticket.unread_labels
        if (setting := from_label(label, draft.policy)) and setting[0] not in settings
    ]


def adopt_labels(draft: Draft, act: Act) -> None:
    """Whoever takes a ticket out of Backlog vouches for the field labels that it came with."""
    found = (from_label(label, draft.policy) for label in draft.ticket.unread_labels)
    if settings := dict(filter(None, found)):
        assign(draft, act, settings)


def _has_work(draft: Draft) -> bool:
    ticket = draft.ticket
    return ticket.agent_running or bool(ticket.work) or any(c.work for c in ticket.checkpoints)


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
            place = workplace.named(act, value)
            return {key: place.name, "repository_id": place.repository_id}
    return {key: value}
