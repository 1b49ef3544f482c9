"""ACP's messages over an agent's pipes, within bounds.

The library's own transport reads a line of any length and starts a task for each notification,
so a flood would fill the memory. Here updates are handled in order, before more is read.
"""

import asyncio
import codecs
import json
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable
from typing import Any

from boardbot.agents.adapters.output import AgentFault, Output

MAX_MESSAGE_BYTES = 32 * 1024 * 1024
_MAX_STRAY_LINES = 200  # a banner or a warning on stdout is forgiven
_MAX_OPEN_REQUESTS = 100
_TAIL = 8000


class Transport:
    """An `acp` Transport. What goes wrong in it ends the stream, and is kept in `error`."""

    def __init__(
        self, process: Process, output: Output, on_update: Callable[[Any], Awaitable[None]]
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        self._output = output
        self._on_update = on_update
        self._stray_lines = 0
        self._open_requests = 0
        self.last_words = ""  # the end of all that was not ACP
        self.error: Exception | None = None

    async def send(self, message: dict[str, Any]) -> None:
        self._stdin.write(json.dumps(message).encode() + b"\n")
        await self._stdin.drain()
        self._open_requests -= "method" not in message

    async def receive(self) -> dict[str, Any] | None:
        try:
            while line := await self._line():
                await asyncio.sleep(0)  # a flood must not starve the rest of the service
                if message := await self._for_connection(line):
                    return message
        except Exception as error:
            self.error = error
        return None

    async def close(self) -> None:
        self._stdin.close()

    async def follow_stderr(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        try:
            while chunk := await self._stderr.read(64 * 1024):
                self._note(decoder.decode(chunk))
                await asyncio.sleep(0)
        except AgentFault as fault:
            self.error = fault
            self._stdout.set_exception(fault)

    async def _line(self) -> bytes:
        try:
            return await self._stdout.readline()
        except ValueError:
            raise AgentFault("The agent flooded its output: one message had no end.") from None

    async def _for_connection(self, line: bytes) -> dict[str, Any] | None:
        message = _decoded(line)
        if message is None:
            self._stray_lines += 1
            self._note(line[-_TAIL:].decode(errors="replace"))
            if self._stray_lines > _MAX_STRAY_LINES:
                raise AgentFault("The agent does not speak ACP on its standard output.")
            return None
        if "id" not in message:
            if message.get("method") == "session/update":
                await self._on_update(message.get("params"))
            return None
        self._open_requests += "method" in message
        if self._open_requests > _MAX_OPEN_REQUESTS:
            raise AgentFault("The agent floods boardbot with requests.")
        return message

    def _note(self, text: str) -> None:
        self.last_words = (self.last_words + text)[-_TAIL:]
        self._output.write("stderr", text)


def _decoded(line: bytes) -> dict[str, Any] | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or not isinstance(message.get("error") or {}, dict):
        return None
    return message if "method" in message or "result" in message or "error" in message else None
