from datetime import timedelta

import pytest

from boardbot.config import ConfigError, policy_of, read_layer
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor
from boardbot.tickets.effects import Recheck
from boardbot.tickets.intake_rules import RuleHistory, duplicate_key
from boardbot.tickets.model.values import IssueText
from boardbot.tickets.policy import IntakeRule
from tests.tickets.driver import AUTHOR, START, STRANGER, TicketDriver

TOOL = Actor(login="Author", can_write=True)
RULE = {"name": "alerts", "author": "author", "label": "alert", "column": "In Progress"}


def arrived(*labels, by=TOOL, layout="seven", **rule):
    return TicketDriver("Alert", *labels, by=by, layout=layout, intake={"rules": [RULE | rule]})


@pytest.mark.parametrize("layout", ["seven", "five"])
def test_a_tools_close_never_signs_off(layout):
    driver = arrived("mode:flow_plan", layout=layout, fields={"model": "small"})
    assert driver.claim().ticket.agent.run is None
    driver.send(e.Admitted).finish().close(by=TOOL)
    assert (driver.labels, driver.ticket.review.sign_off) == (["in-review"], None)
    driver.say("/request-changes more").claim().close(by=TOOL)
    assert (driver.labels, driver.ticket.fields.model) == (["in-progress"], "small")
    assert driver.finish().say("/park").close(by=TOOL).labels == ["discarded"]


def test_a_rule_that_names_no_author_is_only_for_writers():
    assert arrived(by=STRANGER, author=()).ticket.intake is None
    assert arrived(by=AUTHOR, author=()).ticket.intake.rule == "alerts"


@pytest.mark.parametrize(
    "act",
    [
        lambda p: p.say("/park"),
        lambda p: p.say("/set type=goal"),
        lambda p: p.label("backlog"),
        lambda p: p.label("wontfix"),
    ],
)
def test_a_person_overrules_the_rule(act):
    assert act(arrived()).send(e.Admitted).claim().ticket.agent.run is None


def test_a_backlog_label_at_opening_holds_it_too():
    assert arrived("backlog").send(e.Admitted).column == "Backlog"


def test_a_tool_restarts_only_what_it_closed_itself():
    driver = arrived().send(e.Admitted).claim().close(by=TOOL).reopen(by=TOOL)
    assert driver.send(e.Admitted).claim().ticket.agent.run
    assert driver.close().reopen(by=TOOL).send(e.Admitted).column == "Backlog"


def test_a_rejected_alert_stays_closed_in_silence():
    driver = arrived().send(e.Admitted).say("/reject").reopen(by=TOOL)
    assert (driver.labels, driver.effects) == (["rejected"], [Recheck(what="state")])


def test_an_alert_that_fires_after_its_fix_goes_to_a_person():
    driver = arrived().send(e.Admitted).finish().say("/approve").reopen(by=TOOL)
    assert (driver.column, driver.send(e.Admitted).claim().ticket.agent.run) == ("In Review", None)


def test_a_tool_may_label_after_opening():
    driver = TicketDriver(by=TOOL, layout="five", intake={"rules": [RULE]}).label(
        "alert", by=AUTHOR
    )
    assert driver.send(e.Admitted).column == "In Progress"


def test_the_cap_holds_over_any_hour():
    rule, history, starts = IntakeRule(**RULE, per_hour=3), RuleHistory(), []
    for minute in range(0, 200, 2):
        if not history.full_until(rule, now := START + timedelta(minutes=minute)):
            history.count(now)
            starts.append(minute)
    assert starts == [0, 2, 4, 60, 62, 64, 120, 122, 124, 180, 182, 184]


@pytest.mark.parametrize(
    ("key", "expected"),
    [("Title", "shop is down"), ("none", ""), ("alert id: *", "4f-2a"), ("other*", "shop is down")],
)
def test_duplicate_keys(key, expected):
    text = IssueText(title="Shop  is down", body="<!-- (ALERT ID: 4f-2a) -->")
    assert duplicate_key(IntakeRule(**RULE, duplicate_key=key), text) == expected


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ("- name: a", "line 3: intake.rules: a rule for issues needs an `author` or a `label`"),
        ("- label: a", "line 3: intake.rules.name: missing"),
        ("- {name: a, label: a}\n  - {name: a, label: b}", "two rules have the same `name`"),
        ("- {name: a, label: a, workflow: CI}", "only for `source: failed_workflow`"),
        ("- {name: a, label: a, per_hour: 0}", "line 3: intake.rules.per_hour should be greater"),
        ("- {name: a, label: a, duplicate_key: body}", "text that ends in `*`"),
        ("- {name: a, lable: a}", "did you mean `label`"),
        ("- alerts", "should hold `key: value` lines"),
    ],
)
def test_a_bad_rule_is_named(rules, problem):
    with pytest.raises(ConfigError) as raised:
        read_layer(f"intake:\n  rules:\n  {rules}".encode())
    assert problem in str(raised.value)


def test_a_repository_keeps_its_organisations_rules():
    shared = read_layer(b"intake: {rules: [{name: a, source: Failed workflow}]}")
    intake = policy_of(shared, read_layer(b"intake: {only_label: agent}")).intake
    assert (intake.only_label, intake.rules[0].source) == ("agent", "failed_workflow")
