"""One ticket's checkout, from the start of a turn to the commits that come out of it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import structlog
from pydantic import AliasChoices, Field

from boardbot.agents.git import history, lfs_archive, turn_commits
from boardbot.agents.git.authorship import LOCAL, Authorship
from boardbot.agents.git.checkout import MAX_PACK_BYTES, Checkout, StartPoint, remove
from boardbot.agents.git.command import GitError, GitHostFault, GitRefused
from boardbot.agents.git.contents import fetch_contents
from boardbot.agents.git.history import Commit
from boardbot.agents.git.mirror import Mirror, Remote
from boardbot.agents.git.pack_store import PackStore
from boardbot.agents.git.turn_commits import TurnCommits, Unpushed
from boardbot.agents.git.unpushed_refs import forget_copies, gather, overtaken_ref, unpushed_ref
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.redaction import Redactor
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Value
from boardbot.tickets.policy import Policy

log = structlog.get_logger()

_LOOP_HOME_SECONDS = 7 * 24 * 3600
_UNPUBLISHED = Authorship(LOCAL)


class CannotStart(Exception):
    """A run cannot start. The message names what a person has to change."""


@dataclass(frozen=True)
class Prepared:
    checkout: Checkout
    conflicts: Sequence[str] = ()
    unsaved: str = ""  # why the last turn's work could not be taken out; it is still in place
    moved: bool = False  # the last turn was on another machine, and its conversation is there
    authorship: Authorship = _UNPUBLISHED  # looked up only for a turn that writes
    lacking: Sequence[str] = ()  # a sentence on each thing that could not be fetched

    @property
    def is_the_base(self) -> bool:
        start_point = self.checkout.start_point
        return start_point.start == start_point.base and not (start_point.pushed or self.unsaved)


class _State(Value):
    """A workspace's state file. It lies beside the checkout, where the agent cannot reach it."""

    start_point: StartPoint = Field(
        validation_alias=AliasChoices("footing", "start_point"), serialization_alias="footing"
    )
    dirty: bool = False  # the checkout may hold work that the mirror lacks
    turn: str = ""  # the id from `PackStore.begin_turn`


