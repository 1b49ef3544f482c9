"""Checks JSON against an OpenAPI schema, in the way that the contract needs.

A JSON Schema validator would not do: it accepts keys that a schema does not list, and GitHub's
schemas seldom forbid them.
"""

from datetime import datetime

_TYPES = {
    dict: {"object"},
    list: {"array"},
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    type(None): {"null"},
}


class Shapes:
    """With `complete`, required keys must be there; otherwise any key may be left out."""

    def __init__(self, document, *, complete):
        self._document = document
        self._complete = complete

    def resolve(self, schema):
        while "$ref" in schema:
            target = self._document
            for part in schema["$ref"].split("/")[1:]:
                target = target[part]
            schema = target | {key: value for key, value in schema.items() if key != "$ref"}
        return schema

    def problems(self, value, schema, where):
        # Beside a `oneOf`, the webhook description allows null in `type` and in no choice.
        if value is None and "null" in self.resolve(schema).get("type", ()):
            return []
        attempts = []
        for form in self._forms(schema):
            attempts.append(list(self._check(value, form, where)))
            if not attempts[-1]:
                return []
        return min(attempts, key=len)

    def _forms(self, schema):
        """The plain schemas that `schema` offers, with `allOf`, `oneOf` and `anyOf` worked out."""
        schema = dict(self.resolve(schema))
        parts = [[part] for part in schema.pop("allOf", [])]
        parts += [schema.pop(key) for key in ("oneOf", "anyOf") if key in schema]
        forms = [schema]
        for choices in parts:
            options = [form for choice in choices for form in self._forms(choice)]
            forms = [_both(form, option) for form in forms for option in options]
        return forms

    def _check(self, value, schema, where):
        if value is None and schema.get("nullable"):
            return
        allowed = schema.get("type", "object" if "properties" in schema else None)
        if allowed and _TYPES[type(value)].isdisjoint(
            [allowed] if isinstance(allowed, str) else allowed
        ):
            yield f"{where}: {value!r:.40} is not of type {allowed}"
        elif "enum" in schema and value not in schema["enum"]:
            yield f"{where}: {value!r} is not one of {schema['enum']}"
        elif isinstance(value, dict):
            yield from self._check_object(value, schema, where)
        elif isinstance(value, list):
            for each in value:
                yield from self.problems(each, schema.get("items", {}), f"{where}[]")
        elif isinstance(value, str) and schema.get("format") == "date-time":
            try:
                datetime.fromisoformat(value)
            except ValueError:
                yield f"{where}: {value!r} is not a date-time"

    def _check_object(self, value, schema, where):
        known, others = schema.get("properties"), schema.get("additionalProperties")
        if self._complete:
            for key in set(schema.get("required", ())) - value.keys():
                yield f"{where}.{key}: missing"
        for key, each in value.items():
            if known and key in known:
                yield from self.problems(each, known[key], f"{where}.{key}")
            elif isinstance(others, dict):
                yield from self.problems(each, others, f"{where}.{key}")
            elif others is False or (known and not others):
                yield f"{where}.{key}: unknown key"


def _both(one, other):
    merged = one | other
    if "properties" in one and "properties" in other:
        ours, theirs = one["properties"], other["properties"]
        shared = {key: {"allOf": [ours[key], theirs[key]]} for key in ours.keys() & theirs.keys()}
        merged["properties"] = ours | theirs | shared
    merged["required"] = [*one.get("required", ()), *other.get("required", ())]
    return merged
