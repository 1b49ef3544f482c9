"""The JSON Schema that editors check `boardbot.yml` against."""

import re
from typing import Any

from boardbot.tickets.policy import Policy

Schema = dict[str, Any]
_NOTES = ("description", "default")
_LOGIN = r"@?[\w.-]+(\[bot\]|/[\w.-]+)?"


def json_schema() -> Schema:
    """The policy's own schema, widened to the other ways of writing a value that are read."""
    strict = Policy.model_json_schema()
    schema = _widened(strict, strict["$defs"])
    fields = schema["properties"]
    logins = {"type": "string", "pattern": rf"^{_LOGIN}([,\s]+{_LOGIN})*$"}
    fields["approvers"]["anyOf"] = [logins, {"type": ["array", "null"], "items": logins}]
    command, commands = fields["verify"]["anyOf"]
    commands["items"] = {"anyOf": [command, {"type": ["string", "number", "boolean"]}]}
    fields["verify"]["anyOf"] = [commands["items"], commands]
    board = rf"^({_any_spelling(['auto', 'none', 'off'])}|[\w.-]+/[1-9]\d*|https?://.+)$"
    fields["project"] = _notes(fields["project"]) | {
        "anyOf": [{"type": ["string", "null"], "pattern": board}, {"const": False}]
    }
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "title": "boardbot.yml"} | schema


def _widened(schema: Schema, definitions: Schema) -> Schema:
    """A schema that also takes the lenient spellings, and an empty value (YAML's null)."""
    notes = _notes(schema)
    if "anyOf" in schema:  # an optional value
        return notes | _widened(schema["anyOf"][0], definitions)
    if "$ref" in schema:
        return _widened(definitions[schema["$ref"].rpartition("/")[2]], definitions) | notes
    if "enum" in schema:
        words = schema["enum"]
        off = [False] if "off" in words else []
        spellings = {"type": "string", "pattern": f"^({_any_spelling(words)})$"}
        return notes | {"anyOf": [{"enum": [*words, *off, None]}, spellings]}
    if schema["type"] == "array":
        item = _widened(schema["items"], definitions)
        return notes | {"anyOf": [item, {"type": "array", "items": item}]}
    # YAML takes `base: 2.0` for a number and `thinking: off` for false.
    others = ["number", "boolean"] if schema["type"] == "string" else []
    widened = {key: value for key, value in schema.items() if key not in ("title", "$defs")}
    widened["type"] = [schema["type"], *others, "null"]
    if str(widened.get("pattern")).startswith("(?i)"):  # JSON Schema has no such flag
        del widened["pattern"]
    if "properties" in schema:
        fields = schema["properties"].items()
        widened["properties"] = {name: _widened(field, definitions) for name, field in fields}
    elif "additionalProperties" in schema:
        widened["additionalProperties"] = _widened(schema["additionalProperties"], definitions)
    return widened


def _notes(schema: Schema) -> Schema:
    return {key: schema[key] for key in _NOTES if key in schema and schema[key] != {}}


def _any_spelling(words: list[str]) -> str:
    """A pattern for these words in any case, as JSON Schema has no flag for that."""

    def either(found: re.Match[str]) -> str:
        return f"[{found[0].upper()}{found[0].lower()}]" if found[0].isalpha() else "[ _-]?"

    return "|".join(re.sub(r"[A-Za-z _]", either, word) for word in words)
