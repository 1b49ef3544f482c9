"""Adds the `history` table, and a column that says whether a ticket has an open input request.

Each ticket's older entries move to `history` when it next changes.
"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "history",
        sa.Column("ticket_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("data", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("ticket_id", "kind", "number"),
    )
    op.add_column(
        "tickets",
        sa.Column("awaits_input", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_index("ix_tickets_awaits_input", "tickets", ["awaits_input"])
    _fill_awaits_input(op.get_bind())


def _fill_awaits_input(connection: sa.Connection) -> None:
    read = sa.text("SELECT data FROM tickets WHERE id = :id")
    mark = sa.text("UPDATE tickets SET awaits_input = TRUE WHERE id = :id")
    asked = connection.execute(sa.text("SELECT DISTINCT ticket_id FROM interactions"))
    for ticket_id in asked.scalars().all():
        inputs = json.loads(connection.execute(read, {"id": ticket_id}).scalar_one())["inputs"]
        if any(request["outcome"] is None for request in inputs):
            connection.execute(mark, {"id": ticket_id})
