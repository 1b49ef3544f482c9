"""Keeping known secrets out of comments, logs, transcripts and pushes."""

import re
from collections.abc import Iterable
from urllib.parse import quote

PLACEHOLDER = "[redacted]"
MIN_LENGTH = 8  # anything shorter would match ordinary words
_INSTALLATION_TOKEN = r"ghs_[A-Za-z0-9._-]{36,}"
GITHUB_TOKEN = re.compile(r"\b(gh[pousr]|github_pat)_\w{20}")


def searched_forms(secret: str) -> set[str]:
    """A secret as it is, and as in a URL. Of one with several lines, each long line counts."""
    lines = [line.strip() for line in secret.splitlines()]
    parts = [line for line in lines if len(line) >= 40] or lines
    forms = (part for part in parts if len(part) >= MIN_LENGTH)
    return {form for part in forms for form in (part, quote(part, safe="", errors="replace"))}


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: set[str] = set()
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        self._secrets.update(*map(searched_forms, secrets))
        longest_first = sorted(self._secrets, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, longest_first), _INSTALLATION_TOKEN]))

    def redact(self, text: str) -> str:
        return self._pattern.sub(PLACEHOLDER, text)

    def finds(self, text: str) -> bool:
        return self._pattern.search(text) is not None
