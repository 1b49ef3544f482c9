"""What a page's form holds reaches the ticket and its comments exactly."""

import pytest
from markdown_it import MarkdownIt

from boardbot.markdown import escape, sanitize
from boardbot.messages.links import Site
from boardbot.messages.replies import reply
from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.effects import React, Reply
from boardbot.tickets.model.checkpoints import InputRequest
from boardbot.tickets.model.questions import Question
from boardbot.tickets.policy import Policy
from tests.tickets.driver import TicketDriver

PAGE = e.Source(kind="page", form="sent")
TYPED = [
    "1. this\n1. that\n7) more",
    "    code\n\ttab  and  spaces",
    "/approve\n@admin # not a heading",
    "**bold** <b> `code` <!-- open",
    "```\nfence\n```",
    "one\n\ntwo",
]


def shown(markdown):
    tokens = MarkdownIt().parse(markdown)
    blocks = [
        token.content.removesuffix("\n")
        if token.type == "fence"
        else "".join(child.content or "\n" for child in token.children)
        for token in tokens
        if token.type in ("fence", "inline")
    ]
    return "\n\n".join(blocks).replace(escape.JOINER, "")


@pytest.mark.parametrize("typed", TYPED)
def test_typed_text_is_shown_as_it_is(typed):
    assert shown("\n\n".join(sanitize.quotation(typed, as_typed=True))) == typed


@pytest.mark.parametrize("typed", [TYPED[0], "x\x01 " * 21_000])
def test_a_form_replaces_earlier_answers_and_is_recorded_in_one_comment(typed):
    questions = (Question(text="Why?", required=False), Question(text="How?"))
    request = InputRequest(id="in-1", kind="form", asked_by="CI", questions=questions)
    driver = TicketDriver().send(e.InputAsked, request=request).say("/input in-1 1: earlier")
    driver.say("/input in-1", source=PAGE, answers={})
    assert driver.ticket.display.result_of("sent").refusal == "bad_answers"
    driver.say("/input in-1", source=PAGE, answers={2: (typed,)})
    assert driver.ticket.review.inputs[0].answers == {2: (typed,)}
    (effect,) = [each for each in driver.effects if isinstance(each, Reply)]
    body = reply(effect, driver.ticket, Policy(), Site("https://github.com", "a/b", "a/b"))
    assert len(body) < 65_000 and (typed in body or body.endswith("the ticket’s page.*"))


def test_a_question_from_a_page_has_no_comment_to_react_to():
    driver = TicketDriver().say("/ask why?", source=PAGE)
    assert [type(each) for each in driver.effects if isinstance(each, React | Reply)] == [Reply]
    assert driver.say("/ask", source=PAGE).replies == [notices.QuestionRequired]
