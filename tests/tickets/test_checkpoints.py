import pytest

from boardbot.tickets import events as e
from boardbot.tickets import non_tickets, notices
from boardbot.tickets.commands import Command
from boardbot.tickets.input_spec import InputSpec
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose, ToolUse
from boardbot.tickets.model.plans import Graph, Plan
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.values import Mode
from boardbot.tickets.policy import Policy
from tests.tickets.driver import APPROVER, AUTHOR, BOT, START, STRANGER, WRITER, TicketDriver

QUESTIONS = (Question(text="Colour?", kind="one", options=("red", "blue")), Question(text="Why?"))
SHIP = InputSpec(description="Ship?", buttons=["Ship", "Hold"]).to_request("i1", "deploy")
SUBMIT = (0, 0)
CHECKPOINTS = {
    "action": lambda: TicketDriver().ask(),
    "tool": lambda: TicketDriver().ask(Purpose.TOOL, tool=ToolUse(kind="other", title="deploy")),
    "mode": lambda: TicketDriver().ask(Purpose.MODE),
    "questions": lambda: TicketDriver().ask(Purpose.QUESTIONS, questions=QUESTIONS),
    "interim": lambda: TicketDriver().ask(Purpose.INTERIM),
    "plan": lambda: TicketDriver("mode:plan_required").end(),
    "paused": lambda: TicketDriver().running().agent(e.Tagged, tag="Needs Input").end(),
    "stopped": lambda: TicketDriver().running().say("/stop").post(),
    "blocked": lambda: TicketDriver().end(failure=Cause.STALLED),
}


@pytest.mark.parametrize("purpose", CHECKPOINTS)
@pytest.mark.parametrize(
    ("line", "shows", "verdict"),
    [
        ("/approve", "in-progress", "approved"),
        ("/request-changes less", "in-progress", "changes_requested"),
        ("/reject", "rejected", "rejected"),
    ],
)
def test_three_ways_out_of_every_checkpoint(purpose, line, shows, verdict):
    driver = CHECKPOINTS[purpose]()
    assert (driver.purpose, driver.ticket.agent.run) == (purpose, None)
    outcome = driver.say(line).ticket.review.checkpoints[-1].outcome
    assert (driver.shows, outcome.verdict, outcome.by) == (shows, verdict, "approver")


def test_a_confirmation_grants_only_what_was_approved():
    assert CHECKPOINTS["tool"]().say("/approve").ticket.agent.allowed_tools[0].title == "deploy"
    assert CHECKPOINTS["tool"]().say("/deny").ticket.agent.allowed_tools == []
    assert CHECKPOINTS["tool"]().drag("In Progress").ticket.agent.allowed_tools == []
    assert CHECKPOINTS["mode"]().say("/approve").claim().ticket.agent.run.mode is Mode.PLAN_REQUIRED
    assert CHECKPOINTS["mode"]().say("/deny").claim().ticket.agent.run.mode is Mode.AUTO


def test_the_first_answer_wins():
    assert TicketDriver().ask().say("/deny").say("/approve", by=AUTHOR).replies == [
        notices.AlreadyAnswered
    ]


def test_a_command_never_answers_a_later_checkpoint():
    driver = TicketDriver().ask().say("/approve", source=e.Source(kind="comment", id=0))
    assert (driver.replies, driver.purpose) == ([notices.StaleAnswer], Purpose.ACTION)


def test_a_late_sign_off_does_not_cover_an_answer_given_since():
    driver = TicketDriver().end().label("done", at=START)
    assert (driver.replies, driver.shows) == ([notices.StaleAnswer], "in-review")


def test_feedback_is_required():
    assert TicketDriver().finish().say("/request-changes").replies == [notices.FeedbackRequired]


def test_the_requester_can_be_barred():
    driver = TicketDriver(exclude_requester=True).finish()
    assert driver.say("/approve", by=AUTHOR).replies == [notices.OwnRequest]
    assert driver.label("done", by=AUTHOR).replies == [notices.MoveNeedsApprover]


def test_a_stranger_gets_one_note_and_never_reaches_the_agent():
    driver = TicketDriver()
    assert driver.say("/approve", by=STRANGER).replies == [notices.ReadOnly]
    assert (driver.say("/start", by=STRANGER).replies, driver.reactions) == ([], [False])
    for actor in (STRANGER, BOT, WRITER):
        driver.send(e.Remarked, by=actor, body=actor.login)
    assert driver.told == [("comment", "writer")]


@pytest.mark.parametrize("last", ["/merge", "/set mode=nonsense", "/input i1 Hold"])
def test_one_refused_command_undoes_the_whole_comment(last):
    driver = TicketDriver().ask().send(e.InputAsked, request=SHIP)
    before = driver.ticket
    driver.say("/set model=big", "/input i1 Ship", "/help", last)
    driver.ticket.display.streaks = before.display.streaks
    assert (driver.ticket, len(driver.effects)) == (before, 1)


