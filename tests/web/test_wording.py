"""Comments become pages."""

import pytest

from boardbot.checkpoints.choices import offers
from boardbot.messages.links import Site
from boardbot.tickets import notices
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Issue, Ticket
from boardbot.tickets.model.values import IssueText
from boardbot.tickets.policy import CommandPolicy, Policy
from boardbot.web.pages import wording
from boardbot.web.rendering import markdown
from tests.tickets.driver import TicketDriver

TEXT = Question(text="Why?")
ONLY_FOR_COMMENTS = (notices.Help, notices.Status, notices.AnsweredOnPage, notices.TwoDecisions)


@pytest.mark.parametrize("notice", notices.NOTICES.values())
def test_a_refusal_gives_no_advice_about_slash_commands(notice):
    refusal = Reply(notice=notice.kind, about={"command": "start"})
    ticket, site = TicketDriver().finish().ticket, Site("https://github.com", "a/b", "a/b")
    words = wording.refusal(refusal, ticket, Policy(), site)
    assert notice in ONLY_FOR_COMMENTS or (words.endswith(".") and "`/" not in words), words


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
