"""Reading what an operator types, and showing them what others wrote."""

import re

from boardbot.errors import OperatorError


def repository_name(typed: str) -> str:
    found = re.fullmatch(r"(?:https?://[^/]+/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?", typed.strip())
    if found is None:
        raise OperatorError(f"{typed!r} is not a repository. Write it as OWNER/REPO.")
    return found[1]


def printable(line: str) -> str:
    """With nothing left that could drive a terminal."""
    return "".join(filter(str.isprintable, line.expandtabs()))
