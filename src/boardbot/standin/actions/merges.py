"""Merging: at once, in the background, when checks pass, or through a queue."""

from contextlib import suppress

from boardbot.standin import branch_rules
from boardbot.standin.actions import branches, pushes
from boardbot.standin.errors import Refusal
from boardbot.standin.hooks import announce_issue
from boardbot.standin.model import Account, AsyncMerge, MergeOrder, Pull, Repo
from boardbot.standin.model_ci import PASSED
from boardbot.standin.world import World


def merged_tree(pull: Pull) -> str | None:
    ancestor = pull.repo.git.merge_base(pull.base_sha, pull.head_sha)
    return pull.repo.git.merged_tree(ancestor, pull.base_sha, pull.head_sha) if ancestor else None


def state(pull: Pull) -> str:
    """REST's `mergeable_state`."""
    if pull.state != "open":
        return "unknown"
    if merged_tree(pull) is None:
        return "dirty"
    if pull.draft:
        return "draft"
    if branch_rules.is_behind(pull):
        return "behind"
    if branch_rules.unmet_rule(pull):
        return "blocked"
    results = pull.repo.builds.results(pull.head_sha)
    return "clean" if all(result in PASSED for _, result in results) else "unstable"


def _check_ready(pull: Pull, sha: str | None) -> str:
    """Refuse a merge that GitHub would refuse, or return the tree that it would give."""
    if pull.state != "open":
        raise Refusal(405, "Pull Request is not mergeable")
    if sha and sha != pull.head_sha:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    if pull.draft:
        raise Refusal(405, "Pull Request is still a draft")
    tree = merged_tree(pull)
    if tree is None:
        raise Refusal(405, "Pull Request has merge conflicts")
    if rule := branch_rules.unmet_rule(pull):
        raise Refusal(405, rule)
    return tree


def merge(world: World, pull: Pull, order: MergeOrder, *, from_queue: bool = False) -> str:
    tree = _check_ready(pull, order.sha)
    if branch_rules.has_queue(pull) and not from_queue:
        raise Refusal(405, "Changes must be made through the merge queue")
    if reason := not from_queue and branch_rules.refused_method(pull, order):
        raise Refusal(405, reason)
    rebasing = order.method == "rebase"
    sha = _rebase(world, pull, order, tree) if rebasing else _join(world, pull, order, tree)
    if not pull.repo.git.move(f"refs/heads/{pull.base_ref}", sha, pull.base_sha):
        raise Refusal(405, "Base branch was modified. Review and try the merge again.")
    pushes.mark_merged(world, order.actor, pull, sha)
    pushes.moved(world, order.actor, pull.repo, pull.base_ref, sha)
    if pull.repo.delete_branch_on_merge:
        branches.delete_merged(world, order.actor, pull)
    return sha


def update_branch(world: World, actor: Account, pull: Pull) -> None:
    """Merge the base into the head branch, as the "Update branch" button does."""
    git, who = pull.repo.git, pushes.signature(world, actor)
    if pull.state != "open" or git.merge_base(pull.base_sha, pull.head_sha) == pull.base_sha:
        raise Refusal(422, "There are no new commits on the base branch.")
    tree = merged_tree(pull)
    if tree is None:
        raise Refusal(422, "merge conflict between base and head")
    message = f"Merge branch '{pull.base_ref}' into {pull.head_ref}"
    sha = git.commit_tree(tree, [pull.head_sha, pull.base_sha], message, who, who)
    if pull.head_repo is not pull.repo:
        pull.head_repo.git.fetch(git.path, sha)
    pushes.move(world, actor, pull.head_repo, pull.head_ref, sha)


def _join(world: World, pull: Pull, order: MergeOrder, tree: str) -> str:
    git, who = pull.repo.git, pushes.signature(world, order.actor)
    if order.method == "squash":
        commits = git.log("--no-merges", f"{pull.base_sha}..{pull.head_sha}")
        subject = commits[0].message.partition("\n")[0] if len(commits) == 1 else pull.title
        parents, title = [pull.base_sha], f"{subject} (#{pull.number})"
        body = "\n\n".join(f"* {commit.message}" for commit in commits)
    else:
        parents, body = [pull.base_sha, pull.head_sha], pull.title
        source = f"{pull.head_repo.owner.login}/{pull.head_ref}"
        title = f"Merge pull request #{pull.number} from {source}"
    body = (pull.body or "") if pull.repo.commits_pull_body else body
    message = f"{order.title or title}\n\n{body if order.message is None else order.message}"
    return git.commit_tree(tree, parents, message, who, who)


