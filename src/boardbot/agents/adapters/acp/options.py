"""Setting the model and the thinking level, whose ids differ from agent to agent."""

from collections.abc import Sequence

from acp import RequestError
from acp.client.connection import ClientSideConnection
from acp.schema import (
    SessionConfigOptionSelect,
    SessionConfigSelectGroup,
    SessionConfigSelectOption,
)

from boardbot.agents.adapters.output import AgentFault

_WORDS = {"model": "model", "thought_level": "thinking level"}
_MAX_NAMED = 60


class BadOption(AgentFault):
    """The agent rejects the model or thinking level. A person must change the ticket's fields."""


async def apply(
    connection: ClientSideConnection,
    session_id: str,
    options: Sequence[object],
    *,
    model: str | None,
    thinking: str | None,
) -> None:
    # The model comes first: it decides which levels there are.
    for category, wanted in (("model", model), ("thought_level", thinking)):
        if not wanted:
            continue
        what = _WORDS[category]
        selects = (option for option in options if isinstance(option, SessionConfigOptionSelect))
        option = next((option for option in selects if option.category == category), None)
        if option is None:
            raise BadOption(f"This agent offers no choice of {what}, so {wanted!r} cannot be set.")
        choices = _choices(option)
        value = _find(choices, wanted)
        if value is None:
            valid = ", ".join(choice.value for choice in choices[:_MAX_NAMED])
            raise BadOption(f"The agent has no {what} {wanted!r}. It has: {valid}.")
        try:
            changed = await connection.set_config_option(
                config_id=option.id, session_id=session_id, value=value
            )
        except RequestError as error:
            raise BadOption(f"The agent refused the {what} {wanted!r}: {error}") from error
        options = changed.config_options


def _choices(option: SessionConfigOptionSelect) -> list[SessionConfigSelectOption]:
    return [
        choice
        for entry in option.options
        for choice in (entry.options if isinstance(entry, SessionConfigSelectGroup) else [entry])
    ]


def _find(choices: Sequence[SessionConfigSelectOption], wanted: str) -> str | None:
    known = {c.name.casefold(): c.value for c in choices}
    known |= {c.value.casefold(): c.value for c in choices}
    return known.get(wanted.strip().casefold())
