"""Runs `verify`, which work has to pass before it is pushed."""

from boardbot.agents.build.commands import Failure, Shell
from boardbot.tickets.policy import Policy


async def run(shell: Shell, policy: Policy) -> Failure | None:
    return await shell.run([entry.run for entry in policy.verify])
