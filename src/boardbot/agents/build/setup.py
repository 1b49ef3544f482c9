"""Runs `setup`, which makes a checkout ready to work in."""

from boardbot.agents.build.commands import Failure, Shell
from boardbot.tickets.policy import Policy


async def run(shell: Shell, policy: Policy, *, is_the_base: bool) -> Failure | None:
    """`is_the_base` says that the checkout was just put at the base branch's head."""
    return await shell.run(policy.setup, environment=shell.environment.setup)