def test_a_stopped_run_is_no_longer_heard():
    driver = TicketDriver().running().say("/stop").send(e.RunEnded, fence=1, summary="Too late.")
    assert driver.tool_failed and driver.purpose is Purpose.STOPPED


def test_an_incomplete_answer_keeps_the_rest():
    driver = CHECKPOINTS["questions"]().say("/answer 1: green\n2: calm")
    assert [(fault.kind, fault.number) for fault in driver.effects[0].faults] == [
        ("unknown_option", 1)
    ]
    assert driver.say("/answer blue").ticket.review.checkpoints[-1].answers == {
        1: ("blue",),
        2: ("calm",),
    }
    assert driver.shows == "in-progress"


def test_boxes_count_by_who_ticked_them():
    driver = CHECKPOINTS["questions"]().say("/answer 2: calm")
    assert driver.tick((1, 1), SUBMIT, by=WRITER).replies == [notices.ReadOnly]
    assert driver.tick(SUBMIT).replies == [notices.BadAnswers]
    assert driver.tick((1, 1)).tick((1, 2)).shows == "needs-input"
    assert driver.tick(SUBMIT).ticket.review.checkpoints[-1].answers[1] == ("blue",)
    assert driver.shows == "in-progress"
    assert driver.tick(SUBMIT, by=AUTHOR).replies == [notices.AlreadyAnswered]


def test_submitting_withdrawn_questions_is_told_so():
    assert CHECKPOINTS["questions"]().say("/park").tick(SUBMIT).replies == [notices.NothingWaiting]


def test_input_and_checkpoint_never_answer_each_other():
    driver = (
        TicketDriver()
        .ask()
        .send(e.InputAsked, request=SHIP)
        .send(e.InputAsked, request=SHIP)
        .post()
    )
    assert driver.say("/input i2 Ship").replies == [notices.UnknownInput]
    assert driver.say("/input I1 hold").purpose is Purpose.ACTION
    assert [request.answers for request in driver.ticket.review.inputs] == [{1: ("Hold",)}]
    driver = TicketDriver().ask().send(e.InputAsked, request=SHIP).post().say("/approve")
    assert driver.ticket.review.inputs[0].outcome is None
    assert driver.tick((1, 1), on=driver.ticket.review.inputs[0]).told[-1][0] == "input"


def test_rejecting_withdraws_open_input():
    driver = TicketDriver().send(e.InputAsked, request=SHIP).say("/reject")
    assert driver.ticket.review.inputs[0].outcome.verdict == "withdrawn"


def test_an_approved_plan_switches_to_auto_and_a_second_can_follow():
    driver = TicketDriver(profile="explorer")
    assert driver.running().ticket.agent.run.mode is Mode.SPA_PLAN
    assert driver.end(summary="First").shows == "plan-ready"
    assert driver.say("/request-changes more").claim().ticket.agent.run.mode is Mode.SPA_PLAN
    assert driver.end(summary="Second").say("/approve").claim().ticket.agent.run.mode is Mode.AUTO
    assert driver.ticket.agent.plan.markdown == "Second"
    assert driver.finish().say("/request-changes rethink", "/set mode=flow plan").end().shows == (
        "plan-ready"
    )


@pytest.mark.parametrize("mode", ["flow_plan", "spa_plan"])
def test_a_plan_in_the_wrong_form_goes_back_to_the_agent(mode):
    checkpoint = Checkpoint(purpose=Purpose.PLAN, plan=Plan(markdown="Just words"))
    assert (
        TicketDriver(default_mode=mode).running().agent(e.Raised, checkpoint=checkpoint).tool_failed
    )


@pytest.mark.parametrize(
    ("ids", "edges", "problem"),
    [("aa", [], "two nodes"), ("ab", ["ac"], "not a node"), ("abc", ["ab", "ba"], "no edge")],
)
def test_a_graph_must_be_one_flow(ids, edges, problem):
    with pytest.raises(ValueError, match=problem):
        Graph(
            nodes=[{"id": name, "label": name} for name in ids],
            edges=[{"source": source, "target": target} for source, target in edges],
        )


@pytest.mark.parametrize(
    ("by", "name", "prefixed", "heard", "adopts"),
    [
        (APPROVER, "start", False, True, True),
        (APPROVER, "approve", False, False, False),
        (APPROVER, "approve", True, True, False),
        (STRANGER, "start", False, True, False),
        (BOT, "start", True, False, False),
    ],
)
def test_commands_outside_tickets(by, name, prefixed, heard, adopts):
    commands = (Command(name=name, prefixed=prefixed),)
    event = e.Commanded(at=START, by=by, source=e.Source(kind="comment"), commands=commands)
    assert (
        non_tickets.is_for_boardbot(event, Policy()),
        non_tickets.makes_ticket(event, Policy()),
    ) == (
        heard,
        adopts,
    )
