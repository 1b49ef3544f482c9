"""Which text may reach an agent: from which repositories, and in which of its versions."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from boardbot.tickets.model.ticket import Ticket


@dataclass(frozen=True)
class Writing:
    """The body of an issue, a pull request, a comment or a review, as it stands."""

    node_id: str
    author: str
    body: str
    created_at: datetime
    edited_at: datetime | None = None
    editor: str | None = None  # the last one
    comment_id: int | None = None
    is_minimised: bool = False
    by_member: bool = False  # a hint only: GitHub does not show every membership


@dataclass(frozen=True)
class Revision:
    at: datetime
    by: str
    text: str | None  # None if it was deleted from the history


@dataclass(frozen=True)
class Versions:
    """What a writing has said, oldest first. GitHub may have dropped the oldest entries."""

    created_at: datetime
    revisions: tuple[Revision, ...]
    renames: tuple[tuple[datetime, str], ...] = ()  # each with the title that it replaced
    has_all_renames: bool = True

    def text_at(self, moment: datetime) -> str | None:
        """The text that someone saw then, if it is known. An edit in that second may be later."""
        if self.created_at > moment or not self.revisions:
            return None
        before = [each for each in self.revisions if each.at < moment]
        if before:
            return before[-1].text
        return self.revisions[0].text if self.revisions[0].at <= self.created_at else None

    def title_at(self, moment: datetime, title: str) -> str:
        later = [replaced for at, replaced in self.renames if at >= moment]
        if len(later) == len(self.renames) and not self.has_all_renames:
            return ""
        return later[0] if later else title

    def first_with(self, holds: Callable[[str], bool]) -> Revision | None:
        """The revision that brought something in."""
        return next((each for each in self.revisions if each.text and holds(each.text)), None)


@dataclass(frozen=True)
class Place:
    """An issue or a pull request, by where it really is."""

    repository_id: int
    is_private: bool
    number: int


def may_read(ticket: Ticket, place: Place, *, work_is_public: bool, is_linked: bool) -> bool:
    """Whether the agent may be told of an issue. Whatever it is told, it may repeat.

    Nothing says who else can read another private repository, so none is ever open.
    """
    if not place.is_private:
        return True
    pull = ticket.code.pull
    if pull and (pull.repository_id, pull.number) == (place.repository_id, place.number):
        return True
    if place.repository_id != ticket.issue.repository_id:
        return False
    # An agent whose pull request is public does not browse a private repository's issues.
    return not work_is_public or is_linked or place.number == ticket.issue.number
