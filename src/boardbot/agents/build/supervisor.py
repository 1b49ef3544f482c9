"""Runs one service, as a script in the sandbox, for as long as any of its processes lives.

It adopts the processes that a daemon leaves, and ends them all when its standard input closes,
which also happens if boardbot is killed. Its exit code is the service's. It writes `RETURNED` to
standard error when the command has returned 0 and left processes behind.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

RETURNED = b"returned\n"
GRACE_SECONDS = 2
_PR_SET_CHILD_SUBREAPER = 36
_ADOPTS = sys.platform == "linux"


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            state, parent = stat.read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(stat.parent.name))
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, [])
    return found[1:]


def _end_all(code: int) -> None:
    """Ask the service to end, so that it frees what it holds, and then kill what is left."""
    deadline, asked = time.monotonic() + GRACE_SECONDS, False
    while left := _descendants():
        late = time.monotonic() > deadline
        for pid in left if late or not asked else ():
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL if late else signal.SIGTERM)
        asked = True
        time.sleep(0.02)
    if not _ADOPTS and code:
        os.killpg(0, signal.SIGKILL)
    os._exit(code)


def _end_with_input() -> None:
    while os.read(0, 1):
        pass
    _end_all(1)


def _main() -> None:
    if _ADOPTS:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    service = subprocess.Popen(["sh", "-c", sys.argv[1]], stdin=subprocess.DEVNULL, stderr=1)
    ending = threading.Thread(target=_end_with_input)
    ending.start()
    if (code := service.wait()) == 0:
        if _descendants() or not _ADOPTS:
            with suppress(OSError):
                os.write(2, RETURNED)
        with suppress(ChildProcessError):
            while True:
                code = os.waitstatus_to_exitcode(os.wait()[1])
        if not _ADOPTS:  # a daemon may be running, unseen
            ending.join()
    _end_all(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    _main()
