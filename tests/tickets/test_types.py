"""Forms, and the rules of each type."""

from datetime import UTC, datetime, timedelta

import pytest

from boardbot.messages.ticket_comments import managed_comments
from boardbot.tickets import events as e
from boardbot.tickets import notices, view
from boardbot.tickets.effects import Answer, CreateIssue
from boardbot.tickets.issue_form import read_form
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.ticket_types import CheckResult, Start, Step, SubIssue
from boardbot.tickets.model.values import IssueText, Mode, Stage
from boardbot.tickets.rules.types.epics import JOIN_AFTER, starts
from boardbot.tickets.schedule import next_tick
from tests.checkpoints.samples import SITE
from tests.config.test_starter import filled_in
from tests.tickets.driver import APPROVER, STRANGER, A, TicketDriver

LOOP = {"schedule": "0 9 * * *", "steps": "1. Look\n   closely.\n2. `/audit` docs"}


def text(kind, **answers):
    return IssueText(title="A title", body=filled_in(kind, **answers))


def opened(kind, *labels, policy=None, **answers):
    return TicketDriver(*labels, opening={"text": text(kind, **answers)}, **policy or {})


def due(driver):
    driver.now = view.wake_at(driver.ticket)
    return driver.send(e.Tick)


@pytest.mark.parametrize(
    "change",
    [
        lambda body: body.replace("\n", "\r\n"),
        lambda body: body.replace("\n\n", "\n"),
        lambda body: body.replace("Ticket type", "TYPE:").replace("loop", "Loop"),
        lambda body: body.replace("### Schedule", "**schedule**").replace("### T", "##T"),
        lambda body: "### " + "\n\n### ".join(reversed(body[4:].split("\n\n### "))),
        lambda body: body.replace("0 9 * * *", "```\n0  9 * * *\n```\nEach morning."),
        lambda body: body.replace("0 9 * * *", "`0 9 * * *` <!-- UTC? -->"),
        lambda body: body.replace("1. Look", "In this order:\n\n1. Look"),
        lambda body: body.replace("America/New_York", "america/new york"),
        lambda body: body.replace("zone\n\n", "zone: ").replace("_No response_", "n/a"),
        lambda body: body.replace("_No response_", "None").replace("1.", "-").replace("2.", "-"),
        lambda body: f"\ufeff{body}\n\n<!--\n### Schedule\n\n* * * * *\n-->\n### Notes\n\nNone.",
    ],
)
def test_a_form_as_people_leave_it_reads_like_a_clean_one(change):
    clean = opened("loop", zone="America/New_York", **LOOP).ticket
    edited = TicketDriver(
        opening={"text": IssueText(title="A title", body=change(clean.text.body))}
    ).ticket
    assert (edited.fields, edited.definition) == (clean.fields, clean.definition)
    assert clean.definition.steps == (
        Step(text="Look\n   closely."),
        Step(command="audit", text="docs"),
    )


@pytest.mark.parametrize(
    ("kind", "answers", "notice"),
    [
        *(
            ("loop", LOOP | {"schedule": line}, notices.BadSchedule)
            for line in ("at nine", "61 * * * *", "0 0 30 2 *", "* * * * * *", "R * * * *")
        ),
        ("loop", {"steps": "Look"}, notices.NoSchedule),
        ("loop", LOOP | {"zone": "../../etc/passwd"}, notices.BadTimeZone),
        ("loop", LOOP | {"steps": "- Look\n" * 11}, notices.BadSteps),
        ("loop", LOOP | {"steps": "Look\n### Schedule\n@daily"}, notices.FieldTwice),
        ("goal", {"rounds": "0"}, notices.BadRounds),
        ("command", {"command": "../secrets"}, notices.BadCommandName),
        ("command", {}, notices.NoCommandName),
        ("task", {"request": "```\nlog", "column": "Backlog"}, notices.FormCutShort),
        ("chat", {"request": "<!-- Why?"}, notices.FormCutShort),
        ("task", {"mode": "fast"}, notices.BadFieldValue),
        ("task", {"column": "Icebox"}, notices.BadFieldValue),
        ("task", {"type": "saga"}, notices.BadFieldValue),
        ("task", {"repo": "acme/unknown"}, notices.RepoNotInstalled),
    ],
)
def test_a_bad_form_gets_one_reply_and_waits(kind, answers, notice):
    driver = opened(kind, **answers)
    assert (driver.replies, driver.column, driver.ticket.request) == ([notice], "Backlog", None)


