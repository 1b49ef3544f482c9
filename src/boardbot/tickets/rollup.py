"""The one summary of a commit's checks, which comments, repairs and merges all go by."""

from fnmatch import fnmatchcase

from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy

UNREADABLE = "Checks cannot be read"  # begins the name of a check that stands for hidden ones


def is_ignored(name: str, policy: Policy) -> bool:
    listed = [_plain(pattern) for pattern in policy.checks.ignore]
    if name.startswith(UNREADABLE):  # a pattern for other checks must not hide this by chance
        listed = [pattern for pattern in listed if pattern.startswith(_plain(UNREADABLE))]
    # Only `*` is special: the names of matrix jobs are full of brackets.
    patterns = (p.replace("[", "[[]").replace("?", "[?]") for p in listed)
    return any(fnmatchcase(_plain(name), pattern) for pattern in patterns)


def rollup(ticket: Ticket, policy: Policy) -> Checks:
    """The checks that count for the ticket's commit, as last read. Empty if they are not read."""
    checks, work = ticket.code.checks, ticket.code.work
    if checks is None or work is None or checks.commit != work.commit:
        return Checks(commit=work.commit if work else "")
    counted = tuple(check for check in checks.results if not is_ignored(check.name, policy))
    return Checks(commit=checks.commit, results=counted)


def unfinished(ticket: Ticket, policy: Policy) -> list[str]:
    """The checks that a merge waits for: those running, and those expected of an update."""
    checks, awaited = rollup(ticket, policy), ticket.awaited_checks
    started = {check.name for check in checks.results}
    expected = [name for name in awaited.names if name not in started] if awaited else []
    return checks.names("pending") + [name for name in expected if not is_ignored(name, policy)]


def in_the_way(ticket: Ticket, policy: Policy) -> list[Check]:
    """The checks that have ended without letting a merge go."""
    return [c for c in rollup(ticket, policy).results if c.state not in ("pending", "passed")]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
