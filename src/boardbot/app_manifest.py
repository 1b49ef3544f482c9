"""The permissions and events that the GitHub App asks for."""

from importlib.resources import files
from typing import Any

import yaml


def app_manifest() -> dict[str, Any]:
    return dict(yaml.safe_load(files("boardbot").joinpath("app-manifest.yml").read_bytes()))
