"""boardbot's side of an ACP session: records the agent's updates and answers its requests."""

import asyncio
from typing import Any

from acp import schema as s
from pydantic import ValidationError

from boardbot.agents.adapters.acp import permissions
from boardbot.agents.adapters.acp.spend import Meter
from boardbot.agents.adapters.output import Output, storable
from boardbot.agents.adapters.turn import Turn
from boardbot.agents.definitions import Definition
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import ToolUse
from boardbot.tickets.model.plans import MAX_MARKDOWN

_CALLS_REMEMBERED = 32
_CALL_FIELDS = ("kind", "title", "name", "raw_input")


class Client:
    def __init__(self, definition: Definition, turn: Turn, output: Output) -> None:
        self._definition = definition
        self._turn = turn
        self._output = output
        self._session_id: str | None = None  # None until the prompt is sent
        self._announced = False
        self._calls: dict[str, dict[str, Any]] = {}
        self._message_ended = False
        self._message_id: str | None = None
        self._meter: Meter | None = None
        self._last_chunk = ""
        self._error_flagged = False
        self.last_message = ""
        self.wanted: asyncio.Future[ToolUse] = asyncio.get_running_loop().create_future()
        self.cancelled = asyncio.Event()

    def begin(self, session_id: str) -> None:
        """Start recording the turn. Updates before this are a replay of earlier turns."""
        self._session_id = session_id
        self._meter = Meter(self._turn.sandbox.home, session_id)
        self._announced = session_id == self._turn.session_id

    async def announce_session(self) -> None:
        """Report the session's id, but only after the prompt: a resumed turn does not repeat it."""
        if self._session_id and not self._announced:
            self._announced = True
            await self._turn.listener.session_opened(self._session_id)

    def final_spend(self, usage: s.Usage | None) -> Spend:
        return self._meter.take(usage) if self._meter else Spend()

    def disguised_error(self) -> str | None:
        """The model's error, if the agent sent one as the last text of a normal answer."""
        pattern = self._definition.error_pattern
        if self._error_flagged or (pattern and pattern.match(self._last_chunk)):
            return self._last_chunk.strip() or "It gave no reason."
        return None

    async def on_update(self, params: Any) -> None:
        self._turn.listener.said("message", "")
        try:
            notification = s.SessionNotification.model_validate(params)
        except ValidationError:
            return  # a kind of update that is newer than this client
        update = notification.update
        if not self._meter or notification.session_id != self._session_id:
            return
        if isinstance(update, s.UsageUpdate):
            self._meter.count(update.cost)
        elif isinstance(update, s.SessionInfoUpdate) and self._definition.error_meta:
            self._error_flagged |= _holds(update.field_meta, self._definition.error_meta)
        elif self._record(update):
            await self.announce_session()
        if isinstance(update, s.ToolCallStart):
            self._last_chunk, self._error_flagged = "", False  # it has recovered
            # Spend is reported when more work follows it. The last figure goes in the result.
            if (spend := self._meter.take()) != Spend():
                await self._turn.listener.spent(spend)

    async def request_permission(
        self,
        session_id: str,
        tool_call: s.ToolCallUpdate,
        options: list[s.PermissionOption],
        **meta: Any,
    ) -> s.RequestPermissionResponse:
        announced_as = self._calls.get(tool_call.tool_call_id, {}).get("title")
        call = tool_call.model_copy(update=self._remember(tool_call))
        use = permissions.needing_a_person(call, announced_as, self._turn)
        offered = {option.kind: option.option_id for option in reversed(options)}
        allow = offered.get("allow_once") or offered.get("allow_always")
        if use and not self.wanted.done():
            self.wanted.set_result(use)
        if self.wanted.done():
            # Answered before the turn is cancelled, the agent would take it as a no and go on.
            await self.cancelled.wait()
        elif allow:
            allowed = s.AllowedOutcome(outcome="selected", option_id=allow)
            return s.RequestPermissionResponse(outcome=allowed)
        return s.RequestPermissionResponse(outcome=s.DeniedOutcome(outcome="cancelled"))

    def _record(self, update: object) -> bool:
        """Write an update to the transcript. True if it shows the agent at work."""
        match update:
            case s.AgentMessageChunk(content=s.TextContentBlock(text=text)):
                self._add_to_message(text, update.message_id)
            case s.AgentThoughtChunk(content=s.TextContentBlock(text=text)):
                self._output.write("thought", text)
            case s.ToolCallStart() | s.ToolCallProgress():
                self._message_ended |= isinstance(update, s.ToolCallStart)
                before = self._calls.get(update.tool_call_id, {}).get("title")
                title = self._remember(update).get("title", "A tool call")
                if update.status == "failed":
                    self._output.line("tool", f"{title}: failed")
                elif update.title and title != before:
                    self._output.line("tool", title)
            case s.AgentPlanUpdate(entries=entries):
                self._output.line("plan", "\n".join(f"{e.status}: {e.content}" for e in entries))
            case _:
                return False
        return True

    def _add_to_message(self, text: str, message_id: str | None) -> None:
        is_new = self._message_ended or message_id != self._message_id
        if is_new and text.strip():
            self._output.end_lines()
            self.last_message, self._message_ended, self._message_id = "", False, message_id
        self.last_message = (self.last_message + storable(text))[-MAX_MARKDOWN:]
        self._last_chunk = text if text.strip() else self._last_chunk
        self._output.write("message", text)

    def _remember(self, call: s.ToolCallUpdate | s.ToolCallStart) -> dict[str, Any]:
        """Merge an update into what is known of its tool call: each holds only what changed."""
        known = self._calls.pop(call.tool_call_id, {})
        known |= {name: value for name in _CALL_FIELDS if (value := getattr(call, name))}
        self._calls[call.tool_call_id] = known
        if len(self._calls) > _CALLS_REMEMBERED:
            del self._calls[next(iter(self._calls))]
        return known


def _holds(whole: object, part: object) -> bool:
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(_holds(whole.get(key), value) for key, value in part.items())
    return whole == part
