"""The core's entry point: applies one event to a ticket, by the rule for that event's type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import Effect, ToolResult
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import (
    adoption,
    agent_tools,
    branch,
    calls,
    checkboxes,
    checks,
    comments,
    context,
    inputs,
    inquiries,
    intake,
    issue_state,
    merging,
    moves,
    opening,
    pulls,
    review_threads,
    reviews,
    run_commands,
    runs,
    self_review,
    subtasks,
    timing,
)
from boardbot.tickets.rules.types import epics, goals, loops


@dataclass(frozen=True)
class Decision:
    ticket: Ticket
    effects: list[Effect]


_Rule = Callable[[Draft, Any], None]
_RULES: dict[type[e.Event], _Rule] = {
    e.Labeled: moves.labeled,
    e.Unlabeled: moves.unlabeled,
    e.Dragged: moves.dragged,
    e.Closed: issue_state.closed,
    e.Reopened: issue_state.reopened,
    e.Edited: issue_state.edited,
    e.Adopted: adoption.adopted,
    e.Assigned: issue_state.assigned,
    e.IssueRead: context.issue_read,
    e.ContextRead: context.context_read,
    e.Blockers: issue_state.blockers,
    e.Locked: issue_state.locked,
    e.Gone: issue_state.gone,
    e.Reinstalled: issue_state.reinstalled,
    e.Tick: issue_state.tick,
    e.Commanded: comments.commanded,
    e.Remarked: comments.remarked,
    e.CommentChanged: checkboxes.comment_changed,
    e.AskPosted: checkboxes.ask_posted,
    e.PeopleCalled: calls.people_called,
    e.InputAsked: inputs.input_asked,
    e.Published: pulls.published,
    e.PublishFailed: pulls.publish_failed,
    e.PullChanged: pulls.pull_changed,
    e.ChecksReported: checks.checks_reported,
    e.ReviewsRead: reviews.reviews_read,
    e.HeadMoved: branch.head_moved,
    e.BaseChanged: branch.base_changed,
    e.MergeabilityRead: branch.mergeability_read,
    e.ConflictFound: branch.conflict_found,
    e.UpdateEnded: branch.update_ended,
    e.TrainChecked: merging.train_checked,
    e.MergeDelayed: merging.merge_delayed,
    e.MergeFailed: merging.merge_failed,
    e.SubtaskOpened: subtasks.subtask_opened,
    e.ParentMoved: subtasks.parent_moved,
    e.SubIssuesSeen: epics.sub_issues_seen,
    e.Released: epics.released,
    e.ChangeMoved: loops.change_moved,
    e.GoalChecked: goals.checked,
    e.Admitted: intake.admitted,
    e.PullRead: pulls.pull_read,
    e.Claimed: runs.claimed,
    e.InquiryClaimed: inquiries.claimed,
    e.RunBegan: runs.run_began,
    e.SessionOpened: runs.session_opened,
    e.Spent: runs.spent,
    e.Metered: runs.metered,
    e.HostsRefused: runs.hosts_refused,
    e.CommandsSlow: run_commands.commands_slow,
    e.VerifyPassed: run_commands.verify_passed,
    e.RunEnded: runs.run_ended,
    e.Raised: agent_tools.raised,
    e.ThreadAnswered: review_threads.thread_answered,
    e.Tagged: agent_tools.tagged,
    e.Progressed: agent_tools.progressed,
    e.InputWanted: agent_tools.input_wanted,
    e.IssueWanted: agent_tools.issue_wanted,
}
# What a turn that only reads may report: the rule for a question's, and for a self-review's.
_READ_ONLY_RULES: dict[type[e.Event], tuple[_Rule, _Rule]] = {
    e.RunBegan: (inquiries.began, self_review.began),
    e.Spent: (inquiries.spent, self_review.spent),
    e.RunEnded: (inquiries.ended, self_review.ended),
}
# Like `Spent`, these count even once their turn has been stopped. Every kind of turn has one rule.
_FACTS_OF_ANY_TURN = (e.Metered, e.HostsRefused)
EVENT_TYPES = {event.kind: event for event in _RULES} | {e.Opened.kind: e.Opened}


def decide(ticket: Ticket | None, event: e.Event, policy: Policy) -> Decision:
    """The ticket after an event, and what must be done about it. Only `Opened` needs no ticket."""
    by = event.by.login if isinstance(event, e.UserEvent) else ""
    if ticket is None:
        if not isinstance(event, e.Opened):
            raise ValueError(f"{event.kind} needs a ticket")
        draft = Draft(Ticket(issue=event.issue, text=event.text), policy, event.at, by)
        opening.opened(draft, event)
    elif _is_superseded(ticket, event):
        return Decision(ticket, [ToolResult(text="This run is over. Stop now.", is_error=True)])
    elif (
        isinstance(event, e.Opened)
        or (ticket.github.gone and not isinstance(event, e.Reinstalled))
        or adoption.was_answered(ticket, event)
    ):
        return Decision(ticket, [])
    else:
        draft = Draft(ticket.model_copy(deep=True), policy, event.at, by)
        draft.source = event.source if isinstance(event, e.Commanded | e.Remarked) else None
        _rule(ticket, event)(draft, event)
    timing.advance(draft, ticket)
    return Decision(draft.ticket, draft.effects)


def _is_superseded(ticket: Ticket, event: e.Event) -> bool:
    if not isinstance(event, e.RunEvent) or isinstance(event, (e.Spent, *_FACTS_OF_ANY_TURN)):
        return False
    return not view.is_live(ticket, event.fence)


def _rule(ticket: Ticket, event: e.Event) -> _Rule:
    if not isinstance(event, e.RunEvent) or isinstance(event, _FACTS_OF_ANY_TURN):
        return _RULES[type(event)]
    fence = event.fence
    if not (view.is_live(ticket, fence) and view.only_reads(ticket, fence)):
        return _RULES[type(event)]
    for_question, for_review = _READ_ONLY_RULES.get(type(event), (_refuse_tool, _refuse_tool))
    return for_question if fence < 0 else for_review


def _refuse_tool(draft: Draft, event: e.RunEvent) -> None:
    text = "This turn only reads, so nothing was recorded. Put it in your last message."
    draft.emit(ToolResult(text=text, is_error=True))
