import pytest

from boardbot.github import models
from boardbot.tickets import events as e
from boardbot.tickets.policy import Policy
from boardbot.webhooks import incoming
from boardbot.webhooks.inline_comments import unfold
from tests.tickets.driver import START


def acts(state, body, *inline):
    """What a review runs, each with the thread that the reply goes to."""
    review = models.Review(id=1, node_id="R", body=body, state=state, submitted_at=START)
    event = incoming.reviewed("1-7", 8, review, Policy(), "boardbot[bot]").event
    comments = [models.ReviewComment(id=n, node_id="C", body=b) for n, b in enumerate(inline, 11)]
    typed = (
        incoming.commanded_in_thread(comment, 8, START, Policy(), "boardbot[bot]")
        for comment in comments
    )
    found = unfold(event, comments, list(filter(None, typed)))
    return [
        (name, each.source.thread)
        for each in (*found.now, *found.later)
        if isinstance(each, e.Commanded)
        for name in [c.name for c in each.commands] or [each.misreading.notice]
    ]


@pytest.mark.parametrize(
    ("review", "expected"),
    [
        (("COMMENTED", "", "A remark"), []),
        (("APPROVED", "", "A remark", "/approve"), [("approve", 12)]),
        (("APPROVED", "Good", "/merge"), [("merge", 11)]),
        (("APPROVED", "", "/status"), [("approve", None), ("status", 11)]),
        (("CHANGES_REQUESTED", "/request-changes", "/request-changes"), [("request-changes", 11)]),
        (("COMMENTED", "/approve", "/request-changes no"), [("two_decisions", 11)]),
        (("APPROVED", "", "/merge", "/reject"), [("two_decisions", 11)]),
    ],
)
def test_a_review_decides_once(review, expected):
    assert acts(*review) == expected