class Workspace:
    """Prepares a ticket's checkout for each turn, and saves the commits that the turn made.

    Each turn starts from the mirror or, with several machines, from the pack store.
    """

    def __init__(
        self,
        data_dir: Path,
        ticket_id: str,
        sandbox: Sandbox,
        redactor: Redactor,
        pack_store: PackStore | None,
    ):
        self._data_dir = data_dir
        self._ticket_id = ticket_id
        self._sandbox = sandbox
        self._redactor = redactor
        self._pack_store = pack_store
        self._folder = data_dir / "workspaces" / ticket_id
        self._state_file = self._folder / "state.json"
        self._turn = state.turn if (state := self._load()) else ""

    async def prepare(
        self, ticket: Ticket, policy: Policy, remote: Remote, base: str, writes: bool
    ) -> Prepared:
        assert ticket.code.branch
        authorship = await remote.authorship(ticket, policy) if writes else _UNPUBLISHED
        state = self._load()
        old = state.start_point if state else None
        same = old is not None and _continues(old, ticket, remote.repository_id, base)
        moved = await self._is_stale(state)
        try:
            await self.save()
        except GitHostFault:
            raise
        except GitError as error:
            if old and same and not moved:  # only the agent can put it right
                return Prepared(self._checkout(old), unsaved=str(error), authorship=authorship)
            aside = Path(mkdtemp(prefix="unsaved-", dir=self._folder))
            (self._folder / "checkout").rename(aside)
            log.warning("unsaved_work_set_aside", folder=str(aside), error=str(error))
        if not same:
            self._state_file.unlink(missing_ok=True)
            await remove(self._folder / "checkout")
        if ticket.loop and ticket.agent.session is None:
            await self._renew_home()

        mirror = Mirror(self._data_dir, remote.repository_id)
        refs = await fetch_refs(mirror, remote, base)
        last = self._ref(old) if old and same else None
        ref = await gather(ticket, mirror, self._pack_store, base, last)
        if self._pack_store:
            self._turn = await self._pack_store.begin_turn(self._ticket_id)
            await forget_copies(self._ticket_id, mirror, refs)
            await self._pack_store.restore(mirror, ref)
        refs = await mirror.refs()
        start_point = await self._start_point(ticket, mirror, refs, remote.repository_id, base)
        start_point = start_point.model_copy(update={"own_email": authorship.author.email})
        merge = [ticket.code.branch] if start_point.pushed not in (None, start_point.start) else []
        resolving = ticket.has_new_note(NoteKind.CONFLICT)
        merge += [base] if resolving else []
        checkout = self._checkout(start_point)
        placed = await checkout.place(merge, refs)
        if placed.conflicts and not writes:
            placed, merge = await checkout.place(), []
        commits_in = [start_point.start, *(refs[f"refs/heads/{branch}"] for branch in merge)]
        lacking = await fetch_contents(checkout, placed, remote, commits_in, ticket)
        conflicts = placed.conflicts
        if resolving and writes and not conflicts:  # an earlier turn may have committed them
            commits = await self._unpushed(start_point, start_point.start)
            conflicts = await turn_commits.unresolved(checkout, commits, frozenset())
        self._store(checkout.start_point)
        return Prepared(checkout, conflicts, moved=moved, authorship=authorship, lacking=lacking)

    @property
    def checkout(self) -> Checkout | None:
        """The checkout as the last turn found it."""
        state = self._load()
        return self._checkout(state.start_point) if state else None

    def expect_work(self, checkout: Checkout) -> None:
        """From here on the checkout's files count as work, even after a crash."""
        self._store(checkout.start_point, dirty=True)

    async def save(self) -> None:
        """Copy any unsaved work from the checkout into the mirror."""
        state = self._load()
        if state and state.dirty:
            checkout = self._checkout(state.start_point)
            if any(checkout.path.glob("*")):
                tip = (await checkout.collect()).tip
                if await self._is_stale(state):  # later turns went on without this work
                    ref = overtaken_ref(self._ticket_id, state.turn)
                    await checkout.mirror.keep(ref, tip)
                    log.info("overtaken_work_set_aside", ref=ref)
                else:
                    await self._save_commits(checkout, await self._unpushed(state.start_point, tip))
            self._store(state.start_point)

    async def collect_commits(
        self, ticket: Ticket, prepared: Prepared, subject: str
    ) -> TurnCommits:
        """Save the turn's work, and say what pushing it would do.

        Commits without a message of their own get `subject`, or else the ticket's title.
        """
        checkout = prepared.checkout
        collected = await checkout.collect()
        made = Unpushed(collected.tip, await self._unpushed(checkout.start_point, collected.tip))
        finished, secret = await turn_commits.finish(
            checkout, ticket, made, subject, prepared.authorship, self._redactor
        )
        await self._save_commits(checkout, finished.commits)
        self._store(checkout.start_point)
        if secret:
            return TurnCommits(secret=secret)
        return await turn_commits.describe(
            checkout, finished, prepared.conflicts, collected.unmerged
        )

    async def discard(self) -> None:
        state = self._load()
        if state is None and not self._folder.exists():
            return
        try:
            await self.save()
        except GitError as error:
            log.warning("checkout_kept", folder=str(self._folder), error=str(error))
            return
        self._state_file.unlink(missing_ok=True)
        if any(self._folder.glob("unsaved-*")):
            await remove(self._folder / "checkout", self._folder / "home")
        else:
            await remove(self._folder)
        if state:
            mirror = Mirror(self._data_dir, state.start_point.repository_id)
            if self._pack_store and mirror.path.exists():
                await forget_copies(self._ticket_id, mirror, await mirror.refs())
            await mirror.tidy()

    async def empty(self) -> None:
        """Remove the checkout and the home, saved or not. The next turn starts from the mirror."""
        await remove(self._folder / "checkout", self._folder / "home")

    async def destroy(self) -> None:
        """Remove the folder, with whatever could not be saved."""
        await remove(self._folder)

    async def _renew_home(self) -> None:
        """Empty a loop's agent home weekly.

        Each step leaves a conversation, and loops never end.
        """
        made = self._folder / "home-made"
        if made.exists() and time.time() - made.stat().st_mtime < _LOOP_HOME_SECONDS:
            return
        await remove(self._folder / "home")
        self._folder.mkdir(parents=True, exist_ok=True)
        made.touch()

    async def _start_point(
        self, ticket: Ticket, mirror: Mirror, refs: dict[str, str], repository_id: int, base: str
    ) -> StartPoint:
        assert ticket.code.branch
        base_commit = refs[f"refs/heads/{base}"]
        pushed = refs.get(f"refs/heads/{ticket.code.branch}")
        shown = ticket.code.work.commit if ticket.code.work else None
        if shown and shown != pushed and not await mirror.git.has(shown):
            shown = None
        unpushed = refs.get(unpushed_ref(self._ticket_id, ticket.code.branch, ticket.fields.base))
        title = " ".join((ticket.request or ticket.text).title.replace("\0", "").split())
        return StartPoint(
            repository_id=repository_id,
            branch=ticket.code.branch,
            base_branch=base,
            chosen_base=ticket.fields.base or "",
            base=base_commit,
            pushed=pushed,
            shown=shown,
            start=unpushed or pushed or shown or base_commit,
            message=history.defused(self._redactor.redact(title)) or "Work on the ticket",
        )

    async def _unpushed(self, start_point: StartPoint, tip: str) -> list[Commit]:
        published = [
            commit for commit in (start_point.base, start_point.pushed, start_point.shown) if commit
        ]
        if tip in published:
            return []
        git = Mirror(self._data_dir, start_point.repository_id).git
        return await history.unpushed(git, tip, published)

    async def _save_commits(self, checkout: Checkout, commits: Sequence[Commit]) -> None:
        start_point = checkout.start_point
        ref = self._ref(start_point)
        if commits:
            tip = commits[-1].id
            if self._pack_store:
                pack = await checkout.mirror.pack(tip, start_point.base, MAX_PACK_BYTES)
                pack = await lfs_archive.wrap(checkout.mirror, tip, pack, MAX_PACK_BYTES)
                await self._pack_store.put(self._ticket_id, self._turn, ref, tip, pack)
            await checkout.mirror.keep(ref, tip)
        elif start_point.start not in (start_point.base, start_point.pushed):
            if self._pack_store:
                await self._pack_store.settle(ref, start_point.start)
            await checkout.mirror.forget(ref)

    async def _is_stale(self, state: _State | None) -> bool:
        """Whether the ticket's last turn was not in this checkout."""
        if self._pack_store is None:
            return False
        return not (state and await self._pack_store.is_latest(self._ticket_id, state.turn))

    def _ref(self, start_point: StartPoint) -> str:
        chosen = start_point.chosen_base
        base = start_point.base_branch if chosen is None else chosen
        return unpushed_ref(self._ticket_id, start_point.branch, base)

    def _checkout(self, start_point: StartPoint) -> Checkout:
        mirror = Mirror(self._data_dir, start_point.repository_id)
        return Checkout(self._folder, self._sandbox, mirror, start_point)

    def _load(self) -> _State | None:
        try:
            return _State.model_validate_json(self._state_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def _store(self, start_point: StartPoint, *, dirty: bool = False) -> None:
        state = _State(start_point=start_point, dirty=dirty, turn=self._turn)
        draft = self._state_file.with_suffix(".new")
        draft.write_text(state.model_dump_json(by_alias=True), encoding="utf-8")
        draft.replace(self._state_file)


def _continues(old: StartPoint, ticket: Ticket, repository_id: int, base: str) -> bool:
    """Whether the last turn's work goes on. It does under a new base, unless `/set` chose that."""
    if (old.repository_id, old.branch) != (repository_id, ticket.code.branch):
        return False
    chose_another = (ticket.fields.base or "") != (old.chosen_base or "")
    return old.base_branch == base or ticket.open_pull is not None or not chose_another


async def fetch_refs(mirror: Mirror, remote: Remote, base: str) -> dict[str, str]:
    try:
        await mirror.fetch(remote)
    except GitRefused as refusal:
        raise CannotStart(
            "GitHub does not let boardbot fetch the repository: check that the App is installed "
            f"on it, with access to its contents.\n\n{refusal}"
        ) from refusal
    refs = await mirror.refs()
    if not any(ref.startswith("refs/heads/") for ref in refs):
        raise CannotStart("The repository is empty: push a first commit to it.")
    if f"refs/heads/{base}" not in refs:
        raise CannotStart(
            f"The base branch {base} does not exist: create it, or choose another with "
            "/set base=BRANCH."
        )
    return refs
