"""Things that a laptop may lack, and CI may not."""

import os
from pathlib import Path

import pytest

NPM = Path(__file__).parent / "npm"


def require(found, what):
    if not found:
        if os.environ.get("CI"):
            pytest.fail(f"CI lacks {what}")
        pytest.skip(f"needs {what}")
    return found


def npm_modules(group):
    """The packages that `tests/npm/GROUP/package.json` pins, once installed."""
    modules = NPM / group / "node_modules"
    require(modules.is_dir(), f"npm packages: run `npm install --prefix tests/npm/{group}`")
    return modules
