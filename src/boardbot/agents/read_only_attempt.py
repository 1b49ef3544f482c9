"""An attempt at a turn that only reads: the answer to a question, or a self-review."""

from boardbot.agents.base_attempt import BaseAttempt
from boardbot.agents.catalog import Agent
from boardbot.agents.git.checkout import Checkout
from boardbot.tickets.model.checkpoints import Cause, ToolUse


class ReadOnlyAttempt(BaseAttempt):
    """Takes one turn in a new conversation, which no later turn resumes."""

    _wanted: ToolUse | None = None

    async def work(self, checkout: Checkout, agent: Agent, prompt: str) -> None:
        await self._converse(agent, checkout, lambda resumed: prompt)
        if self._wanted:
            self.fail(
                Cause.FAILED,
                f"The agent wanted to use {self._wanted.title}, which needs a person's "
                "permission (`tools.ask`). A read-only turn cannot wait for that.",
            )

    async def wants_permission(self, tool: ToolUse, /) -> None:
        self._wanted = tool
