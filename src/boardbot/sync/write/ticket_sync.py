"""One pass over one ticket, and creating things on GitHub exactly once."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from boardbot.github import (
    OutcomeUnknown,
    RepositoryApi,
    RequestRejected,
    RetryLater,
    models,
)
from boardbot.markdown.markers import key_of, marker
from boardbot.messages.links import Site
from boardbot.store import inbox, last_synced, outbox
from boardbot.store.database import Tx
from boardbot.store.last_synced import LastSynced
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets.effects import Effect, Reply
from boardbot.tickets.events import Event
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.ticket import number_of
from boardbot.tickets.policy import Policy

Marked = TypeVar("Marked", models.Issue, models.Comment, models.PullRequest)
_CLOCK_SKEW = timedelta(hours=1)
_IN_FLIGHT = timedelta(seconds=15)  # GitHub gives a request ten, and it may be paced first


@dataclass
class TicketSync:
    context: Context
    key: str
    repository: Repository
    work_repository: Repository
    shown: LastSynced
    effects: dict[int, Effect]
    again_at: datetime | None = None

    @property
    def api(self) -> RepositoryApi:
        return self.context.api(self.repository)

    @property
    def work_api(self) -> RepositoryApi:
        return self.context.api(self.work_repository)

    @property
    def policy(self) -> Policy:
        return self.repository.policy

    @property
    def site(self) -> Site:
        return self.context.site(self.repository, self.work_repository)

    @property
    def number(self) -> int:
        return number_of(self.key)

    @property
    def now(self) -> datetime:
        return self.context.clock()

    def marked(self, name: str, body: str) -> str:
        return f"{marker(name)}\n{self.context.redactor.redact(body)}"

    async def save(self, *done: int, events: tuple[tuple[str, Event], ...] = ()) -> None:
        """Note what GitHub now shows, with the effects and events that go with it, all or none."""

        def write(tx: Tx) -> None:
            last_synced.save(tx, self.key, self.shown)
            outbox.remove(tx, *done)
            for key, event in events:
                self.context.tickets.apply_in(tx, key, event)

        await self.context.database.write(write)
        for seq in done:
            self.effects.pop(seq, None)

    async def archive_comment(self, name: str) -> None:
        """Stop comparing a comment that will not change again."""
        comment = self.shown.comments.pop(name)

        def write(tx: Tx) -> None:
            last_synced.archive_comment(tx, self.key, name, comment)
            last_synced.save(tx, self.key, self.shown)

        await self.context.database.write(write)

    async def report(self, event: Event) -> None:
        await self.save(events=((self.key, event),))

    async def tell(self, notice: Notice, **about: str) -> None:
        ticket_service, reply = self.context.tickets, Reply(notice=notice, about=about)
        await ticket_service.database.write(lambda tx: ticket_service.file(tx, self.key, [reply]))

    def come_back_in(self, wait: timedelta) -> None:
        self.again_at = min(self.now + wait, self.again_at or self.now + wait)

    async def has_unread_events(self) -> bool:
        return bool(await self.context.database.read(lambda tx: inbox.next_for(tx, self.key)))

    async def create_once(
        self,
        name: str,
        create: Callable[[], Awaitable[Marked]],
        candidates: Callable[[datetime], AsyncIterator[Marked]],
    ) -> Marked:
        """Create what carries the marker `name`, unless an earlier try did. The caller saves."""
        if (found := await self.find_unclear(name, candidates)) is not None:
            return found
        self.shown.unclear[name] = self.now + _IN_FLIGHT
        await self.save()
        try:
            made = await create()
        except (RetryLater, RequestRejected) as error:
            if isinstance(error, OutcomeUnknown):
                self.shown.unclear[name] = self.context.after(error.seconds)
            else:
                del self.shown.unclear[name]
            await self.save()
            raise
        del self.shown.unclear[name]
        return made

    async def find_unclear(
        self, name: str, candidates: Callable[[datetime], AsyncIterator[Marked]]
    ) -> Marked | None:
        """Anyone can copy a marker, so only the App's own objects count."""
        if name not in self.shown.unclear:
            return None
        own_login = await self.context.own_login()
        # As of before the look-up, which may itself take a while.
        found, may_land_for = None, (self.shown.unclear[name] - self.now).total_seconds()
        async for item in candidates(self.shown.unclear[name] - _CLOCK_SKEW):
            if item.user.login == own_login and key_of(item.body) == name:
                found = item
                break
        if found is None and may_land_for > 0:
            raise RetryLater(may_land_for, "an earlier try may still get through")
        del self.shown.unclear[name]
        return found
