"""One row of the table."""

from typing import NamedTuple


class Figure(NamedTuple):
    measure: str
    found: str
    bar: str
    met: bool

    def __str__(self):
        return f"|{self.measure}|{self.found}|{self.bar}|{'met' if self.met else '**missed**'}|"
