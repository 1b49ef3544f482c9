"""The packaged manifest as JSON, for the set-up pages."""

from typing import Any

from boardbot.github.manifest import Manifest


def app_manifest() -> dict[str, Any]:
    return Manifest.packaged().as_json()
