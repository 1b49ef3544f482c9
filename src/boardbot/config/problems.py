"""What is wrong with a config, in words for its author."""

from collections.abc import Iterable
from dataclasses import dataclass

MAX_LISTED = 100


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    cause: str


class ConfigError(ValueError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        lines = [f"line {problem.line}: {problem.cause}" for problem in self.problems]
        if len(lines) > MAX_LISTED:
            lines[MAX_LISTED:] = [f"and {len(lines) - MAX_LISTED} more"]
        super().__init__("\n".join(lines))


def shown(typed: str) -> str:
    """Something from the file, short enough to quote."""
    return repr(typed if len(typed) <= 60 else typed[:59] + "…")
