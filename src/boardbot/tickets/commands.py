"""A slash command as someone typed it. The commands themselves are in `rules.commands`."""

from typing import Self

from boardbot.tickets.model.values import Value
from boardbot.tickets.notices import Notice, NoticeKind
from boardbot.tickets.policy import Policy

PREFIX = "boardbot"


def typed(line: str, policy: Policy) -> str:
    """A command line as it must be typed in this repository."""
    return f"/{PREFIX} {line}" if policy.commands.require_prefix else f"/{line}"


class Command(Value):
    name: str
    text: str = ""
    prefixed: bool = False  # typed as `/boardbot NAME`
    from_verdict: bool = False  # not typed: a review's verdict stands for it


class Misreading(Value):
    """A comment that was meant as a command but cannot run. Make one with `Misreading.of`."""

    notice: NoticeKind
    about: dict[str, str] = {}
    prefixed: bool = False

    @classmethod
    def of(cls, notice: Notice, *, prefixed: bool) -> Self:
        return cls(notice=notice.kind, about=notice.stored_parameters(), prefixed=prefixed)
