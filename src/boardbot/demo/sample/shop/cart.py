"""A shopping cart."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Line:
    name: str
    price: Decimal
    quantity: int


class Cart:
    def __init__(self) -> None:
        self.lines: dict[str, Line] = {}

    def add(self, name: str, price: str, quantity: int = 1) -> None:
        if quantity < 1:
            raise ValueError("quantity must be at least 1")
        line = self.lines.setdefault(name, Line(name, Decimal(price), 0))
        line.quantity += quantity

    def remove(self, name: str) -> None:
        del self.lines[name]

    def count(self) -> int:
        return sum(line.quantity for line in self.lines.values())
