"""Child processes that leave nothing behind, and whose output cannot fill the memory."""

import asyncio
import codecs
import json
import os
import signal
from asyncio.subprocess import PIPE, Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

STREAM_LIMIT = 64 * 1024 * 1024  # one line of a JSON protocol can hold a whole file
TAIL_BYTES = 256 * 1024
_CHUNK = 64 * 1024
_LINGER_SECONDS = 2

OnOutput = Callable[[str, str], None]
"""Called with `stdout` or `stderr`, and the text that arrived there."""


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str


class _Tree(SubprocessStreamProtocol):
    """A process and its descendants, which end when it does."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit, asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self.group: int | None = None
        self.init: int | None = None  # a pidfd of the first process in its PID namespace

    def process_exited(self) -> None:
        super().process_exited()
        self.kill()
        self.exited.set()

    def kill(self) -> None:
        if self.init is not None:
            with suppress(OSError):
                signal.pidfd_send_signal(self.init, signal.SIGKILL)
        if self.group is not None:
            with suppress(OSError):
                os.killpg(self.group, signal.SIGKILL)
            self.group = None  # the number may be given to someone else from now on

    async def end(self) -> None:
        self.kill()
        try:
            await self.exited.wait()
            if self.init is not None:
                await _readable(self.init)  # the kernel ends it after all the others
        finally:
            if self.init is not None:
                os.close(self.init)
                self.init = None


@asynccontextmanager
async def spawn(
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: Path,
    *,
    limit: int = STREAM_LIMIT,
    bubblewrap: bool = False,
    inherit: Sequence[int] = (),
) -> AsyncIterator[Process]:
    """Start a process with three pipes. Leaving the block kills it and its descendants."""
    loop = asyncio.get_running_loop()
    tree = _Tree(limit)

    async def launch() -> asyncio.SubprocessTransport:
        info, report = os.pipe()
        command = [argv[0], "--info-fd", str(report), *argv[1:]] if bubblewrap else argv
        try:
            try:
                transport, _ = await loop.subprocess_exec(
                    lambda: tree,
                    *command,
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=PIPE,
                    env=env,
                    cwd=cwd,
                    start_new_session=True,
                    pass_fds=[*inherit, report] if bubblewrap else inherit,
                )
            finally:
                os.close(report)
            tree.group = transport.get_pid()
            if bubblewrap:
                tree.init = await _open_init(info)
            if tree.exited.is_set():
                tree.kill()
            return transport
        finally:
            os.close(info)

    launching = asyncio.create_task(launch())
    try:
        # A launch that is cancelled half-way would leave a process that nobody knows.
        yield Process(await asyncio.shield(launching), tree, loop)
    finally:
        transport = await launching
        try:
            await tree.end()
        finally:
            transport.close()


async def finish(
    spawning: AbstractAsyncContextManager[Process],
    stdin: bytes = b"",
    on_output: OnOutput | None = None,
    *,
    keep: int = TAIL_BYTES,
) -> Finished:
    """Run a process to its end, keeping the last `keep` bytes of each stream."""
    stdout, stderr = bytearray(), bytearray()

    async def drain(name: str, stream: asyncio.StreamReader, tail: bytearray) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while chunk := await stream.read(_CHUNK):
            tail += chunk
            del tail[:-keep]
            if on_output and (text := decoder.decode(chunk)):
                on_output(name, text)
            await asyncio.sleep(0)  # a flood must not starve the rest of the service

    async with spawning as process:
        assert process.stdin and process.stdout and process.stderr
        process.stdin.write(stdin)
        process.stdin.close()
        draining = asyncio.gather(
            drain("stdout", process.stdout, stdout), drain("stderr", process.stderr, stderr)
        )
        try:
            # Without a sandbox, a child that left the group can hold the pipes open for ever.
            exited = False
            while not exited and not draining.done():
                exited = process.returncode is not None
                await asyncio.wait([draining], timeout=_LINGER_SECONDS / 2)
            if draining.done():
                draining.result()
                await process.wait()
        finally:
            draining.cancel()
            await asyncio.gather(draining, return_exceptions=True)
    assert process.returncode is not None
    return Finished(
        process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace")
    )


async def _open_init(info: int) -> int | None:
    """Read bubblewrap's report of the sandbox's first process, and get hold of that."""
    report = b""
    while b"}" not in report:
        await _readable(info)
        if not (chunk := os.read(info, _CHUNK)):
            return None
        report += chunk
    try:
        return os.pidfd_open(json.loads(report)["child-pid"])
    except (OSError, AttributeError):  # gone already, or no pidfds: --die-with-parent serves
        return None


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