def _rebase(world: World, pull: Pull, order: MergeOrder, merged: str) -> str:
    git, tip, who = pull.repo.git, pull.base_sha, pushes.signature(world, order.actor)
    for commit in git.log("--no-merges", f"{pull.base_sha}..{pull.head_sha}"):
        tree = git.merged_tree(commit.parents[0], tip, commit.sha) if commit.parents else None
        if tree is None:
            raise Refusal(405, "This branch can't be rebased")
        tip = git.commit_tree(tree, [tip], commit.message, commit.author, who)
    if git.commit(tip).tree != merged:  # a merge commit held edits, which a rebase would lose
        raise Refusal(405, "This branch can't be rebased")
    return tip


def finish(world: World, pull: Pull, request: AsyncMerge) -> None:
    """Carry out an asynchronous merge."""
    queued = request.action == "default" and branch_rules.has_queue(pull)
    try:
        if queued or request.action == "merge_queue":
            enqueue(world, pull, request.order)
            request.status, request.message = "enqueued", "Pull request is in the merge queue."
        else:
            merge(world, pull, request.order)
            request.status, request.message = "merged", "Pull request was merged."
    except Refusal as refusal:
        request.status, request.message = "failed", refusal.message


def enqueue(world: World, pull: Pull, order: MergeOrder) -> None:
    if not branch_rules.has_queue(pull):
        raise Refusal(422, "The base branch has no merge queue")
    _check_ready(pull, order.sha)
    if pull not in pull.repo.merge_queue:
        pull.auto_merge = None
        pull.repo.merge_queue.append(pull)
        announce_issue(world, "enqueued", order.actor, pull)


def dequeue(world: World, actor: Account, pull: Pull, reason: str) -> None:
    if pull not in pull.repo.merge_queue:
        raise Refusal(422, "The pull request is not in the merge queue")
    pull.repo.merge_queue.remove(pull)
    announce_issue(world, "dequeued", actor, pull, reason=reason)


def advance_queue(world: World, repo: Repo, passes: bool) -> Pull:
    pull = repo.merge_queue[0]
    login = "github-merge-queue[bot]"
    actor = world.accounts.get(login) or world.add_account(login, "Bot")
    if not passes:
        dequeue(world, actor, pull, "CI_FAILURE")
        return pull
    method = branch_rules.queue_method(repo, pull.base_ref)
    try:
        merge(world, pull, MergeOrder(actor=actor, method=method), from_queue=True)
    except Refusal:
        dequeue(world, actor, pull, "MERGE_CONFLICT" if state(pull) == "dirty" else "CI_FAILURE")
    else:
        announce_issue(world, "dequeued", actor, pull, reason="MERGE")
    return pull


def enable_auto_merge(world: World, pull: Pull, order: MergeOrder) -> None:
    if not pull.repo.allow_auto_merge:
        raise Refusal(422, "Auto merge is not allowed for this repository")
    if pull.state != "open" or pull.draft:
        raise Refusal(422, "Pull request is closed or a draft")
    if order.sha and order.sha != pull.head_sha:
        raise Refusal(422, "Head branch was modified. Review and try the merge again.")
    if not branch_rules.has_queue(pull):
        if reason := branch_rules.refused_method(pull, order):
            raise Refusal(422, reason)
        if state(pull) in ("clean", "unstable"):
            raise Refusal(422, f"Pull request is in {state(pull)} status")
    order.sha = None  # GitHub checks the head only now, and merges whatever is pushed later
    pull.auto_merge = order
    announce_issue(world, "auto_merge_enabled", order.actor, pull)
    run_auto_merges(world, pull.repo)


def run_auto_merges(world: World, repo: Repo) -> None:
    for pull in repo.pulls.values():
        if order := pull.auto_merge:
            with suppress(Refusal):
                (enqueue if branch_rules.has_queue(pull) else merge)(world, pull, order)
