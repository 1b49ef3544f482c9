"""Renaming branches and deleting merged ones, both of which retarget pull requests."""

from boardbot.standin.actions import pulls, pushes
from boardbot.standin.git import NO_COMMIT
from boardbot.standin.hooks import announce
from boardbot.standin.model import Account, Pull, Repo
from boardbot.standin.world import World


def _open_pulls(repo: Repo) -> list[Pull]:
    return [each for each in repo.pulls.values() if each.state == "open"]


def delete_merged(world: World, actor: Account, merged: Pull) -> None:
    """Delete a merged head branch, unless it is needed. Pull requests into it take its base."""
    repo, branch = merged.repo, merged.head_ref
    if merged.head_repo is not repo or branch == repo.default_branch or repo.is_protected(branch):
        return
    if any((each.head_repo, each.head_ref) == (repo, branch) for each in _open_pulls(repo)):
        return
    for pull in _open_pulls(repo):
        if pull.base_ref == branch:
            pulls.retarget(world, actor, pull, merged.base_ref)
    pushes.move(world, actor, repo, branch, NO_COMMIT)


def rename(world: World, actor: Account, repo: Repo, old: str, new: str) -> None:
    """Rename a branch. Pull requests into it follow, and those from it close."""
    pushes.move(world, actor, repo, new, repo.branches[old])
    if old in repo.protections:
        repo.protections[new] = repo.protections.pop(old)
    if old == repo.default_branch:
        repo.default_branch, repo.updated_at = new, world.now()
        repo.git.run("symbolic-ref", "HEAD", f"refs/heads/{new}")
        announce(world, "repository.edited", actor, repo, changes={"default_branch": {"from": old}})
    for pull in _open_pulls(repo):
        if pull.base_ref == old:
            pulls.set_base(world, actor, pull, new)
    pushes.move(world, actor, repo, old, NO_COMMIT)
