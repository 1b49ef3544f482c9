"""Adds the tables behind the statistics. Every ticket starts as uncounted, so they fill by use."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_COUNTS = (
    *("had_agent", "merges", "rework", "repairs_verify", "repairs_checks", "repairs_conflict"),
    "estimated",
)
_TIMES = ("seconds", "seconds_agent", "seconds_ci", "seconds_people", "seconds_queue")


def upgrade() -> None:
    op.add_column(
        "tickets", sa.Column("counted_as_of", sa.Double(), nullable=False, server_default="-1")
    )
    uncounted = sa.text("counted_as_of <> updated_at")
    op.create_index(
        "tickets_uncounted", "tickets", ["id"], sqlite_where=uncounted, postgresql_where=uncounted
    )
    op.create_table(
        "results",
        sa.Column("ticket_id", sa.Text(), primary_key=True),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("week", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("type", "agent", "model")),
        sa.Column("ending", sa.Text(), nullable=False),
        sa.Column("usd", sa.Double(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in _COUNTS),
        *(sa.Column(name, sa.Double()) for name in _TIMES),
    )
    read = ("repository_id", "at", "usd", "tokens", *_COUNTS, *_TIMES)
    for key in ("repository_id", "agent", "model", "type", "week"):
        op.create_index(f"results_by_{key}", "results", [*dict.fromkeys((key, "ending", *read))])
    op.create_index("results_by_seconds", "results", ["seconds", "repository_id", "at"])
    op.create_table(
        "blocks",
        sa.Column("ticket_id", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
    )
