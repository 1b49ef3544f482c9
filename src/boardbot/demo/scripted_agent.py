"""The demo's scripted agent. It uses no model, and knows one task, one question and one rework.

It is an ordinary command agent, and uses nothing but the standard library.
"""

import os
import subprocess
import sys
from pathlib import Path

CART, TESTS, NOTES = Path("shop/cart.py"), Path("tests/test_cart.py"), Path("NOTES.md")
TOTAL = """
    def total(self) -> Decimal:
        return sum((line.price * line.quantity for line in self.lines.values()), Decimal(0))
"""
ROUNDED = """
    def total(self) -> Decimal:
        exact = sum((line.price * line.quantity for line in self.lines.values()), Decimal(0))
        return exact.quantize(Decimal("0.01"), "ROUND_HALF_UP")
"""
TEST = """
    def test_{name}(self) -> None:
        cart = Cart()
        cart.add("tea", "{price}", quantity=3)
        self.assertEqual(str(cart.total()), "{total}")
"""


def append(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(text)


def work(prompt: str) -> str:
    cart = CART.read_text() if CART.exists() else ""
    if cart and "def total" not in cart:
        append(CART, TOTAL)
        append(TESTS, TEST.format(name="the_total_counts_quantities", price="3.50", total="10.50"))
        return "Added `Cart.total()`, which sums price times quantity, and a test for it."
    feedback = prompt.lower().rpartition(" requested changes\n")[2].partition("\n#")[0]
    if TOTAL in cart and "round" in feedback:
        CART.write_text(cart.replace(TOTAL, ROUNDED))
        append(TESTS, TEST.format(name="the_total_is_in_cents", price="0.335", total="1.01"))
        return "`Cart.total()` now rounds half up to cents, with a test for that."
    append(NOTES, "- A scripted agent was here, and left the real work to a real one.\n")
    return "I am only a script and cannot do that, so I left a line in `NOTES.md`."


def answer(prompt: str) -> str:
    if "float" in prompt.lower().rpartition("# this turn")[2]:
        return (
            f"A float cannot hold most prices exactly: `0.1 * 3` is `{0.1 * 3}`. `{CART}` keeps "
            "each price as a `Decimal`, so the total is one too."
        )
    return "I am only a script, and can only say why the total is not a float."


def main() -> None:
    if os.environ.get("BOARDBOT_READ_ONLY"):
        print(answer(sys.stdin.read()))
        return
    print(work(sys.stdin.read()))
    if TESTS.exists():
        tests = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True)
        print("The tests pass." if tests.returncode == 0 else "The tests fail.")


if __name__ == "__main__":
    main()
