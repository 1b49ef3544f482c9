"""Where a new ticket lands."""

from boardbot.tickets import intake_rules, tags
from boardbot.tickets.access import may_move
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import Recheck
from boardbot.tickets.events import Opened
from boardbot.tickets.issue_form import read_form
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.policy import IntakeRule
from boardbot.tickets.rules import context, fields, intake, pulls, stages
from boardbot.tickets.rules.types import from_form, loops

# Of opening labels that disagree, the first here wins. A new ticket is never signed off.
_LABEL_PRECEDENCE = (
    Stage.PARKED,
    Stage.DROPPED,
    Stage.WAITING,
    Stage.REVIEW,
    Stage.DONE,
    Stage.QUEUED,
    Stage.RUNNING,
)


def opened(draft: Draft, event: Opened) -> None:
    ticket, policy = draft.ticket, draft.policy
    ticket.github.opening_labels = [tags.normalise(label) for label in event.labels]
    ticket.github.unread_labels = [name for name in event.labels if fields.from_label(name, policy)]
    ticket.github.assignees = event.assignees
    context.opened(draft, event)
    ticket.family.parent, ticket.family.depth = event.parent, event.depth
    if any(tags.is_managed(label, policy) for label in event.labels):
        draft.emit(Recheck(what="labels"))
    if event.origin == "import":
        ticket.github.text_at = draft.second
        draft.mark_decided()  # a poll may yet read labels and drags from before the import
        draft.log(TimelineKind.IMPORTED)
        if event.pull:
            pulls.become_pull(draft, event.pull)
    elif event.changes:
        draft.log(TimelineKind.OPENED, policy.board.columns[Stage.RUNNING])
        loops.carry_changes(draft, event, event.changes)
    elif rule := _intake_rule(draft, event):
        intake.begin(draft, rule, event.key or None)
        asked = {tags.target_of(label, policy) for label in event.labels}
        if asked - {None, Stage.QUEUED, Stage.RUNNING}:  # a label that starts no run wins
            stages.park(draft)
    elif event.origin == "person" and may_move(event.by):
        _land(draft, event)
    else:
        ticket.stage = Stage.QUEUED if event.parent else Stage.PARKED
        draft.log(TimelineKind.OPENED, draft.column)


def _intake_rule(draft: Draft, event: Opened) -> IntakeRule | None:
    if event.origin == "person":
        return intake_rules.rule_for(event.labels, event.by, draft.policy)
    return intake_rules.rule_named(event.rule, draft.policy) if event.rule else None


def _land(draft: Draft, event: Opened) -> None:
    ticket = draft.ticket
    try:
        with draft.all_or_nothing():
            fields.adopt_labels(draft, event)
            fields.adopt_request(draft, event, event.text)
            stage, label = _first_stage(draft, event)
    except Refusal as refusal:
        draft.refuse(refusal)
        stage, label = Stage.PARKED, ""
    draft.log(TimelineKind.OPENED, draft.policy.board.columns[stage])
    ticket.timeline.insert(0, ticket.timeline.pop())  # before the fields that it came with
    ticket.display.on_board = ticket.type is not TicketType.CHAT
    if stage in (Stage.QUEUED, Stage.RUNNING):
        stages.start(draft, event, stage)
    elif stage is not Stage.PARKED:
        stages.enter(draft, stage)
        stages.freeze(draft, event)
        ticket.moves.hand_label = label if label in tags.WAITING_LABELS else None


def _first_stage(draft: Draft, event: Opened) -> tuple[Stage, str]:
    policy, form = draft.policy, read_form(event.text.body)
    asked = {
        stage: tags.tag_of(label, policy) or ""
        for label in event.labels
        if (stage := tags.target_of(label, policy))
    }
    if (given := form.line("column")) and (form.is_ours or policy.board.stage_of(given)):
        from_form.require_once(form, "column")
        asked.setdefault(fields.column(given, policy), "")
    stage = next((stage for stage in _LABEL_PRECEDENCE if stage in asked), None)
    if stage is None:
        return Stage.RUNNING if draft.ticket.type is TicketType.CHAT else policy.first_stage, ""
    if stage is Stage.DONE or stage not in policy.board.hand_targets:
        return Stage.PARKED, ""
    return stage, asked[stage]
