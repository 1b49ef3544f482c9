"""What follows when a branch moves, whether by git or by the API."""

from collections.abc import Mapping

from boardbot.standin import render
from boardbot.standin.actions import issue_state, issues, pulls
from boardbot.standin.errors import Json, Refusal
from boardbot.standin.git import NO_COMMIT, Commit, Signature
from boardbot.standin.hooks import announce, announce_issue
from boardbot.standin.model import Account, Pull, Repo
from boardbot.standin.render.accounts import web_url
from boardbot.standin.world import World

_MAX_COMMITS = 2048


def signature(world: World, account: Account) -> Signature:
    return Signature(account.login, f"{account.id}@users.noreply.example", world.now())


def notice(world: World, pusher: Account, repo: Repo) -> None:
    """Find the branches that a git push moved, and apply what follows from each."""
    branches = repo.git.branches()
    for branch in sorted(branches.keys() | repo.branches.keys()):
        if branches.get(branch) != repo.branches.get(branch):
            moved(world, pusher, repo, branch, branches.get(branch, NO_COMMIT))


def point(repo: Repo, branch: str, sha: str) -> None:
    if not repo.git.move(f"refs/heads/{branch}", sha, repo.branches.get(branch, NO_COMMIT)):
        raise Refusal(409, "Reference cannot be updated")


def move(world: World, actor: Account, repo: Repo, branch: str, sha: str) -> None:
    point(repo, branch, sha)
    moved(world, actor, repo, branch, sha)


def commit_files(
    world: World,
    author: Account,
    repo: Repo,
    branch: str,
    files: Mapping[str, bytes | None],
    message: str,
) -> str:
    parent = repo.branches.get(branch) or repo.branches.get(repo.default_branch)
    sha = repo.git.write(parent, files, message, signature(world, author))
    move(world, author, repo, branch, sha)
    return sha


def moved(world: World, pusher: Account, repo: Repo, branch: str, after: str) -> None:
    before = repo.branches.get(branch, NO_COMMIT)
    if after == NO_COMMIT:
        del repo.branches[branch]
        commits = []
    else:
        known = repo.branches.values() if before == NO_COMMIT else [before]
        commits = repo.git.log(f"-{_MAX_COMMITS}", after, *(f"^{sha}" for sha in known))
        repo.branches[branch] = after
    if world.webhook_sender.url:
        _tell(world, pusher, repo, branch, before, after, commits)
    for home in (repo, repo.parent) if repo.parent else (repo,):
        for pull in (each for each in home.pulls.values() if each.state == "open"):
            if (pull.head_repo, pull.head_ref) == (repo, branch):
                _head_moved(world, pusher, pull, after)
            elif (pull.repo, pull.base_ref) == (repo, branch):
                _base_moved(world, pusher, pull, after)
    if branch == repo.default_branch:
        for commit in commits:
            _close_named(world, pusher, repo, commit.message, commit.sha)


def mark_merged(world: World, actor: Account, pull: Pull, sha: str) -> None:
    pull.merged_at, pull.merged_by, pull.merge_commit_sha = world.now(), actor, sha
    issues.record(world, actor, pull, "merged", commit_id=sha)
    issue_state.close(world, actor, pull)
    if pull.base_ref == pull.repo.default_branch:
        _close_named(world, actor, pull.repo, pull.body or "", None)


def _close_named(world: World, actor: Account, repo: Repo, text: str, sha: str | None) -> None:
    for issue in issue_state.closed_by_text(world, repo, text):
        issue_state.close(world, actor, issue, commit=sha)


def _head_moved(world: World, pusher: Account, pull: Pull, after: str) -> None:
    if after == NO_COMMIT:
        issue_state.close(world, pusher, pull)
        return
    before = pull.head_sha
    pulls.follow_head(pull)
    pull.updated_at = world.now()
    if pull in pull.repo.merge_queue:
        pull.repo.merge_queue.remove(pull)
        announce_issue(world, "dequeued", pusher, pull, reason="MANUAL")
    announce_issue(world, "synchronize", pusher, pull, before=before, after=after)
    pulls.dismiss_stale_approvals(world, pusher, pull)
    pulls.start_ci(world, pull)


def _base_moved(world: World, pusher: Account, pull: Pull, after: str) -> None:
    if after == NO_COMMIT:
        issue_state.close(world, pusher, pull)
    elif pull.repo.git.merge_base(after, pull.head_sha) == pull.head_sha:
        mark_merged(world, pusher, pull, after)
    else:
        git, before, pull.base_sha = pull.repo.git, pull.base_sha, after
        if git.merge_base(before, pull.head_sha) != git.merge_base(after, pull.head_sha):
            pulls.dismiss_stale_approvals(world, pusher, pull)


def _tell(
    world: World,
    pusher: Account,
    repo: Repo,
    branch: str,
    before: str,
    after: str,
    commits: list[Commit],
) -> None:
    created, deleted = before == NO_COMMIT, after == NO_COMMIT
    announce(
        world,
        "push",
        pusher,
        repo,
        ref=f"refs/heads/{branch}",
        before=before,
        after=after,
        created=created,
        deleted=deleted,
        forced=not (created or deleted) and repo.git.merge_base(before, after) != before,
        base_ref=None,
        compare=f"{web_url(world, repo)}/compare/{before[:12]}...{after[:12]}",
        commits=[_pushed(world, repo, commit) for commit in commits],
        head_commit=None if deleted else _pushed(world, repo, repo.git.commit(after)),
        pusher={"name": pusher.login, "email": None},
    )


def _pushed(world: World, repo: Repo, commit: Commit) -> Json:
    files: dict[str, list[str]] = {"added": [], "removed": [], "modified": []}
    for change in repo.git.changes_of(commit):
        if change.previous_path:
            files["removed"].append(change.previous_path)
            files["added"].append(change.path)
        else:
            files.get(change.status, files["modified"]).append(change.path)
    return {
        "id": commit.sha,
        "tree_id": commit.tree,
        "distinct": True,
        "message": commit.message,
        "timestamp": render.stamp(commit.committer.date),
        "url": f"{web_url(world, repo)}/commit/{commit.sha}",
        "author": {"name": commit.author.name, "email": commit.author.email},
        "committer": {"name": commit.committer.name, "email": commit.committer.email},
        **files,
    }
