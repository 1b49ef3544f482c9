"""Making a turn's commits fit for a push, and saying what that push would do."""

from collections.abc import Sequence
from dataclasses import dataclass

from boardbot.agents.git import history, lfs
from boardbot.agents.git.authorship import Authorship
from boardbot.agents.git.checkout import Checkout
from boardbot.agents.git.command import Git
from boardbot.agents.git.commit_messages import worded
from boardbot.agents.git.history import Commit
from boardbot.redaction import Redactor
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause, Purpose, Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Work


@dataclass(frozen=True)
class Unpushed:
    tip: str
    commits: Sequence[Commit]  # those up to the tip that GitHub lacks, parents first


@dataclass(frozen=True)
class TurnCommits:
    work: Work | None = None
    unpushed: tuple[str, ...] = ()
    diff: str = ""
    unresolved: tuple[str, ...] = ()
    secret: str | None = None  # the file or commit that holds a secret


async def finish(
    checkout: Checkout,
    ticket: Ticket,
    unpushed: Unpushed,
    subject: str,
    authorship: Authorship,
    redactor: Redactor,
) -> tuple[Unpushed, str | None]:
    """The commits with their final authors and messages, and where they hold a secret, if so."""
    mirror, start_point = checkout.mirror, checkout.start_point
    git, tip, commits = mirror.git, unpushed.tip, unpushed.commits
    subject = redactor.redact(subject) or start_point.message

    def finished(commit: Commit) -> Commit:
        return worded(commit, start_point, subject).by(authorship)

    async def find_secret(commits: Sequence[Commit]) -> str | None:
        found = await history.find_secret(git, commits, redactor)
        return found or await lfs.find_secret(mirror, commits[-1].id, redactor)

    if len(commits) > 1 and await _holds_refused_work(git, ticket, commits):
        # Taking a change back in a further commit would still push it, in the history.
        commits = await history.squash(git, commits, subject)
        if await history.changes_nothing(git, commits[0]):
            tip, commits = commits[0].parents[0], []
    commits = await history.rewrite(git, commits, finished)
    secret = await find_secret(commits) if commits else None
    if secret and ticket.has_new_note(NoteKind.FAILED, Cause.SECRET):
        # An agent that deletes a secret in a further commit leaves it in the history.
        squashed = await history.squash(git, commits, subject)
        squashed = await history.rewrite(git, squashed, finished)
        if not await find_secret(squashed):
            commits, secret = squashed, None
    return Unpushed(commits[-1].id if commits else tip, commits), secret


async def describe(
    checkout: Checkout, unpushed: Unpushed, conflicts: Sequence[str], unmerged: frozenset[str]
) -> TurnCommits:
    """What a push would do. Git had `conflicts` before the turn, and `unmerged` after it."""
    git, base, pushed = checkout.mirror.git, checkout.start_point.base, checkout.start_point.pushed
    tip, commits = unpushed.tip, unpushed.commits
    if tip == base:
        return TurnCommits()
    straight = all(len(commit.parents) == 1 for commit in commits)
    if conflicts and straight and not await git.is_ancestor(base, tip):
        return TurnCommits(unresolved=tuple(conflicts))  # the merge was aborted
    work = await history.describe(git, base, tip)
    # With a pull request open, undoing everything is a change that has to be pushed.
    if not work.files and (not pushed or await git.is_ancestor(tip, base)):
        return TurnCommits()
    if tip == pushed:
        return TurnCommits(work)
    paths = await history.touched(git, commits)
    if not (commits and straight and commits[0].parents == (pushed or base,)):
        paths |= await history.chosen_by_merges(git, base, pushed, tip)
    return TurnCommits(
        work,
        unpushed=tuple(sorted(paths)),
        diff=await history.diff(git, pushed or base, tip),
        unresolved=tuple(await unresolved(checkout, commits, unmerged)),
    )


async def unresolved(
    checkout: Checkout, commits: Sequence[Commit], unmerged: frozenset[str]
) -> list[str]:
    """Files with conflict markers. Only merged ones count: a test's fixture may have some too."""
    git = checkout.mirror.git
    merged = unmerged | await history.touched(git, [c for c in commits if len(c.parents) > 1])
    if not merged or not commits:
        return []
    marked = await history.with_conflict_markers(git, checkout.start_point.base, commits[-1].id)
    return sorted(merged & marked)


async def _holds_refused_work(git: Git, ticket: Ticket, commits: Sequence[Commit]) -> bool:
    """Whether these commits include changes from a held push that nobody approved."""
    held = next((c for c in reversed(ticket.review.checkpoints) if c.purpose is Purpose.PUSH), None)
    if not (held and held.work and held.outcome) or held.outcome.verdict is Verdict.APPROVED:
        return False
    if held.work.commit in {commit.id for commit in commits}:
        return True
    return not (await history.touched(git, commits)).isdisjoint(held.paths)
