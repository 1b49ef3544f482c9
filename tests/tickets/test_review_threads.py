import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.effects import AnswerThread
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.review_threads import ThreadReply, ThreadText
from tests.tickets.driver import APPROVER, A, B, TicketDriver

FIXED = ThreadReply(text="Fixed.", resolves=True)


def thread(digest="a"):
    return ThreadText(id=5, node_id="T", comments=(5,), digest=digest, text=f"Thread {digest}")


def answered(**policy):
    ticket = TicketDriver(**policy).finish().say("/request-changes", threads=(thread(),))
    return ticket.running().agent(e.ThreadAnswered, thread=5, reply=FIXED)


def sent(ticket):
    return [effect.reply for effect in ticket.effects if isinstance(effect, AnswerThread)]


def test_a_bare_request_for_changes_needs_an_open_thread():
    ticket = TicketDriver().finish()
    assert ticket.say("/request-changes", threads=()).replies == [notices.FeedbackRequired]
    assert ticket.say("/request-changes", threads=(thread(),)).told[-1] == ("thread", "Thread a")


@pytest.mark.parametrize("work", [A, B], ids=["unchanged", "changed"])
def test_a_reply_is_sent_once_after_the_push(work):
    ticket = answered()
    assert sent(ticket.end(failure=Cause.VERIFY)) == sent(ticket.end(work=work)) == []
    assert sent(ticket.push()) == [FIXED]
    assert sent(ticket.say("/request-changes more").finish(work)) == []


@pytest.mark.parametrize(
    ("commands", "replies"),
    [
        (["/approve"], [FIXED]),
        (["/deny"], []),
        (["/request-changes not there"], []),
        (["/park", "/start"], []),
    ],
)
def test_a_reply_shares_the_fate_of_a_held_push(commands, replies):
    ticket = answered(protected_paths=["ci"]).end(work=B, unpushed=("ci/run",))
    for command in commands:
        ticket.say(command)
    assert sent(ticket.push() if ticket.ticket.code.pending_push else ticket.finish()) == replies


def test_a_turn_that_empties_the_branch_pushes_nothing_so_claims_nothing():
    assert sent(answered().end(work=None)) == []


@pytest.mark.parametrize("answers_again", [False, True])
def test_a_thread_with_news_for_the_agent_stays_open(answers_again):
    ticket = answered().send(e.Remarked, by=APPROVER, body="", threads=(thread("b"),))
    if answers_again:
        ticket.agent(e.ThreadAnswered, thread=5, reply=FIXED)
    assert sent(ticket.finish(B)) == [ThreadReply(text="Fixed.")]


def test_only_a_thread_that_the_agent_was_given_takes_a_reply():
    assert answered().agent(e.ThreadAnswered, thread=6, reply=FIXED).tool_failed


@pytest.mark.parametrize("implied", [True, False])
@pytest.mark.parametrize("first", ["/merge", "/status"])
def test_an_objection_after_the_merge_is_told_what_to_do(first, implied):
    driver = TicketDriver().finish().say(first).pull("merged")
    driver.say("/request-changes It overflows", implied=implied)
    assert (driver.replies, driver.column) == ([notices.ObjectionAfterMerge], "Done")
