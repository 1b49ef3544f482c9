"""Indexes the jobs that are queued or running."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    active = sa.column("job_id").is_not(None)
    op.create_index("jobs_active", "jobs", ["job_id"], sqlite_where=active, postgresql_where=active)
