"""Merging the base into a branch, and proving that a branch has gained nothing else."""

from boardbot.agents.git.automatic_merge import CannotMerge, automatic_merge
from boardbot.agents.git.flatten import is_flattened
from boardbot.agents.git.mirror import Mirror
from boardbot.tickets.model.values import Work

MAX_UPDATES = 50


class MergeConflicts(Exception):
    """Git cannot merge the base into the branch by itself."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        super().__init__(paths)
        self.paths = paths


async def conflicts(mirror: Mirror, base: str, commit: str) -> tuple[str, ...]:
    if await mirror.git.is_ancestor(base, commit):
        return ()
    try:
        async with automatic_merge(mirror, commit, base, drivers_from=base) as merge:
            return merge.conflicts
    except CannotMerge:  # not a conflict: an update reports it
        return ()


async def merge_base_into(mirror: Mirror, base: str, commit: str) -> str | None:
    """Make the merge commit in the mirror, and return its id. None if `commit` has the base."""
    if await mirror.git.is_ancestor(base, commit):
        return None
    async with automatic_merge(mirror, commit, base, drivers_from=base) as merge:
        if merge.conflicts:
            raise MergeConflicts(merge.conflicts)
        return await merge.commit_to(mirror)


async def updated_from(mirror: Mirror, base: str, old: Work | None, tip: str) -> tuple[str, ...]:
    """The commits, oldest first, from which `tip` differs only by unedited merges of the base.

    A sign-off carries over on this, so every merge since `old` is made again and compared. So is
    a branch that boardbot has flattened.
    """
    if old is None:
        return ()
    steps = await _unedited_merges(mirror, base, old.commit, tip)
    if steps is None and await is_flattened(mirror.git, base, old.commit, tip):
        steps = [old.commit]
    if steps is None:
        return ()
    earlier = old.updated_from if await _merged_only(mirror, base, old) else ()
    return (*earlier, *steps)[-MAX_UPDATES:]


async def _unedited_merges(mirror: Mirror, base: str, old: str, tip: str) -> list[str] | None:
    """The first parents from `old` to just before `tip`. None if any step is something else."""
    if tip == old:
        return []
    options = ("--first-parent", f"--max-count={MAX_UPDATES}", "--format=%T %P")
    merges = []
    for line in (await mirror.git("log", *options, tip, "--")).splitlines():
        tree, *parents = line.split()
        if len(parents) != 2:
            return None
        merges.append((tree, parents[0], parents[1]))
        if parents[0] == old:
            break
    else:
        return None
    for tree, ours, theirs in merges:
        if not await mirror.git.is_ancestor(theirs, base):
            return None
        try:
            async with automatic_merge(mirror, ours, theirs, drivers_from=base) as merge:
                if merge.conflicts or merge.tree != tree:
                    return None
        except CannotMerge:
            return None
    return [ours for _, ours, _ in reversed(merges)]


async def _merged_only(mirror: Mirror, base: str, work: Work) -> bool:
    """Whether all that the work's updates brought in is in this base, which may be a new one."""
    if not work.updated_from:
        return True
    known = (work.updated_from[0], base)  # flattening may have left the first on no branch
    gained = await mirror.git("rev-list", "--ignore-missing", work.commit, "--not", *known, "--")
    return all(work.covers(commit) for commit in gained.split())
