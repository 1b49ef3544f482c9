"""Merging: at once, in the background, when checks pass, or through a queue."""

from contextlib import suppress

from boardbot.standin import access
from boardbot.standin.actions import pushes
from boardbot.standin.errors import Refusal
from boardbot.standin.hooks import announce_issue
from boardbot.standin.model import Account, AsyncMerge, MergeOrder, Protection, Pull, Repo
from boardbot.standin.model_ci import PASSED
from boardbot.standin.world import World

_UNPROTECTED = Protection()
_METHOD_NAMES = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}


def protection(pull: Pull) -> Protection:
    return pull.repo.protections.get(pull.base_ref, _UNPROTECTED)


def merged_tree(pull: Pull) -> str | None:
    ancestor = pull.repo.git.merge_base(pull.base_sha, pull.head_sha)
    return pull.repo.git.merged_tree(ancestor, pull.base_sha, pull.head_sha) if ancestor else None


def _is_behind(pull: Pull) -> bool:
    ancestor = pull.repo.git.merge_base(pull.base_sha, pull.head_sha)
    return protection(pull).up_to_date and ancestor != pull.base_sha


def _unmet_rule(pull: Pull) -> str | None:
    rules = protection(pull)
    results = pull.repo.builds.results(pull.head_sha)
    for name in rules.required_checks:
        found = {result for each, result in results if each == name}
        if not found or _is_behind(pull):
            return f'Required status check "{name}" is expected.'
        if unpassed := found - {*PASSED}:
            state = "in progress" if unpassed == {"pending"} else "failing"
            return f'Required status check "{name}" is {state}.'
    latest = {
        review.author: review.state
        for review in pull.reviews
        if review.state != "COMMENTED" and access.has_role(review.author, pull.repo, "write")
    }
    verdicts, needed = list(latest.values()), rules.required_reviews
    if needed and (verdicts.count("APPROVED") < needed or "CHANGES_REQUESTED" in verdicts):
        return f"At least {needed} approving review is required by reviewers with write access."
    return "Head branch is not up to date with the base branch." if _is_behind(pull) else None


def state(pull: Pull) -> str:
    """REST's `mergeable_state`."""
    if pull.state != "open":
        return "unknown"
    if merged_tree(pull) is None:
        return "dirty"
    if pull.draft:
        return "draft"
    if _is_behind(pull):
        return "behind"
    if _unmet_rule(pull):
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
    if rule := _unmet_rule(pull):
        raise Refusal(405, rule)
    return tree


def merge(world: World, pull: Pull, order: MergeOrder, *, from_queue: bool = False) -> str:
    tree = _check_ready(pull, order.sha)
    if protection(pull).merge_queue and not from_queue:
        raise Refusal(405, "Changes must be made through the merge queue")
    if order.method not in pull.repo.merge_methods:
        raise Refusal(405, f"{_METHOD_NAMES[order.method]} are not allowed on this repository.")
    rebasing = order.method == "rebase"
    sha = _rebase(world, pull, order) if rebasing else _join(world, pull, order, tree)
    if not pull.repo.git.move(f"refs/heads/{pull.base_ref}", sha, pull.base_sha):
        raise Refusal(405, "Base branch was modified. Review and try the merge again.")
    pushes.mark_merged(world, order.actor, pull, sha)
    pushes.moved(world, order.actor, pull.repo, pull.base_ref, sha)
    return sha


def _join(world: World, pull: Pull, order: MergeOrder, tree: str) -> str:
    git, who = pull.repo.git, pushes.signature(world, order.actor)
    if order.method == "squash":
        parents, title = [pull.base_sha], f"{pull.title} (#{pull.number})"
        commits = git.log(f"{pull.base_sha}..{pull.head_sha}")
        body = "\n\n".join(f"* {commit.message}" for commit in commits)
    else:
        parents, body = [pull.base_sha, pull.head_sha], pull.title
        source = f"{pull.head_repo.owner.login}/{pull.head_ref}"
        title = f"Merge pull request #{pull.number} from {source}"
    message = f"{order.title or title}\n\n{body if order.message is None else order.message}"
    return git.commit_tree(tree, parents, message, who, who)


def _rebase(world: World, pull: Pull, order: MergeOrder) -> str:
    git, tip, who = pull.repo.git, pull.base_sha, pushes.signature(world, order.actor)
    for commit in git.log("--no-merges", f"{pull.base_sha}..{pull.head_sha}"):
        tree = git.merged_tree(commit.parents[0], tip, commit.sha) if commit.parents else None
        if tree is None:
            raise Refusal(405, "This branch can't be rebased")
        tip = git.commit_tree(tree, [tip], commit.message, commit.author, who)
    return tip


def finish(world: World, pull: Pull, request: AsyncMerge) -> None:
    """Carry out an asynchronous merge."""
    queued = request.action == "default" and protection(pull).merge_queue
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
    if not protection(pull).merge_queue:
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
    try:
        merge(world, pull, MergeOrder(actor=actor, method=repo.merge_methods[0]), from_queue=True)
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
    if not protection(pull).merge_queue:
        if order.method not in pull.repo.merge_methods:
            raise Refusal(422, f"{_METHOD_NAMES[order.method]} are not allowed on this repository.")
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
                (enqueue if protection(pull).merge_queue else merge)(world, pull, order)
