"""Pauses that people put on runs: which one holds a ticket back, and who is told so."""

from pydantic import AwareDatetime

from boardbot.tickets import notices, view
from boardbot.tickets.effects import Effect, Reply
from boardbot.tickets.events import Commanded, Remarked
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Value
from boardbot.tickets.policy import Policy


class Pause(Value):
    since: AwareDatetime
    by: str = ""  # an administrator's login, or empty for the operator's command
    repository_id: int | None = None  # None if it covers every repository


class Pauses(Value):
    """The pauses in force. Each stands by itself: ending one leaves the others."""

    entries: tuple[Pause, ...] = ()

    @property
    def everywhere(self) -> Pause | None:
        return self.on(None)

    @property
    def repository_ids(self) -> set[int]:
        """The repositories that have a pause of their own."""
        return {each.repository_id for each in self.entries if each.repository_id is not None}

    def on(self, repository_id: int | None) -> Pause | None:
        """The pause on exactly this repository, or with None the one on all."""
        return next((each for each in self.entries if each.repository_id == repository_id), None)

    def covering(self, repository_id: int, work_repository_id: int | None = None) -> Pause | None:
        """The pause that holds back a ticket of one repository, which may work in another."""
        return self.everywhere or self.on(repository_id) or self.on(work_repository_id)

    def of(self, ticket: Ticket) -> Pause | None:
        return self.covering(ticket.issue.repository_id, ticket.work_repository_id)

    def adding(self, pause: Pause) -> "Pauses":
        """Pausing twice changes nothing, so the first one's name and time stand."""
        return self if self.on(pause.repository_id) else Pauses(entries=(*self.entries, pause))

    def without(self, *repository_ids: int | None) -> "Pauses":
        return Pauses(
            entries=tuple(p for p in self.entries if p.repository_id not in repository_ids)
        )


def explain(
    before: Ticket, after: Ticket, event: Commanded | Remarked, policy: Policy
) -> list[Effect]:
    """The reply to a comment that would have started an agent, but for a pause."""
    was_waiting = view.wants_slot(before, policy) and before.stage is after.stage
    asks_for_run = view.wants_slot(after, policy) and not was_waiting
    asks_question = after.inquiries.inquiries_taken > before.inquiries.inquiries_taken
    is_on_page = event.source is not None and event.source.kind == "page"
    # The page's status says why a run waits, but says nothing of a question.
    if event.by.is_bot or not (asks_question or (asks_for_run and not is_on_page)):
        return []
    return [Reply.of(notices.RunsArePaused(), to=event.by.login, source=event.source)]
