"""One pass over one ticket, and creating things on GitHub exactly once."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from boardbot.github import (
    OutcomeUnknown,
    PutOff,
    RepositoryApi,
    RequestRejected,
    RetryLater,
    models,
)
from boardbot.lanes import Lane
from boardbot.markdown.markers import key_of, marker
from boardbot.messages.links import Site
from boardbot.store import inbox, last_synced, outbox
from boardbot.store.database import Tx
from boardbot.store.last_synced import LastSynced
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets import notices
from boardbot.tickets.effects import Effect, Reply
from boardbot.tickets.events import Event
from boardbot.tickets.model.ticket import number_of
from boardbot.tickets.policy import Policy

Marked = TypeVar("Marked", models.Issue, models.Comment, models.PullRequest, models.ReviewComment)
_CLOCK_SKEW = timedelta(hours=1)
_IN_FLIGHT = timedelta(seconds=15)  # GitHub gives a request ten, and it may be paced first
_LONGEST_DOUBT = timedelta(minutes=2)


@dataclass
class TicketSync:
    """The state of one pass that writes a ticket to GitHub."""

    context: Context
    ticket_id: str
    repository: Repository
    work_repository: Repository
    synced: LastSynced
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
        return number_of(self.ticket_id)

    @property
    def now(self) -> datetime:
        return self.context.clock()

    def marked(self, name: str, body: str) -> str:
        return f"{marker(name)}\n{self.context.redactor.redact(body)}"

    async def save(self, *done: int, events: tuple[tuple[str, Event], ...] = ()) -> None:
        """Save `synced`, remove the `done` effects and apply `events`, in one transaction."""

        def write(tx: Tx) -> None:
            last_synced.save(tx, self.ticket_id, self.synced)
            outbox.remove(tx, *done)
            for ticket_id, event in events:
                self.context.tickets.apply_in(tx, ticket_id, event)

        await self.context.database.write(write)
        for seq in done:
            self.effects.pop(seq, None)

    @asynccontextmanager
    async def unconfirmed(self, **meanwhile: object) -> AsyncIterator[None]:
        """Save these fields of `synced` around one write, whose outcome may never be learnt.

        The caller then sets what it wrote. A write that is put off leaves them as they were, so
        that nothing has to be read again.
        """
        before = {name: getattr(self.synced, name) for name in meanwhile}
        await self._save_with(meanwhile)
        try:
            yield
        except PutOff:
            await self._save_with(before)
            raise

    async def _save_with(self, fields: dict[str, object]) -> None:
        for name, value in fields.items():
            setattr(self.synced, name, value)
        await self.save()

    async def clamp_times(self) -> None:
        """Bring back the times that were saved under a clock that ran fast."""
        synced, latest = self.synced, self.now + _LONGEST_DOUBT
        comments = [each for each in synced.comments.values() if each.written_at > latest]
        names = [name for name, until in synced.unclear.items() if until > latest]
        for comment in comments:
            comment.written_at = self.now
        synced.unclear |= dict.fromkeys(names, self.now + _IN_FLIGHT)
        if comments or names:
            await self.save()

    async def archive_comment(self, name: str) -> None:
        """Stop comparing a comment that will not change again."""
        comment = self.synced.comments.pop(name)

        def write(tx: Tx) -> None:
            last_synced.archive_comment(tx, self.ticket_id, name, comment)
            last_synced.save(tx, self.ticket_id, self.synced)

        await self.context.database.write(write)

    async def report(self, event: Event) -> None:
        await self.save(events=((self.ticket_id, event),))

    async def tell(self, notice: notices.Notice) -> None:
        context, reply = self.context, Reply.of(notice)
        await context.database.write(
            lambda tx: context.tickets.queue_effects(tx, self.ticket_id, [reply], Lane.PERSON)
        )

    def run_again_in(self, wait: timedelta) -> None:
        self.again_at = min(self.now + wait, self.again_at or self.now + wait)

    async def has_unread_events(self) -> bool:
        return await self.context.database.read(lambda tx: inbox.is_pending(tx, self.ticket_id))

    async def create_once(
        self,
        name: str,
        create: Callable[[], Awaitable[Marked]],
        candidates: Callable[[datetime], AsyncIterator[Marked]],
    ) -> Marked:
        """Create what carries the marker `name`, unless an earlier try did. The caller saves."""
        if (found := await self.find_unclear(name, candidates)) is not None:
            return found
        self.synced.unclear[name] = self.now + _IN_FLIGHT
        await self.save()
        try:
            made = await create()
        except (RetryLater, RequestRejected) as error:
            if isinstance(error, OutcomeUnknown):
                self.synced.unclear[name] = self.context.after(error.seconds)
            else:
                del self.synced.unclear[name]
            await self.save()
            raise
        del self.synced.unclear[name]
        return made

    async def find_unclear(
        self, name: str, candidates: Callable[[datetime], AsyncIterator[Marked]]
    ) -> Marked | None:
        """Find the result of an unconfirmed creation. Markers can be copied, so only ours count."""
        if name not in self.synced.unclear:
            return None
        own_login = await self.context.own_login()
        # As of before the look-up, which may itself take a while.
        found, may_land_for = None, (self.synced.unclear[name] - self.now).total_seconds()
        async for item in candidates(self.synced.unclear[name] - _CLOCK_SKEW):
            if item.user.login == own_login and key_of(item.body) == name:
                found = item
                break
        if found is None and may_land_for > 0:
            raise RetryLater(may_land_for, "an earlier try may still get through")
        del self.synced.unclear[name]
        return found
