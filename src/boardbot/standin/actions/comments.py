"""Comments and reactions."""

from typing import Any

from boardbot.standin import access, render
from boardbot.standin.actions.issues import BODY_LIMIT, rewrite
from boardbot.standin.errors import Refusal, check_length, invalid
from boardbot.standin.hooks import announce
from boardbot.standin.model import Account, Comment, Issue, Reaction, Writing
from boardbot.standin.render.issues import REACTIONS
from boardbot.standin.world import World

_COMMENT_LIMIT = 2500


def add(world: World, author: Account, issue: Issue, body: str) -> Comment:
    _check_lock(author, issue, "comment")
    if len(issue.comments) >= _COMMENT_LIMIT:
        raise Refusal(403, "Commenting is disabled on issues with more than 2500 comments")
    _check_body(body)
    comment = world.add(Comment(**world.fresh(), issue=issue, author=author, body=body))
    issue.comments.append(comment)
    _tell(world, "created", author, comment)
    return comment


def edit(world: World, editor: Account, comment: Comment, body: str) -> None:
    _check_body(body)
    if body != comment.body:
        changes = {"body": {"from": comment.body}}
        rewrite(world, editor, comment, body)
        _tell(world, "edited", editor, comment, changes=changes)


def delete(world: World, actor: Account, comment: Comment) -> None:
    comment.issue.comments.remove(comment)
    world.forget(comment)
    _tell(world, "deleted", actor, comment)


def react(
    world: World, user: Account, issue: Issue, subject: Writing, content: str
) -> tuple[Reaction, bool]:
    """Add a reaction, sending no webhook. Returns it, and whether it is new."""
    _check_lock(user, issue, "reaction")
    if content not in REACTIONS:
        raise invalid("Reaction", "content")
    for reaction in subject.reactions:
        if reaction.user is user and reaction.content == content:
            return reaction, False
    subject.reactions.append(world.add(Reaction(**world.fresh(), user=user, content=content)))
    return subject.reactions[-1], True


def _check_lock(actor: Account, issue: Issue, thing: str) -> None:
    # The App's account has no role, so a lock keeps it out too.
    if issue.locked and not access.has_role(actor, issue.repo, "write"):
        raise Refusal(403, f"Unable to create {thing} because issue is locked.")


def _check_body(body: str) -> None:
    if not body.strip():
        raise invalid("IssueComment", "body", "custom", "Body cannot be blank")
    check_length("IssueComment", "body", body, BODY_LIMIT)


def _tell(world: World, action: str, sender: Account, comment: Comment, **parts: Any) -> None:
    issue = comment.issue
    issue.updated_at = world.now()
    parts |= {"issue": render.issue(world, issue), "comment": render.comment(world, comment)}
    announce(world, f"issue_comment.{action}", sender, issue.repo, **parts)
