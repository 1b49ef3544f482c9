"""Reading what an operator types, and showing them what others wrote."""

import re

from boardbot.errors import OperatorError
from boardbot.store import repositories
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository


def repository_name(typed: str) -> str:
    found = re.fullmatch(r"(?:https?://[^/]+/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?", typed.strip())
    if found is None:
        raise OperatorError(f"{typed!r} is not a repository. Write it as OWNER/REPO.")
    return found[1]


def known_repositories(tx: Tx, name: str | None) -> list[Repository]:
    """Every stored repository, or those with this name. Uninstalled ones can share a name."""
    found = [r for r in repositories.every(tx) if not name or r.full_name.lower() == name.lower()]
    if name and not found:
        raise OperatorError(f"No repository {name} is known. Is the App installed on it?")
    return found


def printable(line: str) -> str:
    """Make a line safe to print, so that its control characters cannot act on the terminal."""
    return "".join(filter(str.isprintable, line.expandtabs()))
