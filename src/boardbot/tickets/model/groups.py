"""Grouping a model's fields for readers, without changing how the model is stored."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import to_json

# A field that was renamed has its stored key as its alias.
_STORED_BY_ALIAS = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class Group(BaseModel):
    """Fields of a `Grouped` model that belong together."""

    model_config = _STORED_BY_ALIAS


class Grouped(BaseModel):
    """A model that is stored flat: the keys of its groups stand beside its own.

    So a field can move from group to group, but no two may have the same name.
    """

    model_config = _STORED_BY_ALIAS

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, flat: Any) -> Any:
        if not isinstance(flat, dict):
            return flat
        gathered: dict[str, Any] = {}
        for key, value in flat.items():
            group = _group_of_key(cls).get(key)
            (gathered.setdefault(group, {}) if group else gathered)[key] = value
        return gathered

    def to_stored(self) -> str:
        flat = self.model_dump()
        for group in groups_of(type(self)):
            flat |= flat.pop(group)
        return to_json(flat).decode()


@cache
def groups_of(model: type[Grouped]) -> dict[str, type[Group]]:
    return {
        name: field.annotation
        for name, field in model.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, Group)
    }


@cache
def _group_of_key(model: type[Grouped]) -> dict[str, str]:
    return {
        key: group_name
        for group_name, group in groups_of(model).items()
        for name, field in group.model_fields.items()
        for key in (name, field.alias or name)
    }
