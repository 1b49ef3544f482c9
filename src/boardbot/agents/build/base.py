"""Tries a command that failed on the untouched base too, to learn whether the work is at fault."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace

from boardbot.agents.build.commands import Failure
from boardbot.agents.build.project import Build, ServiceFailed
from boardbot.agents.git.checkout import Checkout, StartPoint
from boardbot.agents.git.command import GitError

OpenBase = Callable[[], AbstractAsyncContextManager[Checkout]]
"""Gives a throwaway checkout of the base branch's head."""


class Base:
    """Nothing is remembered, so each try looks afresh. A try that cannot be made finds no fault."""

    def __init__(self, build: Build, open_base: OpenBase) -> None:
        self._build = build
        self._open = open_base
        self.tried: StartPoint | None = None

    async def fails_setup(self) -> bool:
        async def set_up(base: Build) -> bool:
            base.shell = replace(base.shell, cache=None)  # which would hide a registry's outage
            return bool(await base.set_up(is_the_base=True))

        return await self._fails(set_up)

    async def fails_services(self) -> bool:
        async def start(base: Build) -> bool:
            return not await _set_up(base) and bool(await base.start_services())

        return await self._fails(start)

    async def failing(self, commands: Sequence[str], suspect: str) -> set[str]:
        """The `verify` commands that fail. Those after `suspect` are tried only if it does."""
        failing: set[str] = set()

        async def verify(base: Build) -> bool:
            if await _set_up(base) or await base.start_services():
                return False
            for command in commands:
                if await base.run(command):
                    failing.add(command)
                elif command == suspect:
                    return False
            return True

        await self._fails(verify)
        return failing

    async def _fails(self, trial: Callable[[Build], Awaitable[bool]]) -> bool:
        build, fails = self._build, False
        await build.stop_services()  # the base must find neither their ports nor their data
        build.require_services()
        build.shell.said("notice", "Trying the same on the untouched base.\n")
        with suppress(TimeoutError, ServiceFailed, GitError):
            async with (
                build.step("base"),
                asyncio.timeout(build.policy.limits.run_minutes * 60),
                self._open() as checkout,
                build.beside(checkout) as base,
            ):
                self.tried = checkout.start_point
                fails = await trial(base)
        build.shell.said("notice", f"The base {'fails too' if fails else 'shows no such fault'}.\n")
        return fails


async def _set_up(base: Build) -> Failure | None:
    failure = await base.set_up(is_the_base=True)
    if base.policy.setup and not failure:
        await base.shell.checkout.note_setup()
    return failure
