"""Child processes that leave nothing behind, and whose output cannot fill the memory."""

import asyncio
import codecs
import json
import os
import signal
from asyncio.subprocess import PIPE, Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

STREAM_LIMIT = 64 * 1024 * 1024  # one line of a JSON protocol can hold a whole file
TAIL_BYTES = 256 * 1024
_CHUNK = 64 * 1024
_LINGER_SECONDS = 2
_POLL_SECONDS = 0.002

OnOutput = Callable[[str, str], None]
"""Called with `stdout` or `stderr`, and the text that arrived there."""


class Confinement(Protocol):
    """Holds all the processes of a run to its caps."""

    async def admit(self, folders: Sequence[Path]) -> None:
        """Wait until a process that writes in these folders may start, or raise."""

    async def join(self, pid: int, *, is_sandbox: bool) -> None:
        """Take in a process, and all that it starts."""


confinement: ContextVar[Confinement | None] = ContextVar("confinement", default=None)


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str


class _Init:
    """A sandbox's first process. The kernel ends it only after all the others in the sandbox.

    It is watched through /proc, since some builds of Python (conda-forge's) lack `os.pidfd_open`.
    """

    def __init__(self, pid: int) -> None:
        self.pid = pid
        # The open file goes on meaning this process, even once another has its number.
        self._stat = os.open(f"/proc/{pid}/stat", os.O_RDONLY)

    def is_alive(self) -> bool:
        try:
            state = os.pread(self._stat, _CHUNK, 0).rpartition(b")")[2].split()[0]
        except ProcessLookupError:
            return False
        return state not in (b"Z", b"X")

    def kill(self) -> None:
        if self.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def close(self) -> None:
        os.close(self._stat)


class _Tree(SubprocessStreamProtocol):
    """A process and its descendants, which end when it does."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit, asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self.group: int | None = None
        self.init: _Init | None = None

    def process_exited(self) -> None:
        super().process_exited()
        self.kill()
        self.exited.set()

    def kill(self) -> None:
        if self.init is not None:
            self.init.kill()
        if self.group is not None:
            with suppress(OSError):
                os.killpg(self.group, signal.SIGKILL)
            self.group = None  # the number may be given to someone else from now on

    async def end(self) -> None:
        self.kill()
        try:
            await self.exited.wait()
            while self.init is not None and self.init.is_alive():
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            if self.init is not None:
                self.init.close()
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
    through: Sequence[str] = (),
    writes_in: Sequence[Path] = (),
) -> AsyncIterator[Process]:
    """Start a process with three pipes. Leaving the block kills it and its descendants.

    With bubblewrap, all of them are gone by the time the block is left, even if it is cancelled.
    `through` is a command that prepares the process and then becomes it, as `nsenter` does.
    A process with `writes_in` is a run's own, and joins the task's `confinement`.
    """
    if run := confinement.get() if writes_in else None:
        await run.admit(writes_in)
    loop = asyncio.get_running_loop()
    tree, cleanup = _Tree(limit), AsyncExitStack()

    async def launch() -> asyncio.SubprocessTransport:
        info, report = os.pipe()
        # The sandbox starts its program only once `release` is closed, so nothing escapes the caps.
        hold, release = os.pipe()
        options = ("--info-fd", str(report), "--block-fd", str(hold))
        command = [argv[0], *options, *argv[1:]] if bubblewrap else argv
        try:
            try:
                transport, _ = await loop.subprocess_exec(
                    lambda: tree,
                    *through,
                    *command,
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=PIPE,
                    env=env,
                    cwd=cwd,
                    start_new_session=True,
                    pass_fds=[*inherit, report, hold] if bubblewrap else inherit,
                )
            finally:
                os.close(report)
                os.close(hold)
            cleanup.callback(transport.close)
            cleanup.push_async_callback(tree.end)
            tree.group = transport.get_pid()
            if bubblewrap:
                tree.init = await _open_init(info)
            if run and (tree.init or not bubblewrap):
                pid = tree.init.pid if tree.init else transport.get_pid()
                await run.join(pid, is_sandbox=bubblewrap)
            if tree.exited.is_set():
                tree.kill()
            return transport
        except BaseException:
            tree.kill()
            raise
        finally:
            os.close(info)
            os.close(release)

    async def end() -> None:
        async with cleanup:
            await launching

    launching = asyncio.create_task(launch())
    try:
        # A launch that is cancelled half-way would leave a process that nobody knows.
        yield Process(await asyncio.shield(launching), tree, loop)
    finally:
        await despite_cancellation(end())


async def finish(
    spawning: AbstractAsyncContextManager[Process],
    stdin: bytes = b"",
    on_output: OnOutput | None = None,
    *,
    keep: int = TAIL_BYTES,
    errors: str = "replace",
) -> Finished:
    """Run a process to its end, keeping the last `keep` bytes of each stream.

    `errors` is the codec's handler for what `on_output` is given.
    """
    stdout, stderr = bytearray(), bytearray()

    async def drain(name: str, stream: asyncio.StreamReader, tail: bytearray) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors)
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


async def despite_cancellation(work: Coroutine[None, None, None]) -> None:
    """Run `work` to its end, and only then pass on a cancellation that came meanwhile."""
    task, cancellation = asyncio.create_task(work), None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as cancelled:
            cancellation = cancelled
    try:
        task.result()
    finally:
        if cancellation:
            raise cancellation


async def _open_init(info: int) -> _Init | None:
    """Read bubblewrap's report of the sandbox's first process, and get hold of that."""
    report = b""
    while b"}" not in report:
        await _readable(info)
        if not (chunk := os.read(info, _CHUNK)):
            return None
        report += chunk
    try:
        return _Init(json.loads(report)["child-pid"])
    except (FileNotFoundError, ProcessLookupError):  # it has ended already
        return None


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
