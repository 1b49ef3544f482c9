"""A database of release 0.1.0 gets the columns that were added since."""

import contextlib
import json

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from boardbot.store import tables, waiting
from boardbot.store.database import Database
from boardbot.tickets.queue_order import Rank
from tests.stories.databases import fresh_database

OPEN, ANSWERED = {"outcome": None}, {"outcome": {"verdict": "answered"}}
TICKETS = {
    "1-1": {"inputs": [], "checkpoints": [OPEN], "fields": {"repository_id": 2}},
    "1-2": {"inputs": [ANSWERED], "checkpoints": [OPEN]},
    "1-3": {"inputs": [ANSWERED, OPEN], "checkpoints": []},
}
ADD_TICKET = sa.text(
    "INSERT INTO tickets"
    ' (id, repository_id, number, node_id, stage, running, blocked, "over", updated_at, data)'
    " VALUES (:id, 1, 1, '', 'parked', FALSE, FALSE, FALSE, 0, :data)"
)


def fill_as_released(tx):
    tables.metadata.drop_all(tx.connection)
    tx.execute(sa.text("DROP TABLE alembic_version"))
    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", "boardbot.store:migrations")
    command.upgrade(config, "0001")
    for ticket_id, data in TICKETS.items():
        tx.execute(ADD_TICKET, {"id": ticket_id, "data": json.dumps(data)})
        for number in range(len(data["inputs"])):
            row = {"id": f"{ticket_id}-{number}", "ticket_id": ticket_id}
            tx.execute(tables.interactions.insert(), row)


def test_only_tickets_with_an_open_input_request_are_marked(tmp_path):
    query = sa.select(tables.tickets.c.id).where(tables.tickets.c.awaits_input)
    with (
        fresh_database(tmp_path) as url,
        contextlib.closing(Database(url or f"sqlite:///{tmp_path}/boardbot.db")) as database,
    ):
        database.write_now(fill_as_released)
        database.migrate()
        assert database.write_now(lambda tx: tx.execute(query).scalars().all()) == ["1-3"]


def test_tickets_that_were_ready_keep_a_place_in_the_queue(tmp_path):
    with (
        fresh_database(tmp_path) as url,
        contextlib.closing(Database(url or f"sqlite:///{tmp_path}/boardbot.db")) as database,
    ):
        database.write_now(fill_as_released)
        ready = sa.text("UPDATE tickets SET stage = :stage, ready_at = :at WHERE id = :id")
        rows = [
            {"id": "1-1", "stage": "queued", "at": 1},
            {"id": "1-2", "stage": "running", "at": 2},
        ]
        database.write_now(lambda tx: tx.execute(ready, rows))
        database.migrate()
        first = database.write_now(lambda tx: [waiting.oldest(tx, rank, (), ()) for rank in Rank])
        assert first == [None, "1-2", "1-1"]
        assert database.write_now(lambda tx: waiting.to_work_in(tx, {1, 2})) == {"1-1"}
