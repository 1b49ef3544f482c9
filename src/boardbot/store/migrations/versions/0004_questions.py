"""Adds the columns that find the tickets with a question that waits, or is being answered."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("tickets", sa.Column("asked_at", sa.Double()))
    op.add_column(
        "tickets", sa.Column("answering", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_index("ix_tickets_asked_at", "tickets", ["asked_at"])
    op.create_index("ix_tickets_answering", "tickets", ["answering"])
