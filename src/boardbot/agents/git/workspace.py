"""One ticket's checkout, from the start of a turn to the commits that come out of it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import structlog

from boardbot.agents.git import history
from boardbot.agents.git.checkout import MAX_PACK_BYTES, Checkout, StartPoint, remove
from boardbot.agents.git.command import Git, GitError, GitRefused
from boardbot.agents.git.history import Commit
from boardbot.agents.git.mirror import Mirror, Remote
from boardbot.agents.git.pack_store import PackStore
from boardbot.agents.git.unpushed_refs import forget_copies, inherit, kept_ref, overtaken_ref
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.redaction import Redactor
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause, Purpose, Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Value, Work

log = structlog.get_logger()

_LOOP_HOME_SECONDS = 7 * 24 * 3600


class CannotStart(Exception):
    """The message names what a person has to change."""


@dataclass(frozen=True)
class Prepared:
    checkout: Checkout
    conflicts: Sequence[str] = ()
    unsaved: str = ""  # why the last turn's work could not be taken out; it is still in place
    moved: bool = False  # the last turn was on another machine, and its conversation is there

    @property
    def is_the_base(self) -> bool:
        footing = self.checkout.footing
        return footing.start == footing.base and not (footing.pushed or self.unsaved)


@dataclass(frozen=True)
class TurnCommits:
    work: Work | None = None
    unpushed: tuple[str, ...] = ()
    diff: str = ""
    unresolved: tuple[str, ...] = ()
    secret: str | None = None  # where one is


class _State(Value):
    """Kept beside the checkout, where the agent cannot reach it."""

    footing: StartPoint
    dirty: bool = False  # the checkout may hold work that the mirror lacks
    turn: str = ""  # the depot's mark


class Workspace:
    """The mirror holds the truth, or with several machines the depot. Each turn starts there."""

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

    async def prepare(self, ticket: Ticket, remote: Remote, base: str, writes: bool) -> Prepared:
        assert ticket.code.branch
        line = (remote.repository_id, ticket.code.branch, base)
        state = self._load()
        old = state.footing if state else None
        same = old is not None and (old.repository_id, old.branch, old.base_branch) == line
        moved = await self._is_stale(state)
        try:
            await self.save()
        except GitError as error:
            if old and same and not moved:  # only the agent can put it right
                return Prepared(self._checkout(old), unsaved=str(error))
            aside = Path(mkdtemp(prefix="unsaved-", dir=self._folder))
            (self._folder / "checkout").rename(aside)
            log.warning("unsaved_work_set_aside", folder=str(aside), error=str(error))
        if not same:
            self._state_file.unlink(missing_ok=True)
            await remove(self._folder / "checkout")
        if ticket.loop and ticket.agent.session is None:
            await self._renew_home()

        mirror = Mirror(self._data_dir, remote.repository_id)
        refs = await _fetch(mirror, remote, base)
        ref = kept_ref(self._ticket_id, ticket.code.branch, base)
        await inherit(ticket, mirror, self._pack_store, ref)
        if self._pack_store:
            self._turn = await self._pack_store.begin_turn(self._ticket_id)
            await forget_copies(self._ticket_id, mirror, refs)
            await self._pack_store.restore(mirror, ref)
        if self._pack_store or ticket.family.from_loop:
            refs = await mirror.refs()
        footing = await self._footing(ticket, mirror, refs, remote.repository_id, base)
        merge = [ticket.code.branch] if footing.pushed not in (None, footing.start) else []
        resolving = _is_told(ticket, NoteKind.CONFLICT)
        merge += [base] if resolving else []
        checkout = self._checkout(footing)
        conflicts = await checkout.place(merge, refs)
        if conflicts and not writes:
            conflicts = await checkout.place()
        elif resolving and writes and not conflicts:  # an earlier turn may have committed them
            commits = await self._unpushed(footing, footing.start)
            conflicts = await _unresolved(checkout, commits, frozenset())
        self._store(footing)
        return Prepared(checkout, conflicts, moved=moved)

    def expect_work(self, checkout: Checkout) -> None:
        """From here on the checkout's files count as work, even after a crash."""
        self._store(checkout.footing, dirty=True)

    async def save(self) -> None:
        """Take whatever work the checkout holds into the mirror."""
        state = self._load()
        if state and state.dirty:
            checkout = self._checkout(state.footing)
            if any(checkout.path.glob("*")):
                tip = (await checkout.collect()).tip
                if await self._is_stale(state):  # later turns went on without this work
                    ref = overtaken_ref(self._ticket_id, state.turn)
                    await checkout.mirror.keep(ref, tip)
                    log.info("overtaken_work_set_aside", ref=ref)
                else:
                    await self._keep(checkout, await self._unpushed(state.footing, tip))
            self._store(state.footing)

    async def harvest(self, ticket: Ticket, prepared: Prepared) -> TurnCommits:
        """Save the turn's work, and say what pushing it would do."""
        checkout = prepared.checkout
        footing, git = checkout.footing, checkout.mirror.git
        collected = await checkout.collect()
        commits = await history.defuse(git, await self._unpushed(footing, collected.tip))
        tip = collected.tip
        if len(commits) > 1 and await _holds_refused_work(git, ticket, commits):
            # Taking a change back in a further commit would still push it, in the history.
            commits = await history.squash(git, commits, footing.message)
            if await history.changes_nothing(git, commits[0]):
                tip, commits = commits[0].parents[0], []
        secret = await history.find_secret(git, commits, self._redactor) if commits else None
        if secret and _is_told(ticket, NoteKind.FAILED, Cause.SECRET):
            # An agent that deletes a secret in a further commit leaves it in the history.
            squashed = await history.squash(git, commits, footing.message)
            if not await history.find_secret(git, squashed, self._redactor):
                commits, secret = squashed, None
        await self._keep(checkout, commits)
        self._store(footing)
        if secret:
            return TurnCommits(secret=secret)
        tip = commits[-1].id if commits else tip
        if tip == footing.base:
            return TurnCommits()
        straight = all(len(commit.parents) == 1 for commit in commits)
        if prepared.conflicts and straight and not await git.is_ancestor(footing.base, tip):
            return TurnCommits(unresolved=tuple(prepared.conflicts))  # the merge was aborted
        work = await history.describe(git, footing.base, tip)
        # With a pull request open, undoing everything is a change that has to be pushed.
        if not work.files and (not footing.pushed or await git.is_ancestor(tip, footing.base)):
            return TurnCommits()
        if tip == footing.pushed:
            return TurnCommits(work)
        paths = await history.touched(git, commits)
        if not (commits and straight and commits[0].parents == (footing.pushed or footing.base,)):
            paths |= await history.chosen_by_merges(git, footing.base, footing.pushed, tip)
        return TurnCommits(
            work,
            unpushed=tuple(sorted(paths)),
            diff=await history.diff(git, footing.pushed or footing.base, tip),
            unresolved=tuple(await _unresolved(checkout, commits, collected.unmerged)),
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
            mirror = Mirror(self._data_dir, state.footing.repository_id)
            if self._pack_store and mirror.path.exists():
                await forget_copies(self._ticket_id, mirror, await mirror.refs())
            await mirror.tidy()

    async def destroy(self) -> None:
        """Remove the folder, with whatever could not be saved."""
        await remove(self._folder)

    async def _renew_home(self) -> None:
        """A loop never ends, and each of its steps leaves a conversation in the agent's home."""
        made = self._folder / "home-made"
        if made.exists() and time.time() - made.stat().st_mtime < _LOOP_HOME_SECONDS:
            return
        await remove(self._folder / "home")
        self._folder.mkdir(parents=True, exist_ok=True)
        made.touch()

    async def _footing(
        self, ticket: Ticket, mirror: Mirror, refs: dict[str, str], repository_id: int, base: str
    ) -> StartPoint:
        assert ticket.code.branch
        base_commit = refs[f"refs/heads/{base}"]
        pushed = refs.get(f"refs/heads/{ticket.code.branch}")
        shown = ticket.code.work.commit if ticket.code.work else None
        if shown and shown != pushed and not await mirror.git.has(shown):
            shown = None
        kept = refs.get(kept_ref(self._ticket_id, ticket.code.branch, base))
        title = " ".join((ticket.request or ticket.text).title.replace("\0", "").split())
        return StartPoint(
            repository_id=repository_id,
            branch=ticket.code.branch,
            base_branch=base,
            base=base_commit,
            pushed=pushed,
            shown=shown,
            start=kept or pushed or shown or base_commit,
            message=history.defused(self._redactor.redact(title)) or "Work on the ticket",
        )

    async def _unpushed(self, footing: StartPoint, tip: str) -> list[Commit]:
        published = [commit for commit in (footing.base, footing.pushed, footing.shown) if commit]
        if tip in published:
            return []
        git = Mirror(self._data_dir, footing.repository_id).git
        return await history.unpushed(git, tip, published)

    async def _keep(self, checkout: Checkout, commits: Sequence[Commit]) -> None:
        footing = checkout.footing
        ref = kept_ref(self._ticket_id, footing.branch, footing.base_branch)
        if commits:
            tip = commits[-1].id
            if self._pack_store:
                pack = await checkout.mirror.pack(tip, footing.base, MAX_PACK_BYTES)
                await self._pack_store.put(self._ticket_id, self._turn, ref, tip, pack)
            await checkout.mirror.keep(ref, tip)
        elif footing.start not in (footing.base, footing.pushed):
            if self._pack_store:
                await self._pack_store.settle(ref, footing.start)
            await checkout.mirror.forget(ref)

    async def _is_stale(self, state: _State | None) -> bool:
        """Whether the ticket's last turn was not in this checkout."""
        if self._pack_store is None:
            return False
        return not (state and await self._pack_store.is_latest(self._ticket_id, state.turn))

    def _checkout(self, footing: StartPoint) -> Checkout:
        mirror = Mirror(self._data_dir, footing.repository_id)
        return Checkout(self._folder, self._sandbox, mirror, footing)

    def _load(self) -> _State | None:
        try:
            return _State.model_validate_json(self._state_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def _store(self, footing: StartPoint, *, dirty: bool = False) -> None:
        state = _State(footing=footing, dirty=dirty, turn=self._turn)
        draft = self._state_file.with_suffix(".new")
        draft.write_text(state.model_dump_json(), encoding="utf-8")
        draft.replace(self._state_file)


async def _fetch(mirror: Mirror, remote: Remote, base: str) -> dict[str, str]:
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


async def _unresolved(
    checkout: Checkout, commits: Sequence[Commit], unmerged: frozenset[str]
) -> list[str]:
    """Files with conflict markers. Only merged ones count: a test's fixture may have some too."""
    git = checkout.mirror.git
    merged = unmerged | await history.touched(git, [c for c in commits if len(c.parents) > 1])
    if not merged or not commits:
        return []
    marked = await history.with_conflict_markers(git, checkout.footing.base, commits[-1].id)
    return sorted(merged & marked)


async def _holds_refused_work(git: Git, ticket: Ticket, commits: Sequence[Commit]) -> bool:
    """Whether these commits have some of a held push that nobody approved."""
    held = next((c for c in reversed(ticket.review.checkpoints) if c.purpose is Purpose.PUSH), None)
    if not (held and held.work and held.outcome) or held.outcome.verdict is Verdict.APPROVED:
        return False
    if held.work.commit in {commit.id for commit in commits}:
        return True
    return not (await history.touched(git, commits)).isdisjoint(held.paths)


def _is_told(ticket: Ticket, kind: NoteKind, about: str = "") -> bool:
    """Whether this is among the things that the agent has yet to act on."""
    return any(
        (n.kind, n.about) == (kind, about) for n in ticket.notes_after(ticket.agent.notes_heard)
    )
