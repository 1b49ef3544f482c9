"""Patterns for a repository's paths, as `protected_paths` and `verify` take them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def matches(path: str, patterns: Sequence[str]) -> bool:
    """A pattern covers what it matches and all below it; `*` also crosses folders."""
    for pattern in patterns:
        stem = pattern.casefold().removeprefix("./").strip("/").removesuffix("/**")
        for form in {stem, stem.removeprefix("**/")}:
            if form == "." or any(fnmatchcase(path.casefold(), form + end) for end in ("", "/*")):
                return True
    return False
