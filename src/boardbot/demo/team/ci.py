"""The team demo's CI: it runs the sample's tests on each new head of a pull request."""

import asyncio
import sys
from pathlib import Path

from boardbot.demo.github import StandIn

_LOOK_SECONDS = 0.1


async def run_ci(github: StandIn, folder: Path) -> None:
    """Report each result and its log as an Actions job, until cancelled."""
    github.play_ci("test")
    while True:
        for commit in github.unfinished_ci():
            github.check_out(commit, folder / commit)
            tests = await asyncio.create_subprocess_exec(
                *(sys.executable, "-B", "-S", "-m", "unittest"),
                cwd=folder / commit,
                env={},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            try:
                log, _ = await tests.communicate()
            finally:
                await tests.wait()  # a moment, even when cancelled
            conclusion = "failure" if tests.returncode else "success"
            github.finish_ci(conclusion, ref=commit, log=log.decode(errors="replace"))
        await asyncio.sleep(_LOOK_SECONDS)
