"""Which of an ACP agent's permission requests go to a person."""

import json
import re
from hashlib import sha256

from acp.schema import ToolCallUpdate

from boardbot.agents.adapters.output import storable
from boardbot.agents.adapters.turn import Turn
from boardbot.agents.mcp.tools import CALLS, SERVER_NAME
from boardbot.tickets.model.checkpoints import ToolUse

_MAX_TITLE = 300
_MAX_DETAIL = 4000
# Each agent has its own way of joining the server's name to the tool's.
_BOARD_TOOL = re.compile(rf"(?:mcp_+)?{SERVER_NAME}[_-]+(?:{'|'.join(CALLS)})")


def needing_a_person(call: ToolCallUpdate, announced_as: str | None, turn: Turn) -> ToolUse | None:
    """Describe a tool call for a person to approve. None if it needs no approval."""
    use = _described(call)
    # Copilot names the server only when it announces the call, and Gemini only in the call's id.
    names = (call.name, call.title, announced_as, call.tool_call_id.partition("__")[0])
    # Other kinds, such as a shell command, have titles that the model wrote.
    is_board_tool = use.kind == "other" and any(_BOARD_TOOL.fullmatch(n or "") for n in names)
    if is_board_tool or use.kind not in turn.ask_kinds or use in turn.allowed_tools:
        return None
    return use


def _described(call: ToolCallUpdate) -> ToolUse:
    given, title = call.raw_input, call.title or call.name or "an unnamed tool"
    if call.kind == "execute" and isinstance(given, dict):
        # A model words its description of a command anew when it tries again.
        title = str(given.get("command") or title)
        given = {key: value for key, value in given.items() if key != "description"}
    detail = json.dumps(given, sort_keys=True, ensure_ascii=False) if given else ""
    return ToolUse(
        kind=call.kind or "other",
        title=_shortened(title, _MAX_TITLE),
        detail=_shortened(detail, _MAX_DETAIL),
    )


def _shortened(text: str, limit: int) -> str:
    """Shorten text, adding a digest so that an approval covers no other call with that start."""
    text = storable(text)
    if len(text) <= limit:
        return text
    digest = sha256(text.encode()).hexdigest()[:32]
    return f"{text[:limit]}… ({len(text) - limit} more characters, digest {digest})"
