"""Which labels move a ticket, and which ones boardbot keeps on the issue."""

from boardbot.tickets.layouts import SEVEN
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy

_BUILT_IN = {
    Stage.PARKED: ("backlog",),
    Stage.QUEUED: ("todo", "to-do"),
    Stage.RUNNING: ("claimed", "in-progress", "working"),
    Stage.WAITING: ("plan-ready", "needs-input", "blocked"),
    Stage.REVIEW: ("in-review", "needs-review", "review"),
    Stage.DONE: ("done", "completed"),
    Stage.DROPPED: ("discarded", "discard", "dropped", "wontfix", "wont-do"),
}
TAGS = {tag: stage for stage, names in _BUILT_IN.items() for tag in names}
WAITING_LABELS = _BUILT_IN[Stage.WAITING]
STAGE_LABELS = {
    Stage.PARKED: "backlog",
    Stage.QUEUED: "todo",
    Stage.RUNNING: "in-progress",
    Stage.WAITING: "needs-input",
    Stage.REVIEW: "in-review",
    Stage.DONE: "done",
    Stage.DROPPED: "discarded",
}
OWN_LABELS = frozenset({*STAGE_LABELS.values(), *WAITING_LABELS, "rejected", "reviewed"})


def normalise(label: str) -> str:
    return "-".join(label.lower().split())


def unprefixed(label: str, policy: Policy) -> str | None:
    """The label less `label_prefix`, as typed; None if it is not under the prefix."""
    label, prefix = label.strip(), policy.label_prefix.strip()
    if normalise(label[: len(prefix)]) != normalise(prefix):
        return None
    return label[len(prefix) :].strip()


def tag_of(label: str, policy: Policy) -> str | None:
    name = unprefixed(label, policy)
    return None if name is None else normalise(name)


def tag_table(policy: Policy) -> dict[str, Stage]:
    table: dict[str, Stage | None] = dict(TAGS)
    table |= {normalise(tag): SEVEN.stage_of(column) for tag, column in policy.tags.items()}
    return {tag: stage for tag, stage in table.items() if stage}


def target_of(label: str, policy: Policy) -> Stage | None:
    """The stage that a person's label asks for."""
    tag = tag_of(label, policy) or ""
    stage = tag_table(policy).get(tag)
    if stage is None and tag.startswith("column:"):
        stage = column_named(tag.removeprefix("column:"), policy)
    if stage is Stage.DROPPED and stage not in policy.board.hand_targets:
        return None
    return stage


def column_named(name: str, policy: Policy) -> Stage | None:
    """The stage of a column, by its name in either layout."""
    return policy.board.stage_of(name) or SEVEN.stage_of(name)


def is_managed(label: str, policy: Policy) -> bool:
    """Whether boardbot may take this label off an issue. No other label is ever touched."""
    return tag_of(label, policy) in OWN_LABELS or target_of(label, policy) is not None
