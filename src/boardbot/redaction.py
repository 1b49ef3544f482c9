"""Keeping known secrets out of comments, logs, transcripts and pushes."""

import re
from collections.abc import Iterable

PLACEHOLDER = "[redacted]"
MIN_LENGTH = 8  # anything shorter would match ordinary words
_INSTALLATION_TOKEN = r"ghs_[A-Za-z0-9._-]{36,}"


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: set[str] = set()
        self._pattern = re.compile(_INSTALLATION_TOKEN)
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        """Register a secret. Each long line of one with several, such as a key, counts too."""
        lines = [line.strip() for line in secret.splitlines()]
        parts = [line for line in lines if len(line) >= 40] if len(lines) > 1 else lines
        self._secrets |= {part for part in parts if len(part) >= MIN_LENGTH}
        longest_first = sorted(self._secrets, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, longest_first), _INSTALLATION_TOKEN]))

    def redact(self, text: str) -> str:
        return self._pattern.sub(PLACEHOLDER, text)

    def finds(self, text: str) -> bool:
        return self._pattern.search(text) is not None
