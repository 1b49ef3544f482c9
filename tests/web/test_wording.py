"""Forms become commands, and comments become pages."""

import pytest

from boardbot.checkpoints.choices import offers
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.questions import Question, read_answers
from boardbot.tickets.model.ticket import Issue, Ticket
from boardbot.tickets.model.values import IssueText
from boardbot.tickets.policy import CommandPolicy, Policy
from boardbot.web.pages import wording
from boardbot.web.pages.forms import as_text
from boardbot.web.rendering import markdown

TEXT = Question(text="Why?", required=False)
MANY = Question(text="Which?", kind="many", options=("b", "a", "b, a", "2: c"))


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        ([TEXT], {1: ("1. this\n2. that",)}),
        ([TEXT, TEXT], {1: ("steps:\n1. mix\n2. bake\n3. eat",), 2: ("none",)}),
        ([TEXT, TEXT], {1: ("errors:\n2: disk\n2) net",), 2: ("2: none",)}),
        ([TEXT, TEXT], {1: ("see note 2: it matters",)}),
        ([TEXT, TEXT], {2: ("two\n\nparagraphs",)}),
        ([TEXT, TEXT], {}),
        ([MANY, TEXT], {1: ("b", "a")}),
        ([MANY, TEXT], {1: ("b, a", "2: c")}),
    ],
)
def test_a_form_reads_back_as_it_was_filled_in(asked, given):
    reading = read_answers(asked, as_text(asked, given, {}), {})
    unindented = {n: tuple(a.replace("\n ", "\n") for a in v) for n, v in reading.answers.items()}
    assert (unindented, reading.faults) == (given, [])


@pytest.mark.parametrize("purpose", Purpose)
@pytest.mark.parametrize("prefixed", [False, True])
def test_every_checkpoint_has_its_buttons_and_no_words_about_replying(purpose, prefixed):
    questions = (TEXT,) if purpose is Purpose.QUESTIONS else ()
    checkpoint = Checkpoint(purpose=purpose, id=1, text="The gist", questions=questions)
    issue = Issue(
        repository_id=1, number=1, id=1, node_id="I", author="a", created_at="2030-01-01T00:00Z"
    )
    ticket = Ticket(issue=issue, text=IssueText(title="Title"), checkpoints=[checkpoint])
    policy = Policy(commands=CommandPolicy(require_prefix=prefixed))
    deny = ["deny"] if checkpoint.kind == "confirmation" else []
    offered = [offer.command.name for offer in offers(checkpoint, ticket, policy)]
    assert offered == ["approve", *deny, "request-changes", "reject"]
    site = Site("https://github.invalid", "acme/shop", "acme/shop")
    shown = "\n".join(wording.subject(checkpoint, ticket, policy, site).top)
    assert "The gist" in shown
    assert "Reply" not in shown and "###" not in shown


def test_markdown_makes_no_markup_that_acts():
    html = markdown("<script>a()</script> ![x](https://a.invalid/x.png) [y](javascript:a())")
    assert not any(tag in html for tag in ("<script", "<img", 'href="javascript'))
