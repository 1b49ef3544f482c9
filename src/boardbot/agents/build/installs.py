"""Tells a `setup` that only installs dependencies from one that may build the project's source."""

import re
from collections.abc import Sequence

_FLAG = r"--?[\w-]+(=[\w,.-]+)?"
_PACKAGE = r"""['"]?\w[\w.,<>=!~\[\]-]*['"]?"""
_INSTALL = re.compile(
    r"(\S*python[\d.]* -m|uv) venv( \S+)*|(\.|source) \S+/activate"
    # `pip install .` copies the source, where `-e .` refers to it.
    rf"|(\S*python[\d.]* -m |uv |\S*/)?pip3? install( (-[erc] \S+|{_FLAG}|{_PACKAGE}))+"
    rf"|uv sync(?!.*--no-editable)( ({_FLAG}|{_PACKAGE}))*"
    rf"|(npm (ci|install)|pnpm install|yarn( install)?|cargo fetch|go mod download)"
    rf"( (--cache-folder \S+|{_FLAG}))*"
)
_DEPENDENCIES = re.compile(
    r"(.*/)?(node_modules|\.?venv|[^/]+\.egg-info|__pycache__|\.pnpm-store|\.yarn(/.*)?"
    r"|\.pnp\.[\w.]+|package-lock\.json|pnpm-lock\.yaml|[^/]+\.lock)"
)


def only_installs(commands: Sequence[str], made: Sequence[str]) -> bool:
    """Whether what these commands made would be the same at any commit with the same lock files."""
    parts = (part.split() for command in commands for part in re.split(r"&&|;|\n", command))
    return all(_INSTALL.fullmatch(" ".join(words)) for words in parts if words) and all(
        map(_DEPENDENCIES.fullmatch, made)
    )
