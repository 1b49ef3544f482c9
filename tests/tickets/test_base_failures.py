"""Work whose `verify` also fails on the base waits for a person, once."""

from boardbot.tickets import events as e
from boardbot.tickets.model.checkpoints import Purpose
from boardbot.tickets.model.values import BaseFailure, Verified, Work
from tests.checkpoints.samples import body, seen
from tests.tickets.driver import A, B, TicketDriver


def ends(t, work, *failing):
    failure = BaseFailure(commands=failing, branch="main", commit="c" * 40, output="1 failed")
    verified = Verified(
        commit=work.commit, commands=("ruff",), skipped=("tsc",), base_failure=failure
    )
    return t.running().agent(e.VerifyPassed, verified=verified).end(work=work, unpushed=("a",))


def test_a_push_is_held_for_each_command_that_nobody_has_let_through():
    t = ends(TicketDriver(), A, "pytest")
    assert (t.ticket.checkpoint.purpose, t.ticket.budget.repairs) == (Purpose.PUSH, 0)
    held = seen(body(t.ticket))
    assert "pytest fails on this work, and also on the untouched main (ccccccc)" in held
    assert ("1 failed" in held, "Pushes are held" in held) == (True, False)

    sign_off = seen(body(t.say("/approve").push().ticket, "checkpoint-2"))
    for said in ("❌ pytest fails on this work", "✅ ruff passed", "outside their paths: tsc"):
        assert said in sign_off

    assert ends(t.say("/request-changes more"), B, "pytest").ticket.code.pending_push
    t = ends(t.push().say("/request-changes more"), Work(commit="d" * 40), "pytest", "mypy")
    assert t.ticket.checkpoint.purpose is Purpose.PUSH
    t = ends(t.say("/request-changes fix mypy"), Work(commit="e" * 40), "mypy")
    assert t.ticket.checkpoint.purpose is Purpose.PUSH