def test_a_teams_own_template_and_labels_are_not_misread():
    body = "### Type\n\nBug\n\n### Model\n\nPixel 8\n\n### Mode\n\nPlan required\n\n### Logs\n\nNo"
    driver = TicketDriver("type: bug", opening={"text": IssueText(title="It crashes", body=body)})
    assert (driver.replies, driver.column) == ([], "To Do")
    assert driver.ticket.fields.model_dump(exclude_none=True) == {"mode": Mode.PLAN_REQUIRED}


def test_a_label_or_set_overrides_the_form():
    assert opened("task", "mode:auto", mode="flow_plan").ticket.fields.mode is Mode.AUTO
    driver = opened("task", mode="fast").say("/set mode=spa_plan", "/start")
    assert (driver.ticket.fields.mode, driver.column) == (Mode.SPA_PLAN, "In Progress")


@pytest.mark.parametrize("layout", ["seven", "five"])
def test_the_column_is_a_field(layout):
    assert opened("task", policy={"layout": layout}, column="In Progress").column == "In Progress"
    assert opened("task", "backlog", column="In Progress").column == "Backlog"
    assert (
        TicketDriver("backlog", layout=layout).label("Column: To Do").ticket.stage is Stage.QUEUED
    )
    assert TicketDriver(layout=layout).label("column:icebox").replies == []


def test_the_type_changes_only_before_work():
    assert TicketDriver().say("/set type=epic").claim().ticket.agent.run is None
    assert TicketDriver().say("/set type=loop").replies == [notices.NoSchedule]
    assert TicketDriver().running().say("/set type=chat").replies == [notices.TypeIsFixed]
    assert TicketDriver().finish().say("/set type=goal").replies == [notices.FieldIsFixed]


def test_a_loop_is_what_an_authorised_person_saw():
    driver = TicketDriver(by=STRANGER, opening={"text": text("loop", **LOOP)}).claim().wait(days=2)
    assert (driver.ticket.loop, driver.ticket.agent.run, driver.replies) == (None, None, [])
    driver.say("/start").claim()
    driver.send(e.Edited, by=STRANGER, text=text("loop", schedule="* * * * *", steps="Leak"))
    assert due(driver).ticket.definition.schedule == "0 9 * * *"


def test_a_doubted_form_counts_only_once_it_is_confirmed():
    driver = TicketDriver(by=STRANGER).label(
        "todo", text=text("goal", check="true"), edited_by="stranger"
    )
    assert (driver.purpose, driver.ticket.definition.check) == (Purpose.EDITED_REQUEST, "")
    assert driver.post().say("/approve").ticket.definition.check == "true"


@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        ("30 2 * * *", "2027-03-27T12:00", ["03-28 01:30", "03-29 00:30"]),
        ("30 2 * * *", "2027-10-30T12:00", ["10-31 00:30", "11-01 01:30"]),
        ("0 9 * * *", "2027-03-27T07:00", ["03-27 08:00", "03-28 07:00"]),
        ("0 * * * *", "2027-10-30T23:30", ["10-31 00:00", "10-31 01:00", "10-31 02:00"]),
        ("0 * * * *", "2027-03-27T23:30", ["03-28 00:00", "03-28 01:00", "03-28 02:00"]),
    ],
)
def test_ticks_in_berlin_when_the_clocks_change(line, after, expected):
    at = datetime.fromisoformat(after).replace(tzinfo=UTC)
    assert [
        f"{(at := next_tick(line, 'Europe/Berlin', at)):%m-%d %H:%M}" for _ in expected
    ] == expected


def test_ticks_never_overlap_and_missed_ones_make_one():
    driver = due(opened("loop", schedule="@hourly", steps="Look").claim()).claim()
    assert driver.wait(hours=5).ticket.loop.ticks == 1
    due_at = view.wake_at(driver.end().ticket)
    assert due_at < driver.now and driver.wait().end().ticket.loop.ticks == 2
    assert view.wake_at(driver.ticket) > driver.now


