"""What was done by hand in a merge of the base, for someone who approved the branch before it."""

from boardbot.agents.git import history
from boardbot.agents.git.automatic_merge import AutomaticMerge, CannotMerge, automatic_merge
from boardbot.agents.git.command import Git
from boardbot.agents.git.mirror import Mirror

_MAX_NAMED = 50


async def resolution(mirror: Mirror, base: str | None, since: str, commit: str) -> str:
    """The patch from git's own merge to `commit`, after the conflicts that a patch cannot show."""
    git = mirror.git
    if not await git.has(commit):
        return f"Commit {commit[:7]} is no longer on GitHub, so its changes cannot be shown.\n"
    merged = await history.merge_base(git, base, commit) if base else None
    if not await git.has(since):
        gone = f"Commit {since[:7]} is no longer on GitHub: review the whole change.\n"
        return await history.patch(git, merged, commit, heading=gone) if merged else gone
    if base is None or merged is None:
        return await history.patch(git, since, commit)
    try:
        async with automatic_merge(mirror, since, merged, drivers_from=base) as merge:
            heading = await _outcomes(merge, commit)
            return await history.patch(merge.git, merge.tree, commit, heading=heading)
    except CannotMerge:
        return await history.patch(git, since, commit)


async def _outcomes(merge: AutomaticMerge, commit: str) -> str:
    """A line for each conflict that has no markers in the patch to explain it."""
    if not merge.conflicts:
        return ""
    git = merge.git
    ours, theirs, result = [await _entries(git, c) for c in (*merge.parents, commit)]
    edited = {
        file.path
        for file in await history.changed_files(git, merge.tree, commit)
        if file.added or file.removed
    }
    lines = []
    for path in merge.conflicts:
        sides = {"the branch's": ours.get(path), "the base's": theirs.get(path)}
        if path in edited and all(sides.values()):
            continue
        winners = [side for side, entry in sides.items() if entry == result.get(path)]
        if len(winners) == 1:
            outcome = f"{winners[0]} {'version' if path in result else 'deletion'} was kept"
        else:
            outcome = (
                "neither side's version was kept" if path in result else "no such file is left"
            )
        name = path if path.isprintable() else ascii(path)
        lines.append(f"Conflict in {name}: {outcome}.\n")
    if len(lines) > _MAX_NAMED:
        lines[_MAX_NAMED:] = [f"… and {len(lines) - _MAX_NAMED} more such conflicts.\n"]
    return "".join(lines)


async def _entries(git: Git, commit: str) -> dict[str, str]:
    """Each path's mode and object."""
    records = (await git("ls-tree", "-r", "-z", commit)).split("\0")[:-1]
    return {path: entry for entry, path in (record.split("\t", 1) for record in records)}
