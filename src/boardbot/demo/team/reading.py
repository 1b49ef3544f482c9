"""What the team demo reads from an issue's comments, as a person on GitHub would."""

import re
from collections.abc import Sequence

from boardbot.demo.reviewer import IssueView
from boardbot.messages import readback

_BEHIND = re.compile(r"waits for its turn, behind \W*#(\d+)")
_QUOTED = re.compile(r"^> ?(.*)", re.MULTILINE)
_CHOSEN_ON_PAGE = re.compile(r"chose `/(?!ask`)[\w-]+` on the ticket’s page")
_PLAN = re.compile(r"<summary>The plan</summary>(.*?)</details>", re.DOTALL)


def status(view: IssueView) -> str:
    """The status comment's first paragraph, without its advice on stopping."""
    for comment in view.posted("status"):
        return str(comment["body"].partition("### Status")[2].split("\n\n")[1].split(" `/stop`")[0])
    return ""


def checkpoint(view: IssueView) -> str:
    """The open checkpoint's comment, if there is one."""
    bodies = (comment["body"] for comment in view.posted("checkpoint"))
    return next(filter(readback.is_open, bodies), "")


def is_with_agent(view: IssueView) -> bool:
    return view.column == "In Progress" and status(view).startswith("The agent is ")


def is_ready(view: IssueView) -> bool:
    """Whether the pull request's head has passed CI, and is offered for a sign-off."""
    return (
        view.pull is not None
        and (view.column, view.ci) == ("In Review", "success")
        and heading(view).startswith("Approval: sign off")
        and f"/commit/{view.pull['head']['sha']}" in checkpoint(view)
    )


def is_done(view: IssueView) -> bool:
    return view.is_merged and view.column == "Done"


def is_taken_over(view: IssueView) -> bool:
    """Whether someone moved the ticket on its page, or holds it with a pause."""
    is_moved = any(_CHOSEN_ON_PAGE.search(reply["body"]) for reply in view.posted("reply"))
    return is_moved or status(view).startswith("Runs are paused")


def ahead(view: IssueView, others: Sequence[IssueView]) -> IssueView | None:
    """The one of these that the ticket waits for in the merge train."""
    found = _BEHIND.search(status(view))
    by_pull = {each.pull["number"]: each for each in others if each.pull}
    return by_pull.get(int(found[1])) if found else None


def plan(view: IssueView) -> str:
    """The plan that waits for approval."""
    found = _PLAN.search(checkpoint(view))
    return found[1].strip() if found and view.column == "Pending Action" else ""


def agents_words(view: IssueView) -> str:
    """The first line that the open checkpoint quotes."""
    found = _QUOTED.search(checkpoint(view))
    return found[1] if found else ""


def heading(view: IssueView) -> str:
    """What the open checkpoint asks for."""
    return checkpoint(view).partition("### ")[2].partition("\n")[0]


def answer_on_pull(view: IssueView) -> str:
    """The last paragraph of boardbot's reply on the pull request."""
    replies = [each for each in view.posted("reply") if each["place"] != view.number]
    return str(replies[-1]["body"].strip().rpartition("\n\n")[2]) if replies else ""
