"""Messages for the commits that the agent gave none, or none that says anything."""

import re
from dataclasses import replace

from boardbot.agents.git.authorship import LOCAL
from boardbot.agents.git.checkout import StartPoint
from boardbot.agents.git.history import Commit

_EMPTY = re.compile(
    r"\W*(?:wip|work in progress|te?mp|fix(?:es|up)?|updates?|changes?|commit|save|done|.)?\W*",
    re.IGNORECASE,
)


def worded(commit: Commit, start_point: StartPoint, subject: str) -> Commit:
    """The commit with `subject`, if its own is empty or is only what `collect` put there."""
    first, _, rest = commit.message.partition("\n")
    is_left_over = commit.author == LOCAL and commit.message.strip() == start_point.message
    if not (is_left_over or _EMPTY.fullmatch(first[:200])):
        return commit
    if len(commit.parents) > 1:
        merged = "the base branch" if start_point.base in commit.parents else "other commits"
        subject = f"Merge {merged} and resolve conflicts"
    return replace(commit, message=f"{subject}\n{rest}")
