"""A model that follows a script, over the Anthropic, OpenAI (Chat and Responses) and Gemini APIs.

Anthropic's is also served as Bedrock and Vertex wrap it.

async with ScriptedModel().serving() as model:
    model.will(Shell("echo 1 > a.txt"), Board("report_progress", {"text": "Hi"}), Say("Done."))
"""

import json
import struct
import zlib
from base64 import b64encode
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.agents.adapters.serving import serving

TOKENS_IN, TOKENS_OUT = 1000, 100


@dataclass
class Say:
    text: str


@dataclass
class Write:
    path: str  # absolute
    text: str


@dataclass
class Shell:
    command: str


@dataclass
class Fetch:
    url: str


@dataclass
class Board:
    tool: str
    arguments: dict = field(default_factory=dict)


@dataclass
class Fail:
    """Every request fails, until the next script."""

    status: int
    message: str
    headers: dict = field(default_factory=dict)


@dataclass
class _Call:
    name: str
    arguments: dict
    namespace: str | None = None


class ScriptedModel:
    """`answers_as` is the model that it says has answered, as for an alias."""

    def __init__(self, answers_as=None):
        self.url = None
        self.answers_as = answers_as
        self.received = []  # every request, with its body read
        self.requests = []  # the body of each request that took a step of the script
        self.side_calls = 0
        self._steps = deque()
        self._ids = count(1)

    def will(self, *steps):
        self._steps = deque(steps)

    @property
    def last_request(self):
        return json.dumps(self.requests[-1])

    @asynccontextmanager
    async def serving(self):
        app = Starlette(routes=[Route("/{path:path}", self._answer, methods=["POST"])])
        async with serving(app) as self.url:
            yield self

    async def _answer(self, request):
        path, body = request.url.path, await request.json()
        self.received.append(request)
        body["model"] = self.answers_as or body.get("model", "scripted")
        if path.endswith(("count_tokens", "countTokens")):
            return JSONResponse({"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN})
        step = self._next_step(body)
        if isinstance(step, Fail):
            error = {"type": "invalid_request_error", "code": step.status, "message": step.message}
            return JSONResponse({"type": "error", "error": error}, step.status, step.headers)
        reply = step if isinstance(step, Say) else _as_call(step, _offered_tools(body))
        if path.endswith(":generateContent"):
            return JSONResponse(next(_gemini(reply, "", body)))
        api = next(api for ending, api in _APIS.items() if path.endswith(ending))
        events = api(reply, f"id_{next(self._ids)}", body)
        if path.endswith("/invoke-with-response-stream"):
            kind = "application/vnd.amazon.eventstream"
            return Response(b"".join(map(_aws_event, events)), media_type=kind)
        return Response("".join(map(_server_sent, events)), media_type="text/event-stream")

    def _next_step(self, body):
        # Agents also ask for titles, summaries and a choice of model on the side.
        if not _offered_tools(body) or "a very short title" in json.dumps(body):
            self.side_calls += 1
            return Say("A side answer")
        self.requests.append(body)
        if not self._steps:
            return Say("The script has ended.")
        return self._steps[0] if isinstance(self._steps[0], Fail) else self._steps.popleft()


def _offered_tools(body):
    """Each tool's name, and its namespace if it has one."""
    offered = {}
    for tool in body.get("tools") or []:
        for inner in tool.get("tools") or tool.get("functionDeclarations") or [tool]:
            name = inner.get("function", inner).get("name", "")
            offered[name] = tool["name"] if "tools" in tool else None
    return offered


def _as_call(step, offered):
    """The step in the words of whichever agent offers these tools."""
    match step:
        case Board(tool, arguments):
            forms = {name: arguments for name in offered if name.endswith(tool)}
        case Shell(command):
            forms = {
                "Bash": {"command": command},
                "bash": {"command": command, "description": "Run a command"},
                "exec_command": {"cmd": command},
                "run_shell_command": {"command": command},
            }
        case Fetch(url):
            forms = {"WebFetch": {"url": url, "prompt": "What does it say?"}}
        case Write(path, text):
            forms = {
                "Write": {"file_path": path, "content": text},
                "write_file": {"file_path": path, "content": text},
                "create": {"path": path, "file_text": text},
                "write": {"filePath": path, "content": text},
                "exec_command": {"cmd": f"cat > '{path}' <<'END'\n{text.rstrip()}\nEND"},
            }
    name = next((name for name in forms if name in offered), None)
    if name is None:
        return Say(f"No tool for {step} among {sorted(offered)}")
    return _Call(name, forms[name], offered[name])


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _aws_event(event):
    names = {":event-type": "chunk", ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in names.items()
    )
    payload = json.dumps({"bytes": b64encode(json.dumps(event).encode()).decode()}).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _anthropic(reply, id, body):
    if isinstance(reply, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    message = {"id": id, "type": "message", "role": "assistant", "model": body["model"]}
    stop = {"stop_reason": "end_turn" if isinstance(reply, Say) else "tool_use"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _openai_chat(reply, id, body):
    if isinstance(reply, Say):
        delta, reason = {"content": reply.text}, "stop"
    else:
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": id, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
    yield "[DONE]"


def _openai_responses(reply, id, body):
    yield {"type": "response.created", "response": {"id": id}}
    if isinstance(reply, Say):
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "item": item}
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": reply.text}
        item = item | {"content": [{"type": "output_text", "text": reply.text}]}
    else:
        item = {"type": "function_call", "call_id": id, "name": reply.name}
        item |= {"namespace": reply.namespace, "arguments": json.dumps(reply.arguments)}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    yield {"type": "response.output_item.done", "item": item}
    response = {"id": id, "model": body["model"], "usage": usage}
    yield {"type": "response.completed", "response": response}


def _gemini(reply, id, body):
    if isinstance(reply, Say):
        part = {"text": reply.text}
    else:
        part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "modelVersion": body["model"],
        "usageMetadata": usage | {"totalTokenCount": TOKENS_IN + TOKENS_OUT},
    }


_APIS = {
    "/messages": _anthropic,
    "/invoke-with-response-stream": _anthropic,
    ":streamRawPredict": _anthropic,
    "/chat/completions": _openai_chat,
    "/responses": _openai_responses,
    ":streamGenerateContent": _gemini,
}
