"""Settings from several places, made into one policy."""

from typing import Any

from boardbot.tickets.policy import Policy

Layer = dict[str, Any]  # only what one place sets, as JSON


def policy_of(*layers: Layer | None) -> Policy:
    """Merge layers; a later one wins. Sections and `tags` merge by key, and lists are replaced."""
    merged: Layer = {}
    for layer in layers:
        for key, value in (layer or {}).items():
            if isinstance(value, dict):
                merged[key] = merged.get(key, {}) | value
            elif value is not None:
                merged[key] = value
    return Policy.model_validate(merged)
