"""What a sign-off says for its work, and what is left of a checkpoint once it is settled."""

import pytest

from boardbot.messages.links import Site
from boardbot.tickets.model.calls import Call, Called
from boardbot.tickets.model.checkpoints import Cause, Purpose, ToolUse, Verdict
from boardbot.tickets.model.code import Conflict, Resolution
from boardbot.tickets.model.plans import Plan
from boardbot.tickets.model.values import Verified
from boardbot.tickets.policy import Policy
from tests.checkpoints.samples import AT, PULL, WORK, body, outcome, seen, waiting

OLD = "b" * 40


def review(on=None, **fields):
    return waiting(
        Purpose.REVIEW, text="Added.", work=WORK, on={"pull": PULL} | (on or {}), **fields
    )


@pytest.mark.parametrize(
    ("commit", "configured", "said"),
    [
        (None, (), "No verify command is configured"),
        (None, ("tox",), "verify is not known to have run on this commit"),
        (WORK.commit, ("tox",), "✅ ruff and pytest passed on 3f9c2d1"),
        (OLD, ("tox",), "⚠️ ruff and pytest passed on bbbbbbb, but did not run on this commit"),
    ],
)
def test_a_sign_off_says_what_ran_and_not_what_is_configured_now(commit, configured, said):
    verified = commit and Verified(commit=commit, commands=("ruff", "pytest"))
    text = seen(body(review({"verified": verified}), policy=Policy(verify=configured)))
    assert text.index(said) < text.index("Added.")


def test_each_reviewer_gets_a_link_to_what_they_have_not_seen():
    looks = {"ana": OLD, "bo": "c" * 40, "cy": OLD, "di": WORK.commit}
    text = body(review(call=Call(since=AT, called=Called(requested=("ana",), last_seen=looks))))
    assert f"/compare/{OLD}..{WORK.commit}) since **ana** and **cy** last looked" in text
    assert "since **bo** last" in text and "**di**" not in text


def test_a_conflict_names_its_files_wherever_it_shows():
    paths = ("shop/cart.py",)
    conflict = {"conflict": Conflict(commit=WORK.commit, paths=paths), "base": "main"}
    assert "Conflicts with `main` in `shop/cart.py`" in body(review(conflict))
    resolved = {"resolution": Resolution(since=OLD, was_signed_off=True, paths=paths)}
    asked = review(resolved, resolution="+a", only_resolution=True)
    assert "conflicted with its base in `shop/cart.py`" in body(asked)


@pytest.mark.parametrize("verdict", Verdict)
def test_settled_work_is_one_line(verdict):
    public = Site("https://github.com", "acme/shop", "acme/shop", "https://bot.example")
    text = body(review(outcome=outcome(verdict, "a note")), site=public)
    assert "\n" not in text and "3f9c2d1" in text and "/tickets/1-7" in text


@pytest.mark.parametrize(
    ("purpose", "fields"),
    [
        (Purpose.REVIEW, {"text": "the only copy"}),
        (Purpose.PLAN, {"plan": Plan(markdown="the only copy")}),
        (Purpose.TOOL, {"tool": ToolUse(kind="other", title="sh", detail="the only copy")}),
        (Purpose.BLOCKED, {"cause": Cause.FAILED, "text": "the only copy"}),
    ],
)
def test_what_is_nowhere_else_stays_in_one_closed_fold(purpose, fields):
    line, fold = body(waiting(purpose, outcome=outcome(), **fields)).split("\n\n<details>")
    assert "\n" not in line and "the only copy" in fold and "<details" not in fold
    assert ("Resumed by" in line) == (purpose is Purpose.BLOCKED)
