"""Choosing what gets the next slot, from the stored queue and the order of cards on a board."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from boardbot.github import GitHubError
from boardbot.store import last_synced, pauses, repositories, tickets, waiting
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.boards import board_key, board_of
from boardbot.tickets.model.values import Stage
from boardbot.tickets.queue_order import Rank, Slots, boards_in_turn, first_in_column

_ORDER_STANDS_FOR = timedelta(seconds=10)
_READ_SECONDS = 8  # a free slot waits no longer than this for the order


@dataclass(frozen=True)
class Choice:
    ticket_id: str
    is_question: bool = False
    shared_board: str | None = None  # its board, if that takes turns with another


@dataclass(frozen=True)
class _Column:
    """One board's To Do, when only its order can say which ticket is next."""

    repository: Repository  # any that is on the board
    tickets: dict[str, str]  # ids by node id, oldest first
    shared_board: str | None


@dataclass
class QueueReader:
    """Reads the queue for one round of dispatch, leaving out what that round has tried."""

    context: Context
    passed_over: set[str] = field(default_factory=set)
    out_of_reach: set[int] = field(default_factory=set)
    _paused: set[int] = field(default_factory=set)
    _orders: dict[str, tuple[datetime, list[str]]] = field(default_factory=dict)

    async def next(self) -> Choice | None:
        """None if nothing can start. Raises `RetryLater` if a ticket must wait for first polls."""
        found = await self.context.database.read(self._next)
        if isinstance(found, _Column) or (found and not found.is_question):
            await self.context.require_caught_up()
        if not isinstance(found, _Column):
            return found
        first = first_in_column(list(found.tickets), await self._order(found))
        return Choice(found.tickets[first], shared_board=found.shared_board)

    def _next(self, tx: Tx) -> Choice | _Column | None:
        in_force = pauses.load(tx)
        if in_force.everywhere:
            return None
        self._paused = in_force.repository_ids
        held = waiting.to_work_in(tx, self._paused)
        skipped = self.passed_over | held
        taken = tickets.running_by_repository(tx)
        known = {each: repositories.require(tx, each) for each in taken}
        slots = self._slots(taken, known)
        if slots.any_for(Rank.DISPATCHED) and (
            asked := waiting.next_asked(tx, self._left_out(slots, Rank.DISPATCHED), held)
        ):
            return Choice(asked, is_question=True)
        for rank in (Rank.URGENT, Rank.DISPATCHED):
            if slots.any_for(rank) and (
                oldest := waiting.oldest(tx, rank, self._left_out(slots, rank), skipped)
            ):
                return Choice(oldest)
        if not slots.any_for(Rank.CLAIMED):
            return None
        to_do = waiting.to_do_by_repository(tx, self._left_out(slots, Rank.CLAIMED))
        known |= {each: repositories.require(tx, each) for each in to_do}
        return self._from_to_do(tx, to_do, self._slots(taken, known), known, skipped)

    def _from_to_do(
        self,
        tx: Tx,
        to_do: dict[int, waiting.ToDo],
        slots: Slots,
        known: dict[int, Repository],
        skipped: set[str],
    ) -> Choice | _Column | None:
        on_board: dict[str, list[int]] = defaultdict(list)
        for repository_id in to_do:
            on_board[board_key(known[repository_id])].append(repository_id)
        running = Counter(board_key(known[each]) for each in Counter(slots.taken).elements())
        since = {board: min(to_do[each].since for each in ids) for board, ids in on_board.items()}
        all_fit = slots.fit({each: column.count for each, column in to_do.items()})
        for board in boards_in_turn(since, running, waiting.boards_served(tx)):
            if found := waiting.to_do_in(tx, on_board[board], skipped):
                oldest, shared = next(iter(found.values())), board if len(on_board) > 1 else None
                # With no card yet, the oldest has no place in the column but that of its age.
                if all_fit or len(found) == 1 or last_synced.get(tx, oldest).card is None:
                    return Choice(oldest, shared_board=shared)
                return _Column(known[on_board[board][0]], found, shared)
        return None

    def _slots(self, taken: dict[int, int], known: dict[int, Repository]) -> Slots:
        caps = {r.id: cap for r in known.values() if (cap := r.policy.max_concurrent_runs)}
        return Slots(self.context.settings.max_concurrent_runs, taken, caps)

    def _left_out(self, slots: Slots, rank: Rank) -> set[int]:
        return self.out_of_reach | self._paused | slots.full_for(rank)

    async def _order(self, column: _Column) -> list[str]:
        """The column's highest cards. Slots that are free together share one read."""
        key, now = board_key(column.repository), self.context.clock()
        read_at, order = self._orders.get(key, (None, []))
        is_used_up = bool(order) and column.tickets.keys().isdisjoint(order)
        if read_at is None or abs(now - read_at) > _ORDER_STANDS_FOR or is_used_up:
            order = await self._read_order(column)
            self._orders[key] = self.context.clock(), order
        return order

    async def _read_order(self, column: _Column) -> list[str]:
        name = column.repository.policy.board.columns[Stage.QUEUED]
        try:
            if opened := await board_of(self.context, column.repository):
                async with asyncio.timeout(_READ_SECONDS):
                    return await opened.api.highest_cards(opened.board, name, list(column.tickets))
        except (GitHubError, TimeoutError) as error:
            self.context.warn_once("cannot read the order of cards; the oldest go first", error)
        return []
