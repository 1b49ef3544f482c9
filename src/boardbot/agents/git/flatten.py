"""A branch as one commit, for a base that takes only rebases: GitHub cannot rebase a resolution."""

from dataclasses import replace

from boardbot.agents.git import history
from boardbot.agents.git.authorship import Authorship, co_authors_in, is_signed_off, without_credits
from boardbot.agents.git.command import Git
from boardbot.agents.git.history import Commit


async def flattened(git: Git, base: str, commit: str, authorship: Authorship) -> str | None:
    """One commit with the same files and merge base. The same input gives the same commit.

    None if the branch has no merge to be rid of, or has commits of a person's, which must be kept.
    """
    commits = await history.between(git, base, commit)
    if not all(authorship.is_own(each.author.email) for each in commits if len(each.parents) == 1):
        return None
    return await _as_one(git, commits, authorship)


async def is_flattened(git: Git, base: str, old: str, tip: str) -> bool:
    """Whether `tip` is exactly what `flattened` makes of `old`, under the names that it bears."""
    if not await git.has(old):
        return False
    trees = (await git("rev-parse", f"{old}^{{tree}}", f"{tip}^{{tree}}")).split()
    if trees[0] != trees[1] or len(made := await history.between(git, base, tip)) != 1:
        return False
    message = made[0].message
    names = Authorship(made[0].author, tuple(co_authors_in(message)), is_signed_off(message))
    return await flattened(git, base, old, names) == tip


async def _as_one(git: Git, commits: list[Commit], authorship: Authorship) -> str | None:
    plain = [each for each in commits if len(each.parents) == 1]
    if len(plain) in (0, len(commits)):
        return None
    text = "\n\n".join(dict.fromkeys(without_credits(each.message) for each in plain))
    people = [person for each in plain for person in co_authors_in(each.message)]
    like = replace(
        commits[-1], signature=plain[-1].signature, message=authorship.credited(text, *people)
    ).by(authorship)
    (flat,) = await history.squash(git, [*commits[:-1], like], like.message)
    return flat.id if len(flat.parents) == 1 else None
