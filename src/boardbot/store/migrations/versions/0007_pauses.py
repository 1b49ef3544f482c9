"""Adds the repository that a waiting ticket would work in, if that is not its own."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("tickets", sa.Column("waits_to_work_in", sa.BigInteger()))
    op.create_index("ix_tickets_waits_to_work_in", "tickets", ["waits_to_work_in"])
    connection = op.get_bind()
    waiting = sa.text(
        "SELECT id, repository_id, data FROM tickets"
        " WHERE ready_at IS NOT NULL OR asked_at IS NOT NULL"
    )
    update = sa.text("UPDATE tickets SET waits_to_work_in = :work WHERE id = :id")
    for ticket_id, own, data in connection.execute(waiting).all():
        work = json.loads(data).get("fields", {}).get("repository_id")
        if work not in (None, own):
            connection.execute(update, {"work": work, "id": ticket_id})
