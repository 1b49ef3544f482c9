"""Inquiries: the questions that people put to the agent. A `Question` goes the other way."""

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.model.groups import Group
from boardbot.tickets.model.values import IssueText


class Inquiry(BaseModel):
    number: int  # counted from 1 on each ticket
    by: str
    at: AwareDatetime
    text: str
    pull: int | None = None  # asked on this pull request, not on the issue
    thread: int | None = None  # in this review thread
    request: IssueText | None = None  # the issue as the asker saw it, if it was not frozen yet
    on_page: bool = False  # typed on a web page
    has_slot: bool = False
    starts: int = 0

    @property
    def fence(self) -> int:
        """Its fencing number. It is negative, so that it is never a run's."""
        return -self.number


class InquiryState(Group):
    """The questions that wait for an answer. They are answered one at a time, in order."""

    unanswered: list[Inquiry] = []
    inquiries_taken: int = 0

    @property
    def waiting(self) -> Inquiry | None:
        """The question that needs a slot."""
        return self.unanswered[0] if self.unanswered and not self.answering else None

    @property
    def answering(self) -> Inquiry | None:
        return self.unanswered[0] if self.unanswered and self.unanswered[0].has_slot else None
