"""Goals: rounds on one branch, until the check passes or the agent shows its evidence."""

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.agent import NoteKind, Run
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.ticket_types import Goal
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import stages


def checked(draft: Draft, event: e.GoalChecked) -> None:
    if run := draft.ticket.agent.run:
        run.check = event.result


def end_round(draft: Draft, goal: Goal, run: Run, summary: str, *, claimed: bool) -> bool:
    """End a round. True if the goal is met: its check decides, or with none, the agent's claim."""
    ticket = draft.ticket
    goal.rounds += 1
    if (run.check and run.check.passed) if ticket.definition.check else claimed:
        return True
    output = run.check.output if run.check else ""
    draft.tell_agent(NoteKind.UNMET, output)
    ticket.budget.repairs = 0
    if goal.rounds >= view.round_cap(ticket, draft.policy):
        stages.block(draft, Cause.ROUNDS, output or summary)
    else:
        stages.enter(draft, Stage.RUNNING)
    return False
