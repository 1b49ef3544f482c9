"""The JSON that REST replies and webhooks carry: some of GitHub's fields, and no others."""

from boardbot.standin.render.accounts import (
    account,
    app,
    installation,
    organization,
    repo,
    repo_name,
    stamp,
)
from boardbot.standin.render.issues import comment, event, issue, label, reaction, rest_issue
from boardbot.standin.render.pulls import change, commit, pull, pull_summary, review, review_comment
from boardbot.standin.render.rulesets import rules

__all__ = [
    "account",
    "app",
    "change",
    "comment",
    "commit",
    "event",
    "installation",
    "issue",
    "label",
    "organization",
    "pull",
    "pull_summary",
    "reaction",
    "repo",
    "repo_name",
    "rest_issue",
    "review",
    "review_comment",
    "rules",
    "stamp",
]
