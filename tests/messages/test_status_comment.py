from urllib.parse import parse_qs, urlsplit

import pytest

from boardbot.messages.status_comment import MAX_URL, new_issue_url
from boardbot.messages.ticket_comments import managed_comments
from boardbot.messages.timeline import timeline_line
from boardbot.tickets.model.agent import Budget, Note, Run, Spend
from boardbot.tickets.model.checkpoints import InputRequest, Purpose, Verdict
from boardbot.tickets.model.code import Merge, Pull
from boardbot.tickets.model.ticket import Hold, Subtask, TimelineEntry
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import IssueText, Mode, Stage
from tests.checkpoints.samples import (
    AT,
    POLICY,
    PULL,
    QUESTIONS,
    REQUEST,
    SITE,
    body,
    outcome,
    seen,
    ticket,
    waiting,
)

RUN = Run(fence=1, mode=Mode.AUTO, started_at=AT, notes_upto=0, progress="Writing tests")
MERGE = Merge(commit="a" * 40, by="admin", waits_for="checks", detail="lint")


@pytest.mark.parametrize(
    ("stage", "fields", "said"),
    [
        (Stage.PARKED, {}, "until someone says /start"),
        (Stage.QUEUED, {}, "Waiting for a free slot"),
        (Stage.QUEUED, {"assignees": ("admin",)}, "assigned to admin"),
        (Stage.QUEUED, {"blocked_by": ("#3", "acme/api#4")}, "blocked by #3 and acme/api#4"),
        (Stage.QUEUED, {"hold": Hold(reason="daily_spend", until=AT)}, "until 2026-03-04 09:30"),
        (Stage.RUNNING, {"hold": Hold(reason="usage_limit", until=AT)}, "usage limit"),
        (Stage.RUNNING, {}, "Waiting its turn"),
        (Stage.RUNNING, {"run": RUN}, "Writing tests"),
        (Stage.WAITING, {}, "/start hands it"),
        (Stage.REVIEW, {}, "/approve signs it off"),
        (Stage.DONE, {"sign_off": outcome(), "pull": PULL}, "by admin. The pull request is still"),
        (Stage.DONE, {"merge": MERGE}, "waits for its checks to pass: lint."),
        (Stage.DROPPED, {}, "Reopening the issue"),
    ],
)
def test_the_status_says_what_a_ticket_waits_for(stage, fields, said):
    text = seen(body(ticket(stage=stage, **fields), "status"))
    assert text.startswith(f"Status: {POLICY.board.columns[stage]}\n")
    assert said in text


def test_a_ticket_that_is_not_on_record_has_no_comment():
    assert managed_comments(ticket(on_record=False), POLICY, SITE) == []


def test_the_record_holds_everything_about_a_ticket():
    fields = {
        "inputs": [
            InputRequest(id="k7", kind="form", asked_by="ci", text="Q", questions=QUESTIONS)
        ],
        "subtasks": [Subtask(key="S1", request=IssueText(title="Tax"), number=9, stage=Stage.DONE)],
        "other_pulls": [Pull(repository_id=2, number=3, url="https://github.com/acme/api/pull/3")],
        "notes": [Note(kind="feedback", at=AT, by="admin", text="Round to cents")],
        "budget": Budget(runs=2, spend=Spend(usd=0.416)),
        "text": IssueText(title="Something else"),
    }
    asked = waiting(Purpose.PLAN, on=fields)
    text = body(asked, "status")
    assert "Checkpoint\nApproval: review the plan\nInput needed\nForm k7: Q" in seen(text)
    for part in ("#9 Tax · Done", "acme/api#3", "> Round to cents", "Cost $0.42", REQUEST.body):
        assert part in text
    assert [c.key for c in managed_comments(asked, POLICY, SITE)] == [
        "status",
        "checkpoint-1",
        "input-k7",
    ]
    asked.checkpoint.posted = None
    assert body(asked, "status") == text


def test_a_rejection_note_links_to_a_prefilled_issue():
    rejected = ticket(stage=Stage.DROPPED, rejection=outcome(Verdict.REJECTED, "Not needed"))
    text, url = body(rejected, "status"), new_issue_url(rejected, SITE)
    assert "Rejected by **admin**" in text and "> Not needed" in text and f"({url})" in text
    assert parse_qs(urlsplit(url).query) == {
        "title": [REQUEST.title],
        "body": [f"Replaces #7.\n\n{REQUEST.body}"],
    }


def test_the_link_to_a_new_issue_is_bounded():
    request = IssueText(title="🛒" * 256, body="合" * 65_000)
    assert len(new_issue_url(ticket(request=request), SITE)) <= MAX_URL


def test_every_happening_has_words_of_its_own():
    lines = {
        timeline_line(TimelineEntry(what=w, at=AT, detail="approved"), SITE) for w in TimelineKind
    }
    assert len(lines) == len(TimelineKind)
    sent_back = TimelineEntry(what=TimelineKind.SENT_BACK, at=AT, detail="checks")
    assert timeline_line(sent_back, SITE).endswith("Sent back to the agent: checks fail")
