"""The shape of all stored JSON, as one line for each key. Run it to bring the snapshot up to date.

Classes are not named in the snapshot, so they can be renamed and moved. Keys and values cannot.
"""

import json
import re
import sys
from pathlib import Path

from pydantic import TypeAdapter

from boardbot.agents.git.workspace import _State
from boardbot.health.changes import Reported
from boardbot.jobs.job_types import Job
from boardbot.store.hints import Hint
from boardbot.store.last_synced import ArchivedComment, LastSynced
from boardbot.store.notifications import Delivery, Receiver
from boardbot.store.outbox import EFFECT_TYPES
from boardbot.store.polls import Webhooks
from boardbot.store.repositories import Repository
from boardbot.sync.poll.board import BoardCursor
from boardbot.sync.poll.failures import _Handled
from boardbot.sync.poll.repository import Cursors
from boardbot.sync.poll.schedule import Rounds
from boardbot.sync.read.boards import BoardRecord
from boardbot.tickets.decide import EVENT_TYPES
from boardbot.tickets.intake_rules import RuleHistory
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.groups import groups_of
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.pauses import Pauses
from boardbot.web.pages.sessions import Session
from boardbot.web.setup.attempts import _Attempts

SNAPSHOT = Path(__file__).with_name("schema.json")
_GROUP = re.compile(rf"^ticket\.({'|'.join(groups_of(Ticket))})\.")  # not stored: see `Grouped`
STORED = {
    "ticket": Ticket,
    "repository": Repository,
    "job": Job,
    "workspace": _State,
    "record:shown": LastSynced,
    "record:shown-comment": ArchivedComment,
    "record:board": BoardRecord,
    "record:board-cursor": BoardCursor,
    "record:cursors": Cursors,
    "record:poll-rounds": Rounds,
    "record:webhooks": Webhooks,
    "record:failures": _Handled,
    "record:intake": RuleHistory,
    "record:hint": Hint,
    "record:spend": Spend,
    "record:pauses": Pauses,
    "record:notify-receiver": Receiver,
    "record:health-reported": Reported,
    "notification": Delivery,
    "record:page-session": Session,
    "record:set-up-attempts": _Attempts,
    **{f"event:{kind}": model for kind, model in EVENT_TYPES.items()},
    **{f"effect:{kind}": model for kind, model in EFFECT_TYPES.items()},
}


def shape(stored=STORED):
    """For each key's path, the types and values that it takes, and its default if it has one."""
    found = {}
    for name, model in stored.items():
        schema = TypeAdapter(model).json_schema(mode="serialization")
        _describe(name, schema, schema.get("$defs", {}), found, ())
    return {
        _GROUP.sub("ticket.", path): entry | {"takes": sorted(entry["takes"])}
        for path, entry in found.items()
        if not _GROUP.fullmatch(f"{path}.")
    }


def _describe(path, schema, definitions, found, within):
    takes = found.setdefault(path, {"takes": set()})["takes"]
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in within:  # a model may hold another of its own kind
            _describe(path, definitions[name], definitions, found, (*within, name))
    elif "anyOf" in schema or "oneOf" in schema:
        for option in schema.get("anyOf") or schema["oneOf"]:
            _describe(path, option, definitions, found, within)
    elif "enum" in schema or "const" in schema:
        takes |= {json.dumps(value) for value in schema.get("enum") or [schema["const"]]}
    else:
        takes.add(schema.get("type", "anything"))
    for part in filter(None, (schema.get("items"), schema.get("additionalProperties"))):
        if isinstance(part, dict):
            _describe(f"{path}[]", part, definitions, found, within)
    for key, part in schema.get("properties", {}).items():
        _describe(f"{path}.{key}", part, definitions, found, within)
        if key not in schema.get("required", ()):
            default = part.get("default")  # a model's keys have their own lines
            found[f"{path}.{key}"]["default"] = {} if isinstance(default, dict) else default


def breaks(old, new):
    """Each reason why data of the old shape would not open whole under the new one."""
    for path, was in old.items():
        if (now := new.get(path)) is None:
            yield f"{path} is gone"
        elif lost := set(was["takes"]) - set(now["takes"]):
            yield f"{path} no longer takes {', '.join(sorted(lost))}"
        elif "default" in was and now.get("default", ...) != was["default"]:
            yield f"{path} has lost its default, {json.dumps(was['default'])}"
    for path, now in new.items():
        is_new_key = path not in old and path.rpartition(".")[0] in old and not path.endswith("[]")
        if is_new_key and "default" not in now:
            yield f"{path} is new, and needs a default"


if __name__ == "__main__":
    if SNAPSHOT.exists() and (found := list(breaks(json.loads(SNAPSHOT.read_text()), shape()))):
        sys.exit("\n".join(found))
    lines = (f"{json.dumps(path)}: {json.dumps(each)}" for path, each in sorted(shape().items()))
    SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
