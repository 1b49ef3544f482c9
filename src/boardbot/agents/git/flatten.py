"""A branch as one commit, for a base that takes only rebases: GitHub cannot rebase a resolution."""

from dataclasses import replace

from boardbot.agents.git import history
from boardbot.agents.git.command import Git
from boardbot.agents.sandbox.bubblewrap import GIT_IDENTITY


async def flattened(git: Git, base: str, commit: str) -> str | None:
    """One commit with the same files and merge base. The same input gives the same commit.

    None if the branch has no merge to be rid of, or has commits of a person's, which must be kept.
    """
    commits = await history.between(git, base, commit)
    plain = [each for each in commits if len(each.parents) == 1]
    authors = {each.author_email for each in plain}
    if len(plain) == len(commits) or authors != {GIT_IDENTITY["GIT_AUTHOR_EMAIL"]}:
        return None
    message = "\n\n".join(dict.fromkeys(each.message.strip() for each in plain))
    last = replace(commits[-1], signature=plain[-1].signature)
    (flat,) = await history.squash(git, [*commits[:-1], last], f"{message}\n")
    return flat.id if len(flat.parents) == 1 else None


async def is_flattened(git: Git, base: str, old: str, tip: str) -> bool:
    """Whether `tip` is exactly what `flattened` makes of `old`."""
    if not await git.has(old):
        return False
    trees = (await git("rev-parse", f"{old}^{{tree}}", f"{tip}^{{tree}}")).split()
    return trees[0] == trees[1] and await flattened(git, base, old) == tip
