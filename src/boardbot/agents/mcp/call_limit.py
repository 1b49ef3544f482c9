"""Limits how often one run may call a tool that reads from GitHub."""

from collections import Counter

from boardbot.tickets.effects import ToolResult

_RUNS_REMEMBERED = 1000


class CallLimit:
    def __init__(self, most: int) -> None:
        self._most = most
        self._calls: Counter[tuple[str, int]] = Counter()  # a run calls only its own process

    def count(self, ticket_id: str, fence: int) -> ToolResult | None:
        """Count a call, and return the refusal if it is one too many."""
        self._calls[ticket_id, fence] += 1
        if self._calls[ticket_id, fence] > self._most:
            text = f"A run may call this {self._most} times. Go on with what you have read."
            return ToolResult(text=text, is_error=True)
        if len(self._calls) > _RUNS_REMEMBERED:
            del self._calls[next(iter(self._calls))]
        return None
