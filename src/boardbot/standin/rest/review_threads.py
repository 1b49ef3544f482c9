"""Single comments in review threads. GitHub wraps each in a review with no body."""

from boardbot.standin import render
from boardbot.standin.actions import pulls, review_threads
from boardbot.standin.errors import Json, Refusal, found
from boardbot.standin.model import ReviewComment, ReviewThread
from boardbot.standin.rest.routing import PULL, REPO, Call, Reply, route

COMMENT = REPO + "/pulls/comments/{comment_id}"
_WRITE = "pull_requests:write"


def _comment(call: Call) -> ReviewComment:
    comment = call.world.find(ReviewComment, call.number("comment_id"))
    is_shown = comment.review.pull.repo is call.repo and comment.review.is_shown_to(call.actor)
    return found(comment if is_shown else None)


def _post(call: Call, commit: str | None, thread: ReviewThread | None = None) -> Reply:
    review = pulls.review(
        call.world, call.actor, call.pull, "COMMENT", None, commit, [call.body], thread
    )
    return Reply(render.review_comment(call.world, review.comments[0]), 201)


@route("POST", PULL + "/comments", _WRITE)
def create_comment(call: Call) -> Reply:
    return _post(call, call.required("commit_id", str))


@route("POST", PULL + "/comments/{comment_id}/replies", _WRITE)
def create_reply(call: Call) -> Reply:
    comment = _comment(call)
    thread = found(comment.thread if comment.thread.pull is call.pull else None)
    if comment is not thread.comments[0]:
        raise Refusal(404, "Parent comment not found")
    return _post(call, None, thread)


@route("GET", COMMENT, "pull_requests:read")
def get_comment(call: Call) -> Json:
    return render.review_comment(call.world, _comment(call))


@route("PATCH", COMMENT, _WRITE)
def update_comment(call: Call) -> Json:
    comment = _comment(call)
    call.require_author_or("write", comment.author)
    review_threads.edit(call.world, call.actor, comment, call.required("body", str))
    return render.review_comment(call.world, comment)


@route("DELETE", COMMENT, _WRITE)
def delete_comment(call: Call) -> Reply:
    comment = _comment(call)
    call.require_author_or("write", comment.author)
    review_threads.delete(call.world, call.actor, comment)
    return Reply(status=204)
