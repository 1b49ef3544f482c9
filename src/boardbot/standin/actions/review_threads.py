"""Comments in review threads. Each belongs to a review, which `pulls` makes and submits."""

from typing import Any

from boardbot.standin import diff_lines, render
from boardbot.standin.actions.issues import BODY_LIMIT, rewrite
from boardbot.standin.errors import Json, Refusal, check_length, invalid
from boardbot.standin.hooks import announce
from boardbot.standin.model import Account, Review, ReviewComment, ReviewThread
from boardbot.standin.world import World

_KIND = "PullRequestReviewComment"


def check_body(body: object) -> str:
    if not isinstance(body, str) or not body.strip():
        raise invalid(_KIND, "body", "custom", "Body cannot be blank")
    check_length(_KIND, "body", body, BODY_LIMIT)
    return body


def place(world: World, review: Review, wanted: Json) -> ReviewThread:
    """A thread at the wanted lines, which must lie in one hunk of the diff. It is not kept yet."""
    pull = review.pull
    changes = pull.repo.git.changes_since_fork(pull.base_sha, review.commit_id)
    change = next((each for each in changes if each.path == wanted.get("path")), None)
    if change is None:
        raise Refusal(422, "Path could not be resolved")
    thread = ReviewThread(**world.fresh(), pull=pull, path=change.path, commit_id=review.commit_id)
    if wanted.get("subject_type") == "file":
        return thread
    thread.line, thread.side = wanted.get("line"), str(wanted.get("side", "RIGHT"))
    end = diff_lines.find(change.patch, thread.line, thread.side) if thread.line else None
    if end is None:
        raise Refusal(422, "Line could not be resolved")
    if start_line := wanted.get("start_line"):
        start_side = wanted.get("start_side", thread.side)
        start = diff_lines.find(change.patch, start_line, start_side)
        if start is None or start.hunk_start != end.hunk_start or start.index >= end.index:
            raise Refusal(422, "Start line must precede the end line, in the same hunk")
        thread.start_line, thread.start_side = start_line, start_side
    thread.diff_hunk = diff_lines.hunk_down_to(change.patch, end)
    return thread


def add(world: World, review: Review, thread: ReviewThread, body: str) -> None:
    if not thread.comments:
        review.pull.threads.append(world.add(thread))
    comment = ReviewComment(
        **world.fresh(), review=review, thread=thread, author=review.author, body=body
    )
    review.comments.append(world.add(comment))
    thread.comments.append(comment)


def edit(world: World, editor: Account, comment: ReviewComment, body: str) -> None:
    changes = {"body": {"from": comment.body}}
    rewrite(world, editor, comment, check_body(body))
    tell(world, "edited", editor, comment, changes=changes)


def delete(world: World, actor: Account, comment: ReviewComment) -> None:
    """Delete a comment. If it began a thread, the first reply takes its place."""
    tell(world, "deleted", actor, comment)
    thread = comment.thread
    thread.comments.remove(comment)
    comment.review.comments.remove(comment)
    world.forget(comment)
    review = comment.review
    if review.state == "COMMENTED" and not review.body and not review.comments:
        review.pull.reviews.remove(review)
        world.forget(review)
    if not thread.comments:
        thread.pull.threads.remove(thread)
        world.forget(thread)


def tell(world: World, action: str, sender: Account, comment: ReviewComment, **parts: Any) -> None:
    pull = comment.review.pull
    if comment.review.state != "PENDING":
        pull.updated_at = world.now()
        parts["comment"] = render.review_comment(world, comment)
        parts["pull_request"] = render.pull_summary(world, pull)
        announce(world, f"pull_request_review_comment.{action}", sender, pull.repo, **parts)