def test_a_year_of_ticks_grows_nothing():
    driver, sizes = opened("loop", schedule="@daily", steps="Look").claim(), []
    for _ in range(365):
        due(driver).send(e.Remarked, by=APPROVER, body="Noted.")
        driver.end(summary="All is well. " * 200, spend=Spend(usd=1))
        assert not any(isinstance(effect, Answer) for effect in driver.effects)
        sizes.append(len(driver.ticket.model_dump_json()))
    (status,) = managed_comments(driver.ticket, driver.policy, SITE)
    assert sizes[-1] - sizes[20] < 20 and "365 ticks · Cost $365.00" in status.body


def test_a_loop_rests_while_three_of_its_changes_wait():
    driver = opened("loop", schedule="@daily", steps="Look").claim()
    for number in (20, 21, 22):
        (made,) = [
            effect for effect in due(driver).end(work=A).effects if type(effect) is CreateIssue
        ]
        driver.send(e.ChangeMoved, key=made.key, number=number)
    assert due(due(driver)).claim().ticket.agent.run is None
    assert [r.number or r.outcome for r in driver.ticket.loop.results] == [20, 21, 22, "skipped"]
    assert due(driver.send(e.ChangeMoved, number=21, ended=True)).claim().ticket.agent.run


@pytest.mark.parametrize("kind", ["loop", "goal", "epic", "chat"])
def test_only_tasks_and_commands_plan(kind):
    driver = opened(kind, "mode:flow_plan", **LOOP)
    assert view.mode(driver.ticket, driver.policy) is Mode.AUTO


@pytest.mark.parametrize("layout", ["seven", "five"])
def test_without_a_check_the_agent_must_show_that_a_goal_is_met(layout):
    driver = opened("goal", policy={"layout": layout}, rounds="25")
    for _ in range(25):
        assert driver.purpose is None
        driver.end()
    assert driver.ticket.checkpoint.cause is Cause.ROUNDS
    driver.say("/approve").end().claim()
    assert driver.agent(e.Raised, checkpoint=Checkpoint(purpose=Purpose.MODE)).tool_failed
    assert driver.ask(Purpose.REVIEW).purpose is Purpose.REVIEW


def test_a_goals_check_overrules_the_agent_and_spend_caps_it():
    driver = opened("goal", check="make test").running()
    driver.agent(e.GoalChecked, result=CheckResult(passed=False, output="2 failed"))
    assert driver.ask(Purpose.REVIEW).purpose is None and ("unmet", "2 failed") in driver.told
    assert driver.end(spend=Spend(usd=5)).claim().ticket.checkpoint.cause is Cause.TICKET_SPEND


def test_a_chat_answers_what_was_said_during_its_turn():
    driver = opened("chat", request="Hello").claim()
    assert not driver.ticket.agent.run.writes
    assert driver.send(e.Remarked, by=APPROVER, body="And?").end().claim().ticket.agent.run
    assert (
        driver.end().send(e.Remarked, by=STRANGER, body="Me too").claim().ticket.agent.run is None
    )
    assert driver.say("/add-to-board").say("/add-to-board").replies == [notices.AlreadyOnBoard]


def test_an_epic_follows_its_parts_to_review_and_back():
    driver = opened("epic").say("/start").claim()
    assert (
        driver.send(e.SubIssuesSeen, parts=()).purpose is None and driver.ticket.agent.fences == 0
    )
    done, waiting = SubIssue(number=8, ended=True), SubIssue(number=9, ended=False, blocked_by=(7,))
    assert driver.send(e.SubIssuesSeen, parts=(done,)).purpose is Purpose.REVIEW
    assert driver.send(e.SubIssuesSeen, parts=(done, waiting)).replies == [notices.DependencyCycle]
    assert (driver.column, driver.send(e.SubIssuesSeen, parts=(done, waiting)).replies) == (
        "In Progress",
        [],
    )


def test_only_a_started_epic_starts_a_part_that_is_added():
    driver = opened("epic")
    part = SubIssue(number=8, ended=False, added=Start(by="writer", at=driver.now))
    soon, later = driver.now + JOIN_AFTER / 2, driver.now + JOIN_AFTER
    assert (driver.column, starts(driver.ticket.epic, [part], later)) == ("To Do", {})
    driver.say("/park").label("todo").send(
        e.SubIssuesSeen, parts=(), passed_on=driver.ticket.epic.start
    )
    assert (driver.column, starts(driver.ticket.epic, [part], soon)) == ("In Progress", {})
    assert starts(driver.ticket.epic, [part], later) == {8: part.added}
    assert starts(driver.say("/park").ticket.epic, [part], later) == {}


