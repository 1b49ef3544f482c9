"""Opening, reopening and reviewing pull requests."""

from collections.abc import Sequence

from boardbot.standin import branch_rules, render
from boardbot.standin.actions import issue_state, issues
from boardbot.standin.errors import Json, Refusal, check_length, invalid
from boardbot.standin.hooks import announce, announce_issue
from boardbot.standin.model import Account, Pull, Repo, Review, ReviewComment
from boardbot.standin.world import World

_VERDICTS = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


def _refused(field: str, message: str) -> Refusal:
    return invalid("PullRequest", field, "custom", message)


def _check_unique(repo: Repo, head_repo: Repo, head: str, base: str) -> None:
    for other in repo.pulls.values():
        same = (other.head_repo, other.head_ref, other.base_ref) == (head_repo, head, base)
        if same and other.state == "open":
            label = f"{head_repo.owner.login}:{head}"
            raise _refused("head", f"A pull request already exists for {label}.")


def follow_head(pull: Pull) -> None:
    """Point `refs/pull/N/head` at the head branch, fetching it if that is in a fork."""
    pull.head_sha = pull.head_repo.branches[pull.head_ref]
    ref = f"refs/pull/{pull.number}/head"
    if pull.head_repo is pull.repo:
        pull.repo.git.run("update-ref", ref, pull.head_sha)
    else:
        pull.repo.git.fetch(pull.head_repo.git.path, f"+{pull.head_sha}:{ref}")


def open_pull(
    world: World,
    author: Account,
    repo: Repo,
    *,
    head_repo: Repo,
    head: str,
    base: str,
    title: str,
    body: str | None,
    draft: bool,
) -> Pull:
    issues.check_text(title, body)
    if head not in head_repo.branches:
        raise invalid("PullRequest", "head")
    if base not in repo.branches:
        raise invalid("PullRequest", "base")
    if draft and not repo.allow_drafts:
        raise _refused("draft", "Draft pull requests are not supported in this repository.")
    _check_unique(repo, head_repo, head, base)
    head_sha, base_sha = head_repo.branches[head], repo.branches[base]
    if head_repo is not repo:
        repo.git.fetch(head_repo.git.path, head_sha)
    ancestor = repo.git.merge_base(base_sha, head_sha)
    if ancestor is None:
        raise _refused("head", f"The {head} branch has no history in common with {base}")
    if ancestor == head_sha:
        raise _refused("head", f"No commits between {base} and {head}")
    pull = Pull(
        **world.fresh(),
        pull_id=world.fresh()["id"],
        repo=repo,
        number=repo.last_number + 1,
        author=author,
        title=title,
        body=body or None,
        head_repo=head_repo,
        head_ref=head,
        head_sha=head_sha,
        base_ref=base,
        base_sha=base_sha,
        draft=draft,
    )
    issues.file(world, pull)
    repo.pulls[pull.number] = pull
    follow_head(pull)
    announce_issue(world, "opened", author, pull)
    start_ci(world, pull)
    return pull


def start_ci(world: World, pull: Pull) -> None:
    if start := world.on_new_head.get(pull.repo):
        start(pull)


def reopen(world: World, actor: Account, pull: Pull) -> None:
    if pull.state == "open":
        return
    if pull.merged:
        raise _refused("state", "state cannot be changed. The pull request has been merged.")
    if pull.head_ref not in pull.head_repo.branches or pull.base_ref not in pull.repo.branches:
        raise _refused("state", "state cannot be changed. A branch has been deleted.")
    _check_unique(pull.repo, pull.head_repo, pull.head_ref, pull.base_ref)
    pull.base_sha = pull.repo.branches[pull.base_ref]
    follow_head(pull)
    issue_state.reopen(world, actor, pull)


def retarget(world: World, actor: Account, pull: Pull, base: str) -> None:
    if base == pull.base_ref:
        return
    if base not in pull.repo.branches or pull.state != "open":
        raise invalid("PullRequest", "base")
    set_base(world, actor, pull, base)
    dismiss_stale_approvals(world, actor, pull)


def set_base(world: World, actor: Account, pull: Pull, base: str) -> None:
    changes = {"base": {"ref": {"from": pull.base_ref}, "sha": {"from": pull.base_sha}}}
    pull.base_ref, pull.base_sha = base, pull.repo.branches[base]
    issues.record(world, actor, pull, "base_ref_changed")
    announce_issue(world, "edited", actor, pull, changes=changes)


def review(
    world: World,
    author: Account,
    pull: Pull,
    verdict: str,
    body: str | None,
    commit: str | None,
    comments: Sequence[Json],
) -> Review:
    if verdict not in _VERDICTS:
        raise Refusal(422, f"event must be one of {', '.join(_VERDICTS)}")
    if author is pull.author and verdict != "COMMENT":
        raise Refusal(422, "Can not approve or request changes on your own pull request")
    if verdict != "APPROVE" and not body and not comments:
        raise Refusal(422, "A review needs a body or comments")
    check_length("PullRequestReview", "body", body, issues.BODY_LIMIT)
    sha = pull.repo.git.resolve(commit) if commit else pull.head_sha
    if sha is None:
        raise Refusal(422, "The commit is not part of the pull request")
    made = Review(
        **world.fresh(),
        pull=pull,
        author=author,
        body=body or None,
        state=_VERDICTS[verdict],
        commit_id=sha,
    )
    made.comments = [_inline_comment(world, made, each) for each in comments]
    pull.reviews.append(world.add(made))
    tell_review(world, "submitted", author, made)
    return made


def dismiss(world: World, actor: Account, review: Review) -> None:
    if review.state not in ("APPROVED", "CHANGES_REQUESTED"):
        raise Refusal(422, f"Can not dismiss a {review.state.lower()} pull request review")
    review.state = "DISMISSED"
    tell_review(world, "dismissed", actor, review)


def dismiss_stale_approvals(world: World, actor: Account, pull: Pull) -> None:
    """Dismiss every approval, if the base branch's rules do that when the diff may change."""
    if branch_rules.dismisses_stale_reviews(pull):
        for each in pull.reviews:
            if each.state == "APPROVED":
                dismiss(world, actor, each)


def _inline_comment(world: World, review: Review, wanted: Json) -> ReviewComment:
    changes = review.pull.repo.git.changes_since_fork(review.pull.base_sha, review.commit_id)
    change = next((each for each in changes if each.path == wanted.get("path")), None)
    line, body = wanted.get("line") or wanted.get("position"), wanted.get("body")
    if change is None:
        raise Refusal(422, "Path could not be resolved")
    if not isinstance(line, int) or not isinstance(body, str):
        raise Refusal(422, "A review comment needs a line and a body")
    return ReviewComment(
        **world.fresh(),
        review=review,
        author=review.author,
        body=body,
        path=change.path,
        line=line,
        diff_hunk=change.patch,
    )


def tell_review(
    world: World, action: str, sender: Account, review: Review, changes: Json | None = None
) -> None:
    review.pull.updated_at = world.now()
    # Webhooks spell the state in lower case, and REST in upper.
    shown = render.review(world, review) | {"state": review.state.lower(), "body": review.body}
    parts = {"review": shown, "pull_request": render.pull_summary(world, review.pull)}
    parts |= {"changes": changes} if changes else {}
    announce(world, f"pull_request_review.{action}", sender, review.pull.repo, **parts)
