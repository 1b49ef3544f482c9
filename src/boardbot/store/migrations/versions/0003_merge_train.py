"""Adds the columns that find tickets by their pull request's base, and those in a merge train."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("tickets", sa.Column("base", sa.Text()))
    op.add_column("tickets", sa.Column("landing_in", sa.BigInteger()))
    op.create_index("ix_tickets_landing_in", "tickets", ["landing_in"])
