"""The filter that a board's `items(query:)` takes. A term that it lacks is an error."""

import operator
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

from boardbot.standin.errors import Refusal
from boardbot.standin.model import Pull
from boardbot.standin.model_projects import Item

Test = Callable[[Item], bool]

_TERM = re.compile(r'(?:"[^"]*"|\S)+')
_VALUE = re.compile(r'"([^"]*)"|([^,]+)')
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def matching(items: list[Item], query: str, now: datetime) -> list[Item]:
    for term in _TERM.findall(query):
        test, wanted = _test(term.removeprefix("-"), now), not term.startswith("-")
        items = [item for item in items if test(item) == wanted]
    return items


def _test(term: str, now: datetime) -> Test:
    key, _, text = term.partition(":")
    values = {(quoted or bare).lower() for quoted, bare in _VALUE.findall(text)}
    match key.lower():
        case "updated":
            return _updated(text, now)
        case "status":
            return lambda item: (item.status or "").lower() in values
        case "no" | "has" if values == {"status"}:
            return lambda item: (item.status is None) == (key == "no")
        case "repo":
            return lambda item: item.content.repo.full_name.lower() in values
        case "is":
            return lambda item: (
                not values.isdisjoint(
                    {item.content.state, "pr" if isinstance(item.content, Pull) else "issue"}
                )
            )
    raise Refusal(422, f"The stand-in cannot filter by `{term}`")


def _updated(text: str, now: datetime) -> Test:
    """Match `updated:` by whole days: nothing shows that GitHub takes a time of day here."""
    bound = text.lstrip("<>=")
    compare = _COMPARISONS.get(text.removesuffix(bound), operator.eq)
    try:
        if relative := re.fullmatch(r"@today(?:-(\d+)([dw]?))?", bound):
            days = int(relative[1] or 0) * (7 if relative[2] == "w" else 1)
            day = now.date() - timedelta(days=days)
        else:
            day = date.fromisoformat(bound)
    except ValueError as error:
        raise Refusal(422, f"`{bound}` is not a date") from error
    return lambda item: bool(compare(item.updated_at.date(), day))
