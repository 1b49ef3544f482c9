"""Limits and cleans an agent's output for the transcript."""

from boardbot.agents.adapters.turn import Listener

MAX_OUTPUT = 32_000_000  # characters in one turn
_DETAIL = 3000


class AgentFault(Exception):
    """The agent misbehaved, and its turn is ended. The message is for people."""


class Output:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._mid_line: set[str] = set()
        self._written = 0

    def write(self, kind: str, text: str) -> None:
        self._written += len(text)
        if self._written > MAX_OUTPUT:
            raise AgentFault(f"The agent flooded its output: over {MAX_OUTPUT:,} characters.")
        if text.endswith("\n"):
            self._mid_line.discard(kind)
        elif text:
            self._mid_line.add(kind)
        self._listener.said(kind, storable(text))

    def line(self, kind: str, text: str) -> None:
        self.end_lines()
        self.write(kind, f"{text.rstrip()}\n")

    def end_lines(self) -> None:
        while self._mid_line:
            self._listener.said(self._mid_line.pop(), "\n")


def storable(text: str) -> str:
    """Remove the lone surrogates and NULs that JSON allows and databases refuse."""
    return text.encode(errors="replace").decode().replace("\0", "")


def explained(what: str, last_words: str) -> str:
    """A failure's detail: what happened, then the end of what the agent printed."""
    words = storable(last_words).strip()
    if len(words) > _DETAIL:
        words = words[-_DETAIL:].split(maxsplit=1)[-1]  # never half of a secret
    return f"{what}\n\n{words}".strip()


def exit_words(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
