"""The reviewer's guide shows what the product really posts."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from boardbot.messages.links import Site
from boardbot.messages.ticket_comments import managed_comments
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor
from boardbot.tickets.decide import decide
from boardbot.tickets.input_spec import InputSpec
from boardbot.tickets.model.calls import Called
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Issue
from boardbot.tickets.model.values import FileChange, IssueText, Verified, Work
from boardbot.tickets.policy import Policy

GUIDE = Path(__file__).parents[2] / "docs/use/reviewing.md"
AT = datetime(2026, 1, 5, 9, 30, tzinfo=UTC)
RUN = {"at": AT, "fence": 1}
CALLED = {"at": AT, "checkpoint": 1, "since": AT}
WORK = Work(
    commit="4f2a9c1" + "0" * 33, files=(FileChange(path="shop/cart.py", added=4, removed=0),)
)
PULL = Pull(repository_id=1, number=8, url="https://github.example/acme/shop/pull/8")
QUESTIONS = (
    Question(text="Which currency?", kind="one", options=("Euro", "Yen")),
    Question(text="What should an empty cart cost?"),
)
FINISHED = [
    e.VerifyPassed(**RUN, verified=Verified(commit=WORK.commit, commands=("pytest",))),
    e.RunEnded(**RUN, summary="Added `Cart.total()`, and a test for it.", work=WORK),
    e.Published(at=AT, commit=WORK.commit, work=WORK, pull=PULL),
    e.PeopleCalled(**CALLED, called=Called(requested=("ana",))),
]
DEPLOY = InputSpec(description="Deploy 1.4 to production?", buttons=("Go", "Wait"))


def raising(**checkpoint):
    return [e.Raised(**RUN, checkpoint=Checkpoint(**checkpoint)), e.RunEnded(**RUN)]


EXAMPLES = {
    "approval": FINISHED,
    "questions": raising(purpose=Purpose.QUESTIONS, questions=QUESTIONS),
    "confirmation": raising(purpose=Purpose.ACTION, text="Delete the old `orders` table."),
    "blocked": [e.RunEnded(**RUN, failure=Cause.STALLED, detail="No sign of life for 10 minutes.")],
    "input": [e.InputAsked(at=AT, request=DEPLOY.to_request("k3f9", "the deploy pipeline"))],
    "status": FINISHED,
}


def quoted(name):
    issue = Issue(repository_id=1, number=7, id=7, node_id="I", author="ana", created_at=AT)
    by, text = Actor(login="ana", can_write=True), IssueText(title="Add a cart total")
    ticket = None
    for event in [
        e.Opened(at=AT, by=by, issue=issue, text=text),
        e.Claimed(at=AT),
        *EXAMPLES[name],
        e.PeopleCalled(**CALLED, called=Called(mentioned=("ana",))),
    ]:
        ticket = decide(ticket, event, Policy()).ticket
    comments = managed_comments(
        ticket, Policy(), Site("https://github.example", "acme/shop", "acme/shop")
    )
    comment = comments[0 if name == "status" else -1]
    body = re.sub(r" ?<!--.*?-->", "", comment.first_body or comment.body)
    return "\n".join(f"> {line}".rstrip() for line in body.splitlines())


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_guide_quotes_the_real_comment(name):
    assert quoted(name) in GUIDE.read_text(encoding="utf-8"), f"It now reads:\n{quoted(name)}"
