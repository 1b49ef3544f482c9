from datetime import timedelta

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices, view
from boardbot.tickets.effects import Answer, StartAnswer
from boardbot.tickets.model.agent import NoteKind, Spend
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.values import IssueText
from tests.tickets.driver import BOT, REVIEWER, START, STRANGER, TEXT, WRITER, TicketDriver

STATES = {
    "parked": lambda: TicketDriver(by=STRANGER),
    "queued": TicketDriver,
    "running": lambda: TicketDriver().running(),
    "waiting": lambda: TicketDriver().ask(),
    "review": lambda: TicketDriver().finish(),
    "signed off": lambda: TicketDriver(done_when="merged").finish().say("/approve"),
    "merging": lambda: TicketDriver().finish().say("/merge"),
    "merged": lambda: TicketDriver().finish().pull("merged"),
    "rejected": lambda: TicketDriver().finish().say("/reject"),
}


def asked(driver, **facts):
    return driver.say("/ask why?", by=WRITER, **facts).send(e.InquiryClaimed)


def turn(driver, kind=e.RunEnded, **details):
    return driver.send(kind, fence=driver.ticket.inquiries.answering.fence, **details)


def the_rest(ticket):
    changed = {"inquiries": True, "agent": {"notes"}, "budget": {"spend"}, "display": {"streaks"}}
    return ticket.model_dump(exclude=changed)


@pytest.mark.parametrize("state", STATES)
def test_a_question_is_answered_once_where_it_was_asked_and_changes_nothing(state):
    driver = STATES[state]()
    before = the_rest(driver.ticket)
    asked(driver, source=e.Source(kind="comment", id=90, pull=8, thread=5))
    assert driver.effects == [StartAnswer()]
    turn(driver, e.RunBegan)
    turn(driver, summary="Because.", spend=Spend(usd=1))
    assert driver.effects == [
        Answer(text="Because.", to="writer", question="why?", pull=8, thread=5)
    ]
    assert (the_rest(driver.ticket), driver.ticket.budget.spend.usd) == (before, 1)
    assert driver.told[-1] == (NoteKind.INQUIRY, "Because.")
    assert driver.send(e.RunEnded, fence=-1, summary="Again.").tool_failed


def test_questions_take_turns():
    driver = asked(asked(TicketDriver()))
    assert (driver.effects, driver.ticket.inquiries.waiting) == ([], None)
    assert driver.send(e.RunEnded, fence=-2, summary="Early.").tool_failed
    assert turn(driver, summary="One.").ticket.inquiries.waiting.number == 2


@pytest.mark.parametrize(
    ("kind", "details"),
    [
        (e.Raised, {"checkpoint": Checkpoint(purpose=Purpose.REVIEW)}),
        (e.Tagged, {"tag": "done"}),
        (e.Progressed, {"text": "Reading"}),
        (e.IssueWanted, {"request": TEXT, "as_subtask": False}),
    ],
)
def test_its_turn_cannot_use_the_tools_of_a_run_that_is_under_way(kind, details):
    driver = asked(TicketDriver().running())
    before = driver.ticket
    assert turn(driver, kind, **details).tool_failed
    assert driver.ticket == before


@pytest.mark.parametrize("who", [STRANGER, REVIEWER, BOT])
def test_only_writers_ask(who):
    assert TicketDriver().say("/ask why?", by=who).ticket.inquiries.unanswered == []


def test_an_outsiders_issue_is_read_as_the_asker_saw_it():
    driver = TicketDriver(by=STRANGER).say("/ask is this real?", text=TEXT)
    driver.send(e.Edited, by=STRANGER, text=IssueText(title="Something else"))
    assert (driver.ticket.inquiries.waiting.request, driver.ticket.request) == (TEXT, None)
    assert driver.say("/ask and?", edited_by="stranger").replies == [notices.EditedSinceQuestion]


@pytest.mark.parametrize(
    ("outcome", "notice"),
    [
        ({"failure": Cause.STALLED, "detail": "No sign of life."}, notices.QuestionFailed),
        ({"summary": " "}, notices.QuestionFailed),
        ({"paused_until": START + timedelta(hours=1)}, notices.QuestionAtUsageLimit),
    ],
)
def test_a_failure_gets_a_reply(outcome, notice):
    driver = turn(asked(TicketDriver().finish()), **outcome)
    assert (driver.replies, driver.purpose) == ([notice], Purpose.REVIEW)
    assert driver.ticket.inquiries.unanswered == []


def test_a_question_that_keeps_stopping_the_service_is_given_up():
    driver = asked(TicketDriver())
    assert [turn(driver, e.RunBegan).replies for _ in range(4)][2:] == [
        [],
        [notices.QuestionFailed],
    ]


def test_the_spend_caps_stop_a_question_and_block_nothing():
    driver = TicketDriver().finish().say("/ask why?")
    driver.send(e.InquiryClaimed, spent_today=Spend(usd=50))
    assert driver.replies == [notices.QuestionOverDailySpend]
    turn(asked(driver), e.Spent, spend=Spend(usd=5), spent_today=Spend(usd=5))
    assert driver.replies == [notices.QuestionOverTicketSpend]
    assert not view.is_live(driver.ticket, -2)
    driver.send(e.Spent, fence=-2, spend=Spend(usd=1), spent_today=Spend(usd=6))
    assert driver.say("/ask why?").replies == [notices.QuestionOverTicketSpend]
    assert (driver.ticket.budget.spend.usd, driver.purpose) == (6, Purpose.REVIEW)


def test_a_question_stands_when_the_command_beside_it_is_refused():
    driver = TicketDriver().finish().say("/ask why?", "/approve", by=WRITER)
    assert driver.replies == [notices.ReadOnly] and driver.ticket.inquiries.waiting


def test_on_a_chat_it_is_the_next_message():
    driver = TicketDriver("type:chat").end().say("/ask and then?")
    assert driver.told[-1] == (NoteKind.COMMENT, "and then?")
    assert view.wants_slot(driver.ticket, driver.policy) and not driver.ticket.inquiries.waiting


def test_installing_again_answers_nothing():
    driver = asked(TicketDriver()).send(e.Gone, how="uninstalled").send(e.Reinstalled)
    assert driver.ticket.inquiries.unanswered == []
