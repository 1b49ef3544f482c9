"""Where a ticket's time has gone."""

from collections.abc import Mapping
from enum import StrEnum

from pydantic import AwareDatetime

from boardbot.tickets.model.values import Value


class Phase(StrEnum):
    """What a ticket is waiting for. It is in one phase at a time, so their times add up."""

    AGENT = "agent"
    CI = "ci"
    PEOPLE = "people"
    QUEUE = "queue"


class Timing(Value):
    since: AwareDatetime  # when the phase began
    phase: Phase | None = None  # None before the ticket is started, and once it has ended
    seconds: Mapping[Phase, float] = {}  # of the phases that are over
    to_merge: Mapping[Phase, float] | None = None  # `seconds`, as of the latest merge
