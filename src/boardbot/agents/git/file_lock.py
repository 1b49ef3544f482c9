"""A lock that holds across processes, and that a killed process cannot leave held."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Held:
    descriptor: int  # a child that inherits it keeps the lock, even if we are killed
    abandoned: bool  # the last holder did not finish


@asynccontextmanager
async def file_lock(path: Path) -> AsyncIterator[Held]:
    path.parent.mkdir(parents=True, exist_ok=True)
    while (descriptor := _try(path)) is None:
        await asyncio.sleep(_POLL_SECONDS)
    try:
        abandoned = os.fstat(descriptor).st_size > 0
        os.write(descriptor, b".")
        yield Held(descriptor, abandoned)
        path.unlink(missing_ok=True)
    finally:
        os.close(descriptor)


def _try(path: Path) -> int | None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if path.stat().st_ino == os.fstat(descriptor).st_ino:  # else its holder just removed it
            return descriptor
    except (BlockingIOError, FileNotFoundError):
        pass
    os.close(descriptor)
    return None
