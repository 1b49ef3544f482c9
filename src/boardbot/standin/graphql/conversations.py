"""Resolvers for a text's HTML, and for its author's standing in the repository."""

from boardbot.standin import access
from boardbot.standin.graphql.context import Context, resolves
from boardbot.standin.model import Comment, Issue, Repo, Review, ReviewComment

_Text = Issue | Comment | Review | ReviewComment


def _repo_of(text: _Text) -> Repo:
    match text:
        case Comment():
            return text.issue.repo
        case Review():
            return text.pull.repo
        case ReviewComment():
            return text.review.pull.repo
    return text.repo


@resolves("bodyHTML")
def body_html(text: _Text, context: Context) -> str:
    return context.world.attachments.render(_repo_of(text), text.body or "")


@resolves("authorAssociation")
def author_association(text: _Text, _: Context) -> str:
    return access.association(text.author, _repo_of(text))
