"""What a rule edits: a private copy of the ticket, and the effects so far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from boardbot.tickets import notices
from boardbot.tickets.effects import Effect, Reply
from boardbot.tickets.events import Source
from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.checkpoints import Outcome, Verdict
from boardbot.tickets.model.ticket import Ticket, TimelineEntry
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.notices import Notice
from boardbot.tickets.policy import Policy


class Refusal(Exception):
    """Raised by a rule for an action that it does not allow, and turned into one reply."""

    def __init__(self, notice: Notice) -> None:
        self.notice = notice
        self.sequel: Callable[[], None] | None = None

    def followed_by(self, sequel: Callable[[], None]) -> Self:
        """Set a step to run after the refused action's changes are rolled back."""
        self.sequel = sequel
        return self


@dataclass
class Draft:
    ticket: Ticket
    policy: Policy
    at: datetime
    by: str = ""  # the person who sent the event
    effects: list[Effect] = field(default_factory=list)
    source: Source | None = None  # where they said it

    @property
    def column(self) -> str:
        return self.policy.board.columns[self.ticket.stage]

    @property
    def second(self) -> datetime:
        """GitHub's times have no fractions, so events are ordered by the second."""
        return self.at.replace(microsecond=0)

    @property
    def on_page(self) -> bool:
        return self.source is not None and self.source.kind == "page"

    def outcome(self, verdict: Verdict, note: str = "") -> Outcome:
        return Outcome(verdict=verdict, by=self.by, note=note, at=self.at, on_page=self.on_page)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Roll the ticket and the effects back if the block raises a `Refusal`."""
        before, effects = self.ticket.model_copy(deep=True), len(self.effects)
        try:
            yield
        except Refusal as refusal:
            for name, value in before:
                setattr(self.ticket, name, value)
            del self.effects[effects:]
            if refusal.sequel:
                refusal.sequel()
            raise

    def emit(self, effect: Effect) -> None:
        self.effects.append(effect)

    def reply(self, notice: Notice, source: Source | None = None) -> None:
        self.emit(Reply.of(notice, to=self.by, source=source))

    def refuse(self, refusal: Refusal, source: Source | None = None, *, command: str = "") -> None:
        self.emit(
            Reply.of(refusal.notice, to=self.by, source=source, column=self.column, command=command)
        )

    def log(self, what: TimelineKind, detail: str = "") -> None:
        self.ticket.timeline.append(TimelineEntry(what=what, at=self.at, by=self.by, detail=detail))

    def tell_agent(self, kind: NoteKind, text: str = "", about: str = "") -> None:
        self.ticket.agent.notes.append(
            Note(
                kind=kind,
                at=self.at,
                by=self.by,
                text=text,
                about=about,
                on_page=self.on_page,
                on_pull=bool(self.source and self.source.pull),
            )
        )

    def is_late(self) -> bool:
        """Whether a person has decided something since this event happened."""
        return self.ticket.moves.decided_at is not None and self.at < self.ticket.moves.decided_at

    def require_current(self) -> None:
        if self.is_late():
            raise Refusal(notices.Superseded())

    def mark_decided(self) -> None:
        self.ticket.moves.decided_at = max(self.second, self.ticket.moves.decided_at or self.second)

    def accept_if_newer(self, fact: str) -> bool:
        """Record this event's time for a fact. False if a newer event has already set the fact."""
        if self.second < self.ticket.github.known_at.get(fact, self.second):
            return False
        self.ticket.github.known_at[fact] = self.second
        return True
