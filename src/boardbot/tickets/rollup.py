"""The one summary of a commit's checks, which comments, repairs and merges all go by."""

from fnmatch import fnmatchcase

from boardbot.tickets.model.code import Checks
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy


def is_ignored(name: str, policy: Policy) -> bool:
    # Only `*` is special: the names of matrix jobs are full of brackets.
    patterns = (p.replace("[", "[[]").replace("?", "[?]") for p in policy.checks.ignore)
    return any(fnmatchcase(_plain(name), _plain(pattern)) for pattern in patterns)


def rollup(ticket: Ticket, policy: Policy) -> Checks:
    """The checks that count for the ticket's commit, as last read. Empty if they are not read."""
    checks, work = ticket.code.checks, ticket.code.work
    if checks is None or work is None or checks.commit != work.commit:
        return Checks(commit=work.commit if work else "")
    counted = tuple(check for check in checks.results if not is_ignored(check.name, policy))
    return Checks(commit=checks.commit, results=counted)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
