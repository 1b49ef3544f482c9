"""Where a new ticket lands."""

from boardbot.tickets import tags
from boardbot.tickets.access import may_move
from boardbot.tickets.base import Stage
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import Recheck
from boardbot.tickets.events import Opened
from boardbot.tickets.notices import Happening
from boardbot.tickets.rules import fields, stages

# Of opening labels that disagree, the first here wins. Nothing is signed off at birth.
_CALMEST_FIRST = (
    Stage.PARKED,
    Stage.DROPPED,
    Stage.WAITING,
    Stage.REVIEW,
    Stage.DONE,
    Stage.QUEUED,
    Stage.RUNNING,
)


def opened(draft: Draft, event: Opened) -> None:
    ticket = draft.ticket
    ticket.opening_labels = [tags.normalise(label) for label in event.labels]
    ticket.unread_labels = [name for name in event.labels if fields.from_label(name, draft.policy)]
    ticket.assignees = event.assignees
    if event.origin == "import":
        ticket.text_at = draft.second
        draft.mark_decided()  # a poll may yet read labels and drags from before the import
    ticket.parent, ticket.depth = event.parent, event.depth
    if any(tags.is_managed(label, draft.policy) for label in event.labels):
        draft.emit(Recheck(what="labels"))
    authorised = event.origin == "person" and may_move(event.by)
    understood = authorised and _read_field_labels(draft, event)
    stage, label = _first_stage(draft, event) if understood else (Stage.PARKED, "")
    if event.origin == "import":
        draft.log(Happening.IMPORTED)
    else:
        column = draft.policy.board.columns[Stage.QUEUED if event.parent else stage]
        draft.log(Happening.OPENED, column)
    if event.parent:
        ticket.stage = Stage.QUEUED
    elif stage in (Stage.QUEUED, Stage.RUNNING):
        stages.start(draft, event, stage)
    elif stage is not Stage.PARKED:
        stages.enter(draft, stage)
        stages.freeze(draft, event)
        ticket.hand_label = label if label in tags.WAITING_LABELS else None


def _first_stage(draft: Draft, event: Opened) -> tuple[Stage, str]:
    policy = draft.policy
    asked = {
        stage: tags.tag_of(label, policy) or ""
        for label in event.labels
        if (stage := tags.target_of(label, policy))
    }
    stage = next((stage for stage in _CALMEST_FIRST if stage in asked), None)
    if stage is None:
        return policy.first_stage, ""
    if stage is Stage.DONE or stage not in policy.board.hand_targets:
        return Stage.PARKED, ""
    return stage, asked[stage]


def _read_field_labels(draft: Draft, event: Opened) -> bool:
    try:
        with draft.all_or_nothing():
            fields.adopt_labels(draft, event)
    except Refusal as refusal:
        draft.refuse(refusal)
        return False
    return True
