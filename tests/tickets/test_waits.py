"""What a ticket waits for from people, and since when."""

from datetime import UTC, datetime, timedelta

import pytest

from boardbot.tickets.model.checkpoints import Checkpoint, InputRequest, Outcome, Purpose
from boardbot.tickets.model.ticket import Issue, Ticket, TimelineEntry
from boardbot.tickets.model.values import IssueText, Posted
from boardbot.tickets.waits import waits

DAYS = [datetime(2030, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(4)]
PLAN = [Checkpoint(purpose=Purpose.PLAN)]
INPUTS = [InputRequest(id=name, kind="form", asked_by="ci") for name in "ab"]
POSTED = [INPUTS[0].model_copy(update={"posted": Posted(comment_id=1, at=DAYS[2])})]


def logged(what, *details):
    return [TimelineEntry(what=what, at=DAYS[n], detail=each) for n, each in enumerate(details, 1)]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"checkpoints": PLAN, "timeline": logged("asked", "plan", "plan")}, [("checkpoint", 2)]),
        ({"inputs": INPUTS, "timeline": logged("input_asked", "a", "b")}, [("input", 1)]),
        ({"inputs": POSTED}, [("input", 2)]),
        ({"stage": "review", "ready_at": DAYS[3]}, [("sign_off", 3)]),
        ({"stage": "waiting"}, []),
        ({"inputs": INPUTS, "parent": 7}, []),
        ({"inputs": INPUTS, "gone": "transferred"}, []),
        ({"inputs": INPUTS, "rejection": Outcome(verdict="rejected", at=DAYS[1])}, []),
    ],
)
def test_a_wait_counts_from_when_it_was_asked_for(state, expected):
    issue = Issue(repository_id=1, number=1, id=1, node_id="", author="", created_at=DAYS[0])
    found = waits(Ticket(issue=issue, text=IssueText(title=""), **state))
    assert [(wait.kind, DAYS.index(wait.since)) for wait in found] == expected
