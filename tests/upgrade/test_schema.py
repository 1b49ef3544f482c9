"""Stored JSON may only gain keys and values."""

import json
import re
from typing import Literal

import pytest
from pydantic import create_model

from boardbot.tickets.decide import EVENT_TYPES
from boardbot.tickets.effects import Effect
from boardbot.tickets.model.groups import groups_of
from boardbot.tickets.model.ticket import Ticket
from tests.tickets.driver import TicketDriver
from tests.upgrade.schema import SNAPSHOT, breaks, shape

VERDICT = (Literal["approved", "rejected"], "approved")


def test_stored_json_has_only_gained():
    assert list(breaks(json.loads(SNAPSHOT.read_text()), shape())) == []


def test_the_snapshot_holds_every_addition():
    hint = "run `.venv/bin/python -m tests.upgrade.schema`"
    assert json.loads(SNAPSHOT.read_text()) == shape(), hint


def test_each_event_and_effect_states_a_kind_of_its_own():
    for models in (list(EVENT_TYPES.values()), Effect.__subclasses__()):
        assert len({vars(model)["kind"] for model in models}) == len(models)


def shape_with(name, **fields):
    outer = create_model(f"{name}List", items=(list[create_model(name, **fields)], []))
    return shape({"row": outer})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"verdict": VERDICT, "note": (str, "")}, []),
        ({"verdict": (Literal["approved", "rejected", "denied"], "approved")}, []),
        ({"outcome": VERDICT}, ["row.items[].verdict is gone"]),
        (
            {"verdict": (Literal["approved", "refused"], "approved")},
            ['row.items[].verdict no longer takes "rejected"'],
        ),
        (
            {"verdict": (VERDICT[0], "rejected")},
            ['row.items[].verdict has lost its default, "approved"'],
        ),
        (
            {"verdict": VERDICT, "note": (str, ...)},
            ["row.items[].note is new, and needs a default"],
        ),
    ],
)
def test_what_counts_as_a_break(fields, expected):
    assert list(breaks(shape_with("Old", verdict=VERDICT), shape_with("New", **fields))) == expected


def test_a_stored_ticket_has_the_keys_of_the_snapshot_once_each():
    models = [Ticket, *groups_of(Ticket).values()]
    keys = [field.alias or name for model in models for name, field in model.model_fields.items()]
    assert len(keys) == len(set(keys))
    stored = {f"ticket.{key}" for key in json.loads(TicketDriver().ticket.to_stored())}
    assert stored == {path for path in shape() if re.fullmatch(r"ticket\.\w+", path)}
