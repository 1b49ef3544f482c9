"""The two board layouts: their columns, and the moves that each allows."""

from collections.abc import Mapping
from dataclasses import dataclass

from boardbot.tickets.model.values import Stage


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Mapping[Stage, str]
    default_stage: Stage
    claims_from_queue: bool
    # Where a person may drag or tag a card, and which cards they may not take from their run.
    hand_targets: frozenset[Stage]
    run_owns: frozenset[Stage]
    done_without_review: bool

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(self.columns.values()))

    def stage_of(self, column: str) -> Stage | None:
        """The stage that a column stands for; of two that share it, the first."""
        wanted = squeeze(column)
        return next((s for s, name in self.columns.items() if squeeze(name) == wanted), None)


def squeeze(column: str) -> str:
    """Normalise a column's name, so that `To Do`, `to-do` and `Todo` match."""
    return "".join(character for character in column.casefold() if character.isalnum())


SEVEN = Layout(
    name="seven",
    columns={
        Stage.PARKED: "Backlog",
        Stage.QUEUED: "To Do",
        Stage.RUNNING: "In Progress",
        Stage.WAITING: "Pending Action",
        Stage.REVIEW: "In Review",
        Stage.DONE: "Done",
        Stage.DROPPED: "Discarded",
    },
    default_stage=Stage.QUEUED,
    claims_from_queue=True,
    hand_targets=frozenset(Stage),
    run_owns=frozenset(),
    done_without_review=False,
)

FIVE = Layout(
    name="five",
    columns={
        Stage.PARKED: "Backlog",
        Stage.QUEUED: "Todo",
        Stage.RUNNING: "In Progress",
        Stage.WAITING: "Review",
        Stage.REVIEW: "Review",
        Stage.DONE: "Done",
        Stage.DROPPED: "Done",
    },
    default_stage=Stage.PARKED,
    claims_from_queue=False,
    hand_targets=frozenset({Stage.PARKED, Stage.QUEUED, Stage.RUNNING}),
    run_owns=frozenset({Stage.WAITING, Stage.REVIEW}),
    done_without_review=True,
)

LAYOUTS = {layout.name: layout for layout in (SEVEN, FIVE)}
