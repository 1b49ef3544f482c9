"""Comments and reactions."""

from boardbot.standin import render
from boardbot.standin.actions import comments
from boardbot.standin.errors import Json, found
from boardbot.standin.model import Comment, Issue, Writing
from boardbot.standin.rest.routing import ISSUE, READ_EITHER, REPO, WRITE_EITHER, Call, Reply, route

COMMENT = REPO + "/issues/comments/{comment_id}"


def _comment(call: Call) -> Comment:
    comment = call.world.find(Comment, call.number("comment_id"))
    return found(comment if comment.issue.repo is call.repo else None)


@route("GET", ISSUE + "/comments", READ_EITHER)
def list_comments(call: Call) -> Reply:
    return call.page(call.since(call.issue.comments), lambda each: render.comment(call.world, each))


@route("GET", REPO + "/issues/comments", READ_EITHER)
def list_repo_comments(call: Call) -> Reply:
    listed = call.since([each for issue in call.repo.issues.values() for each in issue.comments])
    # GitHub ignores `direction` unless `sort` is given.
    listed = call.sorted(listed, "desc") if "sort" in call.query else sorted(listed, key=_id)
    return call.page(listed, lambda each: render.comment(call.world, each))


def _id(comment: Comment) -> int:
    return comment.id


@route("POST", ISSUE + "/comments", WRITE_EITHER)
def create_comment(call: Call) -> Reply:
    comment = comments.add(call.world, call.actor, call.issue, call.required("body", str))
    return Reply(render.comment(call.world, comment), 201)


@route("GET", COMMENT, READ_EITHER)
def get_comment(call: Call) -> Json:
    return render.comment(call.world, _comment(call))


@route("PATCH", COMMENT, WRITE_EITHER)
def update_comment(call: Call) -> Json:
    comment = _comment(call)
    call.require_author_or("write", comment.author)
    comments.edit(call.world, call.actor, comment, call.required("body", str))
    return render.comment(call.world, comment)


@route("DELETE", COMMENT, WRITE_EITHER)
def delete_comment(call: Call) -> Reply:
    comment = _comment(call)
    call.require_author_or("write", comment.author)
    comments.delete(call.world, call.actor, comment)
    return Reply(status=204)


def _subject(call: Call) -> tuple[Issue, Writing]:
    if "comment_id" in call.params:
        return _comment(call).issue, _comment(call)
    return call.issue, call.issue


@route("GET", ISSUE + "/reactions", READ_EITHER)
@route("GET", COMMENT + "/reactions", READ_EITHER)
def list_reactions(call: Call) -> Reply:
    _, subject = _subject(call)
    wanted = call.query.get("content")
    listed = [each for each in subject.reactions if wanted in (None, each.content)]
    return call.page(listed, lambda each: render.reaction(call.world, each))


@route("POST", ISSUE + "/reactions", WRITE_EITHER)
@route("POST", COMMENT + "/reactions", WRITE_EITHER)
def create_reaction(call: Call) -> Reply:
    content = call.required("content", str)
    reaction, is_new = comments.react(call.world, call.actor, *_subject(call), content)
    return Reply(render.reaction(call.world, reaction), 201 if is_new else 200)
