"""Resolvers for review threads."""

from boardbot.standin import access, diff_lines
from boardbot.standin.errors import Json
from boardbot.standin.graphql.context import RESOLVERS, Context, resolves
from boardbot.standin.model import Pull, ReviewComment, ReviewThread

_THREAD = "PullRequestReviewThread"

RESOLVERS.update(
    {
        f"{_THREAD}.subjectType": lambda thread, _: "LINE" if thread.line else "FILE",
        f"{_THREAD}.isOutdated": lambda thread, _: diff_lines.is_outdated(thread),
        f"{_THREAD}.diffSide": lambda thread, _: thread.side,
        f"{_THREAD}.line": lambda thread, _: diff_lines.line_now(thread) if thread.line else 1,
        f"{_THREAD}.originalLine": lambda thread, _: thread.line or 1,
        f"{_THREAD}.startDiffSide": lambda thread, _: thread.start_side,
        f"{_THREAD}.originalStartLine": lambda thread, _: thread.start_line,
        "PullRequestReviewComment.fullDatabaseId": lambda comment, _: str(comment.id),
        "PullRequestReviewComment.diffHunk": lambda comment, _: comment.thread.diff_hunk,
    }
)


@resolves("PullRequest.reviewThreads")
def review_threads(pull: Pull, context: Context) -> list[ReviewThread]:
    return [thread for thread in pull.threads if comments(thread, context)]


@resolves(f"{_THREAD}.comments")
def comments(thread: ReviewThread, context: Context) -> list[ReviewComment]:
    return [comment for comment in thread.comments if context.can_see(comment)]


@resolves("Mutation.resolveReviewThread")
def resolve(_: None, context: Context, thread_id: str) -> Json:
    thread = context.node(ReviewThread, thread_id)
    # Write access to pull requests is not enough.
    access.require(context.caller, thread.pull.repo, "contents:write", "write")
    thread.is_resolved = True
    return {"thread": thread}
