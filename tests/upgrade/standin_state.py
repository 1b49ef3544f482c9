"""The stand-in's memory as JSON. A field that it gains later takes its default on loading."""

import dataclasses
import importlib
from datetime import datetime
from itertools import count

from boardbot.standin.git import Git
from boardbot.standin.model import Account

_PACKAGE = "boardbot.standin."
_ROOTS = ("nodes", "by_id", "accounts", "repos", "installations")
_COUNTERS = ("_ids", "_small_ids")
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set}


def dump(world):
    found, places = [], {}

    def encode(value):
        match value:
            case None | bool() | int() | float() | str():
                return value
            case datetime():
                return {"time": value.isoformat()}
            case Git():
                return {"git": value.path.relative_to(world.root).as_posix()}
            case dict():
                return {"dict": [[encode(key), encode(each)] for key, each in value.items()]}
            case list() | tuple() | set():
                return {type(value).__name__: [encode(each) for each in value]}
        if id(value) not in places:
            places[id(value)] = len(found)
            found.append(value)
        return {"object": places[id(value)]}

    roots = {name: encode(getattr(world, name)) for name in _ROOTS}
    objects = [
        {
            "class": f"{type(each).__module__.removeprefix(_PACKAGE)}:{type(each).__name__}",
            "fields": {f.name: encode(getattr(each, f.name)) for f in dataclasses.fields(each)},
        }
        for each in found  # which grows meanwhile
    ]
    counters = {name: next(getattr(world, name)) for name in _COUNTERS}
    return {"roots": roots, "objects": objects, "counters": counters}


def load(world, saved):
    objects = [_blank(each["class"]) for each in saved["objects"]]

    def decode(value):
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        match kind:
            case "time":
                return datetime.fromisoformat(content)
            case "git":
                return Git(world.root / content)
            case "dict":
                return {decode(key): decode(each) for key, each in content}
            case "object":
                return objects[content]
        return _COLLECTIONS[kind](map(decode, content))

    for blank, each in zip(objects, saved["objects"], strict=True):
        vars(blank).update({name: decode(value) for name, value in each["fields"].items()})
    for name, value in saved["roots"].items():
        setattr(world, name, decode(value))
    for name, start in saved["counters"].items():
        setattr(world, name, count(start))

    # The people's tokens and the built-in accounts are this stand-in's own.
    def same(account):
        return world.accounts.get(account.login.lower(), account)

    vars(world).update({k: same(v) for k, v in vars(world).items() if isinstance(v, Account)})
    for token, caller in world.credentials.items():
        world.credentials[token] = dataclasses.replace(caller, account=same(caller.account))


def _blank(name):
    module, _, class_name = name.partition(":")
    kind = getattr(importlib.import_module(_PACKAGE + module), class_name)
    blank = object.__new__(kind)
    for field in dataclasses.fields(kind):
        if field.default_factory is not dataclasses.MISSING:
            vars(blank)[field.name] = field.default_factory()
    return blank
