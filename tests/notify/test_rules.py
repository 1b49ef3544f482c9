"""What is worth a notification, and how it reads."""

import re
from datetime import timedelta

import pytest

from boardbot.health.changes import Reported
from boardbot.health.model import Finding, Health, Kind
from boardbot.markdown.escape import JOINER
from boardbot.messages import slack
from boardbot.messages.notifications import payload
from boardbot.tickets import events as e
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import Cause, InputRequest, Purpose
from boardbot.tickets.notifications import of_decision, of_spend
from boardbot.tickets.policy import Policy
from tests.checkpoints.samples import SITE
from tests.tickets.driver import PULL, START, A, B, TicketDriver


class Watched(TicketDriver):
    def __init__(self, *labels, **policy):
        self.news, self.heard_after = [], timedelta()
        super().__init__(*labels, **policy)

    def apply(self, event):
        before = self.ticket
        super().apply(event)
        now = event.at + self.heard_after
        self.news += of_decision(before, self.ticket, event, self.policy, now)
        return self

    def topics(self):
        news, self.news = self.news, []
        return [each.topic for each in news]


def test_a_checkpoint_is_news_once_and_so_is_a_merge():
    driver = Watched(reviewers=["ana", "acme/leads"]).running().finish()
    assert payload("1", driver.news[0], SITE, None)["text"].splitlines()[::2] == [
        "*Approval: sign off the finished work*",
        f"Waiting for ana and acme/leads. <{driver.ticket.code.pull.url}|Pull request>",
    ]
    assert driver.topics() == ["checkpoint"]
    assert driver.close(completed=False).reopen().say("status").topics() == []
    assert driver.say("request-changes round").claim().finish().topics() == ["checkpoint"]
    assert driver.say("approve").reopen().topics() == []
    assert driver.pull("merged").pull("merged").topics() == ["merged"]


def reviewed_by_itself(driver):
    assert driver.topics() == []
    return driver.claim().end(summary="No findings")


def conflict_resolved(driver):
    driver.say("merge").send(e.ConflictFound, commit=A.commit, paths=("cart.py",))
    driver.claim().end(work=B)
    return driver.send(e.Published, commit=B.commit, work=B, pull=PULL, resolution="+total")


@pytest.mark.parametrize(
    ("policy", "act", "purpose"),
    [
        ({"default_mode": "plan_required"}, lambda d: d.end(), Purpose.PLAN),
        ({}, lambda d: d.ask(Purpose.QUESTIONS), Purpose.QUESTIONS),
        ({}, lambda d: d.running().say("stop"), Purpose.STOPPED),
        ({"push": "after_approval"}, lambda d: d.end(work=A, unpushed=("a",)), Purpose.PUSH),
        ({"self_review": True}, lambda d: reviewed_by_itself(d.finish()), Purpose.REVIEW),
    ],
)
def test_each_way_that_a_run_comes_to_wait_is_one_notification(policy, act, purpose):
    driver = act(Watched(**policy)).say("status").wait(hours=1)
    assert [each.checkpoint.purpose for each in driver.news] == [purpose]


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda d: d.say("approve").send(e.HeadMoved, commit=A.commit, work=B), "new commit"),
        (lambda d: d.say("merge").send(e.MergeFailed, commit=A.commit), "*Blocked: "),
        (conflict_resolved, "*Approval: "),
    ],
)
def test_each_way_that_signed_off_work_waits_again_is_one_notification(act, words):
    driver = Watched().finish()
    driver.news = []
    (news,) = act(driver).post().say("status").news
    assert words in payload("1", news, SITE, None)["text"]


@pytest.mark.parametrize(("hours", "topics"), [(14, ["merged"]), (72, [])])
def test_a_merge_during_an_outage_is_news_for_a_day(hours, topics):
    driver = Watched().running().finish()
    driver.news, driver.heard_after = [], timedelta(hours=hours)
    assert (driver.pull("merged").topics(), driver.ticket.merged) == (topics, True)


