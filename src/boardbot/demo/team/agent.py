"""The team demo's scripted agent. It uses no model, knows four tasks, and invents its costs.

It speaks ACP, as only that lets an agent report a cost. Its argument is a file of cues, one to a
line: a turn waits for its cue, so that the reader is not overtaken. It runs as a lone file, with
nothing but the standard library.
"""

import json
import re
import sys
import time
import urllib.request
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CART, PRICES = Path("shop/cart.py"), Path("shop/prices.py")
START, REPAIR, RESOLVE = "start", "repair", "resolve"
_SESSION = uuid.uuid4().hex  # a cost is its session's total, so each turn has its own
_CUE_SECONDS = 600  # so that it ends even if the demo was killed
_CONFLICT_MARKER = re.compile(r"^[<=>]{7}.*\n", re.MULTILINE)
_TEST = """import unittest
{decimal}
from shop.{module} import {subject}


class Test(unittest.TestCase):
    def test_{name}(self) -> None:
"""
_PLAN = """1. Add `Cart.discount(code)` to `shop/cart.py`.
2. Give 10% for `WELCOME` in any letter case, and nothing for other codes.
3. Test both.
"""


@dataclass(frozen=True)
class Task:
    title: str
    request: str
    path: Path
    code: str
    test_name: str
    test: tuple[str, ...]
    summary: str
    usd: float


# Three add to the end of one file, so they conflict. The prices lack their commas, so CI fails.
CLEAR = Task(
    "Empty the cart",
    "Checkout needs to empty the cart.",
    CART,
    "\n    def clear(self) -> None:\n        self.lines.clear()\n",
    "clear",
    ("cart = Cart()", 'cart.add("tea", "3.50")', "cart.clear()", "self.assertFalse(cart.lines)"),
    "Added `Cart.clear()`, and a test for it.",
    0.21,
)
QUANTITY = Task(
    "Look up a quantity",
    "The product page shows how many of an item are in the cart.",
    CART,
    "\n    def quantity(self, name: str) -> int:\n"
    "        return self.lines[name].quantity if name in self.lines else 0\n",
    "quantity",
    ('self.assertEqual(Cart().quantity("tea"), 0)',),
    "Added `Cart.quantity()`, and a test for it.",
    0.26,
)
FORMAT = Task(
    "Format prices",
    "Show prices like $1,234.50.",
    PRICES,
    "from decimal import Decimal\n\n\n"
    'def format_price(price: Decimal) -> str:\n    return f"${price:.2f}"\n',
    "thousands",
    ('self.assertEqual(format_price(Decimal("1234.5")), "$1,234.50")',),
    "Added `format_price()`, and a test for it.",
    0.33,
)
DISCOUNT = Task(
    "Add discount codes",
    "New customers get 10% off with a code.",
    CART,
    "\n    def discount(self, code: str) -> Decimal:\n"
    '        return Decimal("0.1" if code.upper() == "WELCOME" else 0)\n',
    "discount",
    (
        'self.assertEqual(Cart().discount("welcome"), Decimal("0.1"))',
        'self.assertEqual(Cart().discount("other"), 0)',
    ),
    "Added `Cart.discount()` as planned, and a test for it.",
    0.47,
)
TASKS = (CLEAR, QUANTITY, FORMAT, DISCOUNT)


def take_turn(prompt: str, board: dict[str, Any]) -> tuple[str, float]:
    """Do what the prompt asks. Returns the last message, and an invented cost in dollars."""
    turn = prompt.rpartition("# This turn: ")[2]
    if turn.startswith("answer"):
        return answer(turn), 0.04
    wait_for(START)
    if turn.startswith("plan"):
        call_tool(board, "submit_plan", markdown=_PLAN)
        return "The plan is ready.", 0.15
    if _CONFLICT_MARKER.search(CART.read_text()):
        wait_for(RESOLVE)
        CART.write_text(keep_both_sides(CART.read_text()))
        return f"Kept the methods of both sides in `{CART}`.", 0.09
    if "FAIL: test_thousands" in prompt and ":.2f" in PRICES.read_text():
        wait_for(REPAIR)
        PRICES.write_text(PRICES.read_text().replace(":.2f", ":,.2f"))
        return "`test_thousands` failed for want of a thousands separator, so I added one.", 0.12
    request = prompt.partition("# The request")[2].partition("</untrusted")[0]
    for task in TASKS:
        tests = Path(f"tests/test_{task.test_name}.py")
        if task.title in request and not tests.exists():
            write(task, tests)
            return task.summary, task.usd
    return "I am only a script, and cannot do that.", 0


def write(task: Task, tests: Path) -> None:
    with task.path.open("a") as file:
        file.write(task.code)
    body = "".join(f"        {line}\n" for line in task.test)
    head = _TEST.format(
        decimal="from decimal import Decimal\n" if "Decimal" in body else "",
        module=task.path.stem,
        subject="Cart" if task.path == CART else "format_price",
        name=task.test_name,
    )
    tests.write_text(head + body)


def keep_both_sides(text: str) -> str:
    return _CONFLICT_MARKER.sub(lambda marker: "\n" if marker[0][0] == "=" else "", text)


def answer(question: str) -> str:
    for number, line in enumerate(CART.read_text().splitlines(), 1):
        if "not in the cart" in question and "if name in self.lines else 0" in line:
            return f"You get 0, not a `KeyError`: see `{CART}`, line {number}."
    return "I am only a script, and cannot answer that."


def wait_for(cue: str) -> None:
    deadline = time.monotonic() + _CUE_SECONDS
    while cue not in Path(sys.argv[1]).read_text().split():
        if time.monotonic() > deadline:
            sys.exit(f"The demo never gave the cue to {cue}.")
        time.sleep(0.05)


def call_tool(board: dict[str, Any], tool: str, **arguments: str) -> None:
    call = {"name": tool, "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    headers = {header["name"]: header["value"] for header in board["headers"]}
    request = urllib.request.Request(board["url"], json.dumps(body).encode(), headers)
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind: str, **fields: object) -> None:
    params = {"sessionId": _SESSION, "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def main() -> None:
    board: dict[str, Any] = {}
    for request in map(json.loads, sys.stdin):
        match request.get("method"):
            case "initialize":
                can = {"mcpCapabilities": {"http": True}}
                send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": can})
            case "session/new":
                board = request["params"]["mcpServers"][0]
                send(id=request["id"], result={"sessionId": _SESSION})
            case "session/prompt":
                words, usd = take_turn(request["params"]["prompt"][0]["text"], board)
                update("agent_message_chunk", content={"type": "text", "text": words})
                update("usage_update", used=0, size=1, cost={"amount": usd, "currency": "USD"})
                send(id=request["id"], result={"stopReason": "end_turn"})


if __name__ == "__main__":
    main()
