"""What an adapter needs in order to start an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from boardbot.agents.definitions import Definition
from boardbot.clock import Clock

NOT_RUNNABLE = (126, 127)  # the exit codes for a program or interpreter that cannot be run


@dataclass(frozen=True)
class Launch:
    definition: Definition
    argv: Sequence[str]
    env: Mapping[str, str] = field(repr=False)
    clock: Clock
