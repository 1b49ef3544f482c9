"""boardbot's side of an ACP session: it hears the agent's updates and answers its requests."""

import asyncio
import math
from typing import Any

from acp import schema as s
from pydantic import ValidationError

from boardbot.agents.adapters import acp_permissions
from boardbot.agents.adapters.output import Output, storable
from boardbot.agents.turn import Turn
from boardbot.tickets.asks import ToolUse
from boardbot.tickets.model import Spend
from boardbot.tickets.plans import MAX_MARKDOWN

_CALLS_REMEMBERED = 32
_CALL_FIELDS = ("kind", "title", "name", "raw_input")


class Client:
    def __init__(self, turn: Turn, output: Output) -> None:
        self._turn = turn
        self._output = output
        self._session_id: str | None = None  # None until the prompt is sent
        self._announced = False
        self._calls: dict[str, dict[str, Any]] = {}
        self._message_ended = False
        self._message_id: str | None = None
        self._usd_so_far = 0.0
        self._priced = False
        self._unreported = Spend()
        self._tokens_counted = 0
        self.last_message = ""
        self.wanted: asyncio.Future[ToolUse] = asyncio.get_running_loop().create_future()
        self.cancelled = asyncio.Event()

    def begin(self, session_id: str) -> None:
        """Whatever came before this was a replay of earlier turns."""
        self._session_id = session_id
        self._announced = session_id == self._turn.session_id

    async def announce_session(self) -> None:
        """Only once the agent has the prompt: a resumed turn does not repeat the request."""
        if self._session_id and not self._announced:
            self._announced = True
            await self._turn.listener.session_opened(self._session_id)

    def final_spend(self, usage: s.Usage | None) -> Spend:
        tokens = usage.total_tokens - self._tokens_counted if usage and not self._priced else 0
        return self._unreported + Spend(tokens=max(tokens, 0))

    async def hear(self, params: Any) -> None:
        self._turn.listener.said("message", "")
        try:
            notification = s.SessionNotification.model_validate(params)
        except ValidationError:
            return  # a kind of update that is newer than this client
        update = notification.update
        if isinstance(update, s.UsageUpdate):
            self._count(update)
        elif notification.session_id == self._session_id and self._record(update):
            await self.announce_session()
            # What was spent is reported when more work follows; the last figure is the result's.
            if self._unreported != Spend() and isinstance(update, s.ToolCallStart):
                spend, self._unreported = self._unreported, Spend()
                await self._turn.listener.spent(spend)

    async def request_permission(
        self,
        session_id: str,
        tool_call: s.ToolCallUpdate,
        options: list[s.PermissionOption],
        **meta: Any,
    ) -> s.RequestPermissionResponse:
        call = tool_call.model_copy(update=self._remember(tool_call))
        use = acp_permissions.needing_a_person(call, self._turn)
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
            self._output.flush()
            self.last_message, self._message_ended, self._message_id = "", False, message_id
        self.last_message = (self.last_message + storable(text))[-MAX_MARKDOWN:]
        self._output.write("message", text)

    def _remember(self, call: s.ToolCallUpdate | s.ToolCallStart) -> dict[str, Any]:
        """All that is known of a call: each message about it holds only what changed."""
        known = self._calls.pop(call.tool_call_id, {})
        known |= {name: value for name in _CALL_FIELDS if (value := getattr(call, name))}
        self._calls[call.tool_call_id] = known
        if len(self._calls) > _CALLS_REMEMBERED:
            del self._calls[next(iter(self._calls))]
        return known

    def _count(self, update: s.UsageUpdate) -> None:
        cost = update.cost
        if cost and cost.currency == "USD" and math.isfinite(cost.amount) and cost.amount > 0:
            if self._session_id:
                self._priced = True
                self._unreported += Spend(usd=max(cost.amount - self._usd_so_far, 0))
            self._usd_so_far = cost.amount
