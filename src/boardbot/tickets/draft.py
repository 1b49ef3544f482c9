"""A decision in the making: a private copy of the ticket, and the effects so far."""

from dataclasses import dataclass, field
from datetime import datetime

from boardbot.tickets.effects import Effect, Reply
from boardbot.tickets.forms import Fault
from boardbot.tickets.model import Entry, Note, NoteKind, Ticket
from boardbot.tickets.notices import Happening, Notice
from boardbot.tickets.policy import Policy

MAX_TIMELINE = 1000


class Refusal(Exception):
    """Raised by a rule for an act that it does not allow, and turned into one reply."""

    def __init__(self, notice: Notice, faults: tuple[Fault, ...] = (), /, **about: str) -> None:
        self.notice = notice
        self.faults = faults
        self.about = about


@dataclass
class Draft:
    ticket: Ticket
    policy: Policy
    at: datetime
    by: str = ""  # the person whose act this is
    effects: list[Effect] = field(default_factory=list)

    @property
    def column(self) -> str:
        return self.policy.board.columns[self.ticket.stage]

    def emit(self, effect: Effect) -> None:
        self.effects.append(effect)

    def reply(self, notice: Notice, pull: int | None = None, **about: str) -> None:
        self.emit(Reply(notice=notice, to=self.by, about=about, pull=pull))

    def refuse(self, refusal: Refusal, pull: int | None = None, **about: str) -> None:
        self.emit(
            Reply(
                notice=refusal.notice,
                to=self.by,
                about={"column": self.column} | about | refusal.about,
                faults=refusal.faults,
                pull=pull,
            )
        )

    def log(self, what: Happening, detail: str = "") -> None:
        timeline = self.ticket.timeline
        timeline.append(Entry(what=what, at=self.at, by=self.by, detail=detail))
        del timeline[1:-MAX_TIMELINE]

    def tell_agent(self, kind: NoteKind, text: str = "", about: str = "") -> None:
        self.ticket.notes.append(Note(kind=kind, at=self.at, by=self.by, text=text, about=about))

    def is_late(self) -> bool:
        """Whether a person has decided something since this act was made."""
        return self.ticket.decided_at is not None and self.at < self.ticket.decided_at

    def mark_decided(self) -> None:
        self.ticket.decided_at = max(self.at, self.ticket.decided_at or self.at)
