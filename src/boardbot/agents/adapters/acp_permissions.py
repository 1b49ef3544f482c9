"""Which of an ACP agent's permission requests go to a person."""

import json
import re
from hashlib import sha256

from acp.schema import ToolCallUpdate

from boardbot.agents.adapters.output import storable
from boardbot.agents.tool_calls import CALLS, SERVER_NAME
from boardbot.agents.turn import Turn
from boardbot.tickets.asks import ToolUse

_MAX_TITLE = 300
_MAX_DETAIL = 4000
_TOOL = f"(?:{'|'.join(CALLS)})"
# Each agent has its own way of joining the server's name to the tool's.
_BOARD_TOOL = re.compile(
    rf"(?:mcp[_.]+)?{SERVER_NAME}[_./-]+{_TOOL}|{_TOOL} \({SERVER_NAME} MCP Server\)"
)


def needing_a_person(call: ToolCallUpdate, turn: Turn) -> ToolUse | None:
    """The call as a person is shown it, unless it may go ahead."""
    use = _described(call)
    # A shell command's title is the model's own text, so it proves nothing.
    is_board_tool = use.kind != "execute" and any(
        _BOARD_TOOL.fullmatch(name or "") for name in (call.name, call.title)
    )
    if is_board_tool or use.kind not in turn.ask_kinds or use in turn.allowed_tools:
        return None
    return use


def _described(call: ToolCallUpdate) -> ToolUse:
    given = call.raw_input
    if call.kind == "execute" and isinstance(given, dict):
        # A model words its description of a command anew when it tries again.
        given = {key: value for key, value in given.items() if key != "description"}
    detail = json.dumps(given, sort_keys=True, ensure_ascii=False) if given else ""
    return ToolUse(
        kind=call.kind or "other",
        title=_shortened(call.title or call.name or "an unnamed tool", _MAX_TITLE),
        detail=_shortened(detail, _MAX_DETAIL),
    )


def _shortened(text: str, limit: int) -> str:
    """The digest keeps an approval from covering another call that begins the same way."""
    text = storable(text)
    if len(text) <= limit:
        return text
    digest = sha256(text.encode()).hexdigest()[:32]
    return f"{text[:limit]}… ({len(text) - limit} more characters, digest {digest})"
