"""Pull requests, reviews and commits."""

from boardbot.standin import diff_lines
from boardbot.standin.errors import Json
from boardbot.standin.git import Change, Commit, Signature
from boardbot.standin.model import Pull, Repo, Review, ReviewComment, ReviewThread
from boardbot.standin.render.accounts import (
    account,
    api_url,
    maybe_account,
    repo,
    stamp,
    times,
    web_url,
)
from boardbot.standin.render.issues import issue_page, issue_url, shared_with_pulls, written
from boardbot.standin.world import World


def pull_url(world: World, pull: Pull) -> str:
    return f"{api_url(world, pull.repo)}/pulls/{pull.number}"


def pull_summary(world: World, pull: Pull) -> Json:
    """A pull request as lists and review webhooks show it, without `merged` or `mergeable`."""
    order, shared = pull.auto_merge, shared_with_pulls(world, pull)
    for label in shared["labels"]:
        del label["description"]  # it may be null, which the specification denies here
    return shared | {
        "id": pull.pull_id,
        "url": pull_url(world, pull),
        "issue_url": issue_url(world, pull),
        "draft": pull.draft,
        "head": _side(world, pull.head_repo, pull.head_ref, pull.head_sha),
        "base": _side(world, pull.repo, pull.base_ref, pull.base_sha),
        "merged_at": stamp(pull.merged_at),
        "merge_commit_sha": pull.merge_commit_sha,
        "auto_merge": order
        and {"enabled_by": account(world, order.actor), "merge_method": order.method},
    }


def pull(world: World, pull: Pull) -> Json:
    changes = pull.repo.git.changes_since_fork(pull.base_sha, pull.head_sha)
    return pull_summary(world, pull) | {
        "merged": pull.merged,
        "merged_by": maybe_account(world, pull.merged_by),
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "comments": len(pull.comments),
        "review_comments": sum(len(each.comments) for each in pull.reviews),
        "commits": len(pull.repo.git.log(f"{pull.base_sha}..{pull.head_sha}")),
        "additions": sum(each.count("+") for each in changes),
        "deletions": sum(each.count("-") for each in changes),
        "changed_files": len(changes),
    }


def _side(world: World, home: Repo, ref: str, sha: str) -> Json:
    return {
        "label": f"{home.owner.login}:{ref}",
        "ref": ref,
        "sha": sha,
        "user": account(world, home.owner),
        "repo": repo(world, home),
    }


def review(world: World, review: Review) -> Json:
    submitted = {"submitted_at": stamp(review.submitted_at or review.created_at)}
    return written(world, review.pull.repo, review) | {
        **({} if review.state == "PENDING" else submitted),
        "body": review.body or "",
        "state": review.state,
        "commit_id": review.commit_id,
        "html_url": f"{issue_page(world, review.pull)}#pullrequestreview-{review.id}",
        "pull_request_url": pull_url(world, review.pull),
    }


def review_comment(world: World, comment: ReviewComment) -> Json:
    review, thread = comment.review, comment.thread
    first = thread.comments[0]
    return {
        **written(world, review.pull.repo, comment),
        **times(comment),
        **({} if comment is first else {"in_reply_to_id": first.id}),
        **_lines(thread),
        "pull_request_review_id": review.id,
        "path": thread.path,
        "diff_hunk": thread.diff_hunk,
        "commit_id": thread.commit_id,
        "original_commit_id": thread.commit_id,
        "html_url": f"{issue_page(world, review.pull)}#discussion_r{comment.id}",
        "pull_request_url": pull_url(world, review.pull),
    }


def _lines(thread: ReviewThread) -> Json:
    if thread.line is None:
        return {"subject_type": "file", "line": 1, "original_line": 1, "side": "RIGHT"}
    now = diff_lines.line_now(thread)
    return {
        **({"line": now} if now else {}),
        "subject_type": "line",
        "side": thread.side,
        "original_line": thread.line,
        "start_side": thread.start_side,
        "original_start_line": thread.start_line,
    }


def signature(who: Signature) -> Json:
    return {"name": who.name, "email": who.email, "date": stamp(who.date)}


def commit(world: World, repo: Repo, commit: Commit) -> Json:
    return {
        "sha": commit.sha,
        "url": f"{api_url(world, repo)}/commits/{commit.sha}",
        "html_url": f"{web_url(world, repo)}/commit/{commit.sha}",
        "commit": {
            "message": commit.message,
            "author": signature(commit.author),
            "committer": signature(commit.committer),
            "tree": {"sha": commit.tree},
        },
        "author": maybe_account(world, world.accounts.get(commit.author.name.lower())),
        "committer": maybe_account(world, world.accounts.get(commit.committer.name.lower())),
        "parents": [{"sha": parent} for parent in commit.parents],
    }


def change(change: Change) -> Json:
    shown = {
        "sha": change.blob,
        "filename": change.path,
        "status": change.status,
        "additions": change.count("+"),
        "deletions": change.count("-"),
        "changes": change.count("+") + change.count("-"),
    }
    if change.patch:
        shown["patch"] = change.patch
    if change.previous_path:
        shown["previous_filename"] = change.previous_path
    return shown
