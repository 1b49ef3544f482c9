"""The overview's spend panel. Each repository holds the whole service's spend to its own limit."""

from collections.abc import Iterable
from dataclasses import dataclass

from boardbot.store.repositories import Repository
from boardbot.tickets.model.agent import Spend


@dataclass(frozen=True)
class Limit:
    cap: Spend
    names: list[str]  # of the repositories that have it
    share: float  # how much of it is spent, in dollars or in tokens


def daily_limits(repositories: Iterable[Repository], spent: Spend) -> list[Limit]:
    """The distinct limits, beginning with the one that most repositories have."""
    names: dict[tuple[float, int], list[str]] = {}
    for repository in repositories:
        limits = repository.policy.limits
        names.setdefault((limits.daily_usd, limits.daily_tokens), []).append(repository.full_name)
    found = [
        Limit(Spend(usd=usd, tokens=tokens), each, max(spent.usd / usd, spent.tokens / tokens))
        for (usd, tokens), each in names.items()
    ]
    return sorted(found, key=lambda limit: (-len(limit.names), -limit.cap.usd))
