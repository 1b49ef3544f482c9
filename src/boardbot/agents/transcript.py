"""A run's transcript: plain text, redacted, capped in size, and stored in batches."""

from collections.abc import Awaitable, Callable

from boardbot.tickets.terminal_codes import readable, split_unfinished

MAX_CHARACTERS = 2_000_000
_MAX_UNFINISHED = 64 * 1024
_OVERLAP = 8192  # longer than any line of a secret

Lines = list[tuple[str, str]]


class Transcript:
    def __init__(
        self, redact: Callable[[str], str], write: Callable[[Lines], Awaitable[None]]
    ) -> None:
        self._redact = redact
        self._write = write
        self._room = MAX_CHARACTERS
        self._batch: list[tuple[str, list[str]]] = []
        self._unfinished: dict[str, str] = {}

    def add(self, kind: str, text: str) -> None:
        """Add output. A line is held back until it ends, since a secret may come in two pieces."""
        if self._room <= 0 or not text:
            return
        text = self._redact(self._unfinished.pop(kind, "") + text)
        end = text.rfind("\n") + 1
        if len(text) - end > _MAX_UNFINISHED:
            end = len(text) - _OVERLAP
        ready, code = split_unfinished(text[:end])
        if code or text[end:]:
            self._unfinished[kind] = code + text[end:]
        self._queue(kind, ready)

    def end_lines(self) -> None:
        for kind in list(self._unfinished):
            self._queue(kind, self._unfinished.pop(kind).removesuffix("\n") + "\n")

    async def flush(self) -> None:
        batch, self._batch = self._batch, []
        try:
            if batch:
                await self._write([(kind, "".join(pieces)) for kind, pieces in batch])
        except Exception:
            self._batch[:0] = batch  # for the next try
            raise

    def _queue(self, kind: str, text: str) -> None:
        text = self._redact(readable(text))  # a colour may have begun in the middle of a secret
        if self._room <= 0 or not text:
            return
        if not self._batch or self._batch[-1][0] != kind:
            self._batch.append((kind, []))
        self._batch[-1][1].append(text[: self._room])
        self._room -= len(text)
        if self._room <= 0:
            self._batch.append(("notice", ["The transcript is full. The rest is left out.\n"]))