@pytest.mark.parametrize(
    ("cause", "topic"), [(Cause.STALLED, "blocked"), (Cause.MEMORY, "cap_reached")]
)
def test_a_block_is_one_notification_without_the_agents_words(cause, topic):
    driver = Watched().running().end(failure=cause, detail="private code")
    assert "private code" not in driver.news[0].model_dump_json()
    assert driver.topics() == [topic]


def test_a_request_for_input_is_news():
    request = InputRequest(id="k7", kind="form", asked_by="api")
    driver = Watched().send(e.InputAsked, request=request).send(e.InputAsked, request=request)
    assert driver.topics() == ["input_needed"]


def test_tickets_over_an_intake_rules_cap_share_one_notification():
    def held():
        driver = Watched(
            "alert", intake={"rules": [{"name": "alerts", "label": "alert", "column": "To Do"}]}
        )
        full = {"full_until": START + timedelta(hours=1)}
        (news,) = driver.send(e.Admitted, **full).send(e.Admitted, **full).news
        return news

    assert held().once == held().once != ""
    assert "rule “alerts” has reached its hourly cap" in payload("1", held(), SITE, None)["text"]


def test_the_daily_cap_is_news_once_a_day_and_so_is_each_ticket_that_it_blocks():
    driver = Watched().running().agent(e.Spent, spend=Spend(usd=1), spent_today=Spend(usd=50))
    assert (driver.ticket.checkpoint.cause, driver.topics()) == (Cause.DAILY_SPEND, ["blocked"])

    def keys(usd, days=0):
        return [n.once for n in of_spend(Spend(usd=usd), Policy(), START + timedelta(days))]

    assert keys(49) == []
    assert keys(50) == keys(51) != keys(51, days=1)


@pytest.mark.parametrize(
    "typed",
    [
        "<!channel> <@U1> <#C1> &lt;!here&gt;",
        "@here @channel #general",
        "<https://evil.example|Pull request> https://evil.example www.evil.example",
        "x\r\n*Merged*\u2028> _quoted_ ~gone~ ```code``` :tada:\u202e",
        "&" * 5000,
    ],
)
def test_peoples_text_cannot_mention_link_or_format(typed):
    text = slack.plain(typed)
    assert not re.search(rf"[<>*_~`\r\n\u2028\u202e]|&(?!amp;|lt;|gt;)|[@#:.][^{JOINER} ]", text)
    assert 0 < len(text) <= 1000


def test_ordinary_text_reads_as_typed():
    typed = "Fix cart_total in cart.py: 2 € (می\u200cخواهم)"
    assert slack.plain(typed).replace(JOINER, "") == typed


def changes(*machines):
    """Each machine's checks, ten seconds apart: `x` has a finding. Gives the states reported."""
    stored, found = Reported().model_dump_json(), []
    for step, checks in enumerate(zip(*machines, strict=True)):
        for check in checks:
            findings = (Finding(kind=Kind.DISK_LOW),) if check == "x" else ()
            reported = Reported.model_validate_json(stored)
            at = START + timedelta(seconds=10 * step)
            if change := reported.advance(Health(at=at, findings=findings)):
                found.append(change.state)
            stored = reported.model_dump_json()
    return found


@pytest.mark.parametrize(
    ("machines", "states"),
    [
        (["..xx....xx...."], []),
        (["xxxxxx......."], ["degraded", "healthy"]),
        (["xxxxxx......."] * 2, ["degraded", "healthy"]),
        (["x" * 50, "." * 50], ["degraded"]),
        (["xxx..." * 100], ["degraded"]),
        ([("xxx" + "." * 30) * 50], ["degraded", "healthy"] * 2 + ["degraded"]),
    ],
)
def test_only_a_change_of_health_that_lasts_is_reported(machines, states):
    assert changes(*machines) == states
