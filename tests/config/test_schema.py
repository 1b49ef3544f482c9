import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from boardbot.config import ConfigError, json_schema, read_layer

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "configure/configuration.md").read_text(encoding="utf-8")
VALIDATOR = Draft202012Validator(json_schema())


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(json_schema())
    published = json.loads((DOCS / "boardbot.schema.json").read_text(encoding="utf-8"))
    assert published == json_schema(), "docs/configure/configuration.md says how to write it again"


def test_the_manual_lists_every_key():
    for name, field in json_schema()["properties"].items():
        for key in [f"{name}.{inner}" for inner in field.get("properties", ())] or [name]:
            assert f"| `{key}` |" in MANUAL


@pytest.mark.parametrize(
    "text",
    [
        *re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL),
        "",
        "verify: make test\nsetup: [make, true]\ntools: {ask: execute}",
        "verify: [a, true, {run: b, paths: [web]}]\nservices: [{run: a, ready: b}, {run: c}]",
        "tags: {review: off, ship: done, next: todo}",
        "approvers: '@Admin, acme/leads'\nproject: Acme/5",
        "default_mode: Plan required\ndefault_column: in-progress",
        "limits:\nbase: 2.0\nthinking: off\nproject: off\nmerge: {method: }",
    ],
)
def test_the_schema_accepts_what_people_write(text):
    read_layer(text.encode())
    VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    ["layuot: five", "layout: six", "limits: {runs: 0}", "tags: {a: Icebox}", "merge: {a: 1}"],
)
def test_the_schema_refuses_what_the_reader_refuses(text):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
    with pytest.raises(ConfigError):
        read_layer(text.encode())