@pytest.mark.parametrize("completed", [True, False])
def test_a_reopened_chat_goes_on(completed):
    driver = opened("chat", request="Hello").end().close(completed=completed).reopen()
    assert driver.claim().ticket.agent.run is None
    assert driver.send(e.Remarked, by=APPROVER, body="And?").claim().ticket.agent.run


def test_headings_in_someones_own_text_set_nothing():
    request = "It fails.\n\n## Model\n\nPixel 8\n\n**Mode**\n\nDark"
    assert read_form(filled_in("task", request=request)).values == {
        "request": request,
        "type": "task",
    }
    assert opened("task", request="### Model\n\nPixel 8").replies == [notices.FieldTwice]


@pytest.mark.parametrize(
    ("typed", "script"),
    [
        ("```sh\nmake\n\n# all\nmake test\n```\nThat should do.", "make\n\n# all\nmake test"),
        ("    make\n\n    make test", "make\n\nmake test"),
        ("Run this:\n```console\n$ make test\n```", "make test"),
        ("`make` and then\n`make test` must pass.", "make\nmake test"),
        ("make test\n```\n2 failed\n```", "make test"),
        ("test `wc -l < a` = 3\x00\n\nThree lines.", "test `wc -l < a` = 3"),
        ("```sh\n\n```", ""),
    ],
)
def test_a_check_is_read_whole_and_without_remarks(typed, script):
    assert opened("goal", check=typed).ticket.definition.check == script


@pytest.mark.parametrize(
    ("typed", "steps"),
    [
        ("  1. Look\n  2. Fix", ["Look", "Fix"]),
        ("    Look\n- Fix", ["Look", "Fix"]),
        ("Look\n\nFix", ["Look", "Fix"]),
        ("```\n- Look\n- Fix\n```", ["Look", "Fix"]),
        ("- [ ] Look\n  - closely\n- [ ] Fix", ["Look\n  - closely", "Fix"]),
        ("1. Add:\n```yaml\n- a\n- b\n```\n2. Fix", ["Add:\n```yaml\n- a\n- b\n```", "Fix"]),
        ("Run:\n```\nmake\nmake test\n```", ["Run:\n```\nmake\nmake test\n```"]),
    ],
)
def test_steps_as_people_list_them(typed, steps):
    found = opened("loop", schedule="@midnight", steps=typed).ticket.definition.steps
    assert [step.text for step in found] == steps


def test_a_reopened_loop_and_an_emptied_epic_say_how_to_go_on():
    loop = opened("loop", **LOOP).claim().close().reopen()
    assert "`/start` resumes" in managed_comments(loop.ticket, loop.policy, SITE)[0].body
    assert view.next_tick(loop.say("/start").ticket)
    epic = opened("epic").send(e.SubIssuesSeen, parts=(SubIssue(number=8, ended=True),)).post()
    epic.say("/request-changes One more")
    assert "to review with `/start`" in managed_comments(epic.ticket, epic.policy, SITE)[0].body


def test_a_chat_that_becomes_a_task_is_on_the_board():
    driver = opened("chat", request="Hello").end()
    assert not view.is_shown(driver.say("/set model=big").ticket)
    assert view.is_shown(driver.say("/set type=task").ticket)


def test_a_type_without_plans_refuses_a_planning_mode():
    driver = opened("chat", request="Hello").end().say("/set mode=flow_plan")
    assert (driver.replies, driver.ticket.fields.mode) == ([notices.TypeHasNoPlans], None)


def test_a_hidden_check_command_is_not_read():
    assert read_form("Fix it.\n\n<!--\n### Check command\n\nrm -r .\n-->").values == {}
    assert read_form("### Check command\n\n[x]: hidden\n\nmake").values == {"check": "make"}


def test_usage_limit_pauses_are_capped():
    driver = TicketDriver()
    for _ in range(13):
        assert driver.wait(hours=2).purpose is None
        driver.end(paused_until=driver.now + timedelta(hours=1), detail="Out of credit.")
    assert (driver.shows, driver.ticket.checkpoint.text) == ("blocked", "Out of credit.")


def test_a_label_from_before_an_import_starts_nothing():
    driver = TicketDriver(opening={"origin": "import"})
    assert driver.label("todo", at=driver.now - timedelta(days=1)).column == "Backlog"
