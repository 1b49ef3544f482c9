"""Whether a commit makes the same change to a new base as it was shown to make to the old."""

from boardbot.agents.git.automatic_merge import CannotMerge, automatic_merge
from boardbot.agents.git.mirror import Mirror
from boardbot.tickets.model.values import Work


async def is_same_change(mirror: Mirror, base: str, shown: Work) -> bool:
    """Whether merging the commit gives the base the diff that was shown, and nothing more.

    It does after the branch below it in a stack was squashed or rebased into the base, though the
    merge base has then gone back to before that branch.
    """
    git = mirror.git
    if (await git.attempt("cat-file", "-e", f"{shown.base_tree}^{{tree}}")).code:
        return False
    root = (await git("commit-tree", "-m", "Base", shown.base_tree)).strip()
    diff_only = [
        (await git("commit-tree", "-m", "Side", "-p", root, f"{side}^{{tree}}")).strip()
        for side in (shown.commit, base)
    ]
    trees = set()
    for ours, theirs in ((shown.commit, base), diff_only):
        try:
            async with automatic_merge(mirror, ours, theirs, drivers_from=base) as merge:
                if merge.conflicts:
                    return False
                trees.add(merge.tree)
        except CannotMerge:
            return False
    return len(trees) == 1
