"""The issue that boardbot opens for a failed workflow or deployment."""

from hashlib import sha256
from typing import Literal

from pydantic import AwareDatetime

from boardbot.markdown import escape
from boardbot.markdown.document import paragraphs
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.messages.pull_body import title_from
from boardbot.tickets.model.values import IssueText, Value


class Failure(Value):
    kind: Literal["workflow", "deployment"]
    id: int
    subject: str  # the workflow's name, or the environment
    ref: str
    commit: str
    at: AwareDatetime
    url: str
    description: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"

    @property
    def digest(self) -> str:
        return sha256(self.key.encode()).hexdigest()[:12]


def failure_text(failure: Failure, log: str, site: Site) -> IssueText:
    subject, ref = escape.code(failure.subject), escape.code(failure.ref)
    if failure.kind == "workflow":
        title = f"{failure.subject} fails on {failure.ref}"
        what = f"The workflow {subject} failed on {ref}"
    else:
        title = f"The deployment to {failure.subject} failed"
        what = f"Deploying {ref} to {subject} failed"
    body = paragraphs(
        f"{what}, at commit {phrases.commit(failure.commit, site)}, {phrases.moment(failure.at)}.",
        escape.link("The whole log", failure.url) if failure.url else "",
        escape.fence(log) if log.strip() else "",
        "Find the cause. Fix it if it is in this repository, and otherwise say what it is.",
    )
    return IssueText(title=title_from(title, "A failure"), body=body)
