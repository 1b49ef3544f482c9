"""The tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime

import sqlalchemy as sa

from boardbot.clock import system_clock


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC, as seconds: the same on every database."""

    impl = sa.Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> float | None:
        return None if value is None else value.timestamp()

    def process_result_value(self, value: float | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


metadata = sa.MetaData()
Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")

# `state` is "new", "done" or "parked" (given up on), here and in the inbox.
deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("guid", sa.Text, nullable=False, unique=True),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("received_at", Moment, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("body", sa.LargeBinary, nullable=False),
    sa.Index("deliveries_by_state", "state", "seq"),
    sqlite_autoincrement=True,
)

inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("ticket_id", sa.Text, nullable=False),
    sa.Column("key", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("polled", sa.Boolean, nullable=False),
    sa.Column("paired", sa.Boolean, nullable=False),
    sa.Column("delivery", sa.Text),
    sa.Column("at", Moment, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("data", sa.Text, nullable=False),
    # An outsider's comment, which changes nothing and so holds nothing up.
    sa.Column("aside", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("inbox_by_key", "ticket_id", "key", unique=True),
    sa.Index("inbox_by_state", "state", "ticket_id", "seq"),
    sqlite_autoincrement=True,
)

# `data` is the ticket. The other columns follow from it, for look-ups.
tickets = sa.Table(
    "tickets",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("repository_id", sa.BigInteger, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("node_id", sa.Text, nullable=False, index=True),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("ready_at", Moment, index=True),
    sa.Column("queue_rank", sa.Integer),  # set whenever `ready_at` is
    sa.Column("running", sa.Boolean, nullable=False, index=True),
    sa.Column("asked_at", Moment, index=True),  # of a question that waits for a slot
    sa.Column("answering", sa.Boolean, nullable=False, server_default=sa.false(), index=True),
    sa.Column("waits_to_work_in", sa.BigInteger, index=True),  # if that is not its own repository
    sa.Column("blocked", sa.Boolean, nullable=False, index=True),
    sa.Column("over", sa.Boolean, nullable=False),  # ended or gone: it needs no checkout
    sa.Column("awaits_input", sa.Boolean, nullable=False, server_default=sa.false(), index=True),
    sa.Column("pull_id", sa.Text, index=True),
    sa.Column("head", sa.Text, index=True),
    sa.Column("watched_in", sa.BigInteger, index=True),
    sa.Column("base", sa.Text),
    sa.Column("landing_in", sa.BigInteger, index=True),
    sa.Column("checks_due_until", Moment, index=True),
    sa.Column("updated_at", Moment, nullable=False, index=True),
    # What `updated_at` was when its rows in `results` and `blocks` were worked out.
    sa.Column("counted_as_of", Moment, nullable=False, server_default="-1"),
    sa.Column("data", sa.Text, nullable=False),
    sa.Index("tickets_by_repository", "repository_id", "stage"),
    sa.Index("tickets_in_queue", "queue_rank", "ready_at", "number", "repository_id"),
)
UNCOUNTED = tickets.c.counted_as_of != tickets.c.updated_at
sa.Index("tickets_uncounted", tickets.c.id, sqlite_where=UNCOUNTED, postgresql_where=UNCOUNTED)

# For the statistics: the `Result` of each ticket that has one.
results = sa.Table(
    "results",
    metadata,
    sa.Column("ticket_id", sa.Text, primary_key=True),
    sa.Column("repository_id", sa.BigInteger, nullable=False),
    sa.Column("at", Moment, nullable=False),
    sa.Column("week", sa.Integer, nullable=False),  # the ordinal of its Monday
    sa.Column("type", sa.Text, nullable=False),
    sa.Column("agent", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("ending", sa.Text, nullable=False),
    sa.Column("usd", sa.Double, nullable=False),
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("had_agent", sa.Integer, nullable=False),  # 0 or 1, like `estimated`, to be summed
    sa.Column("merges", sa.Integer, nullable=False),
    sa.Column("rework", sa.Integer, nullable=False),
    sa.Column("repairs_verify", sa.Integer, nullable=False),
    sa.Column("repairs_checks", sa.Integer, nullable=False),
    sa.Column("repairs_conflict", sa.Integer, nullable=False),
    sa.Column("estimated", sa.Integer, nullable=False),
    sa.Column("seconds", sa.Double),
    sa.Column("seconds_agent", sa.Double),
    sa.Column("seconds_ci", sa.Double),
    sa.Column("seconds_people", sa.Double),
    sa.Column("seconds_queue", sa.Double),
)
# Each grouping has all that it reads in its own order: to sort would take three times as long.
_LABELS = ("agent", "model", "type", "week")
for _key in ("repository_id", *_LABELS):
    _rest = (c for c in results.c if c.name not in (_key, "ending", "ticket_id", *_LABELS))
    sa.Index(f"results_by_{_key}", results.c[_key], results.c.ending, *_rest)
sa.Index("results_by_seconds", results.c.seconds, results.c.repository_id, results.c.at)

# For the statistics: each checkpoint that blocked a ticket.
blocks = sa.Table(
    "blocks",
    metadata,
    sa.Column("ticket_id", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("repository_id", sa.BigInteger, nullable=False),
    sa.Column("at", Moment, nullable=False),
    sa.Column("cause", sa.Text, nullable=False),
)

# A ticket's older entries of each kind, numbered from 1. The newer ones are in its own row.
history = sa.Table(
    "history",
    metadata,
    sa.Column("ticket_id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("data", sa.Text, nullable=False),
)

outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("ticket_id", sa.Text, nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("data", sa.Text, nullable=False),
    sa.Column("queued_at", Moment),
    sqlite_autoincrement=True,
)

interactions = sa.Table(
    "interactions",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("ticket_id", sa.Text, nullable=False, index=True),
    sqlite_autoincrement=True,
)

repositories = sa.Table(
    "repositories",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("name", sa.Text, nullable=False, index=True),  # in lower case
    sa.Column("data", sa.Text, nullable=False),
)

# Small named values: cursors, boards, rate limits, the day's spend, what GitHub shows.
records = sa.Table(
    "records",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("data", sa.Text, nullable=False),
    sa.Column("saved_at", Moment, nullable=False, default=system_clock),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("job_id", sa.Text),  # set while it is queued or running
    sa.Column("holder", sa.Text),  # the lease of the process that runs it, on PostgreSQL
    sa.Column("wants", sa.Integer, nullable=False),  # goes up at each request while it is active
    sa.Column("due_at", Moment, index=True),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("lane", sa.Integer, nullable=False, server_default="2"),
    sa.Column("planned_at", Moment, index=True),  # when `due_at` was set
)
ACTIVE_JOB = jobs.c.job_id.is_not(None)
sa.Index("jobs_active", jobs.c.job_id, sqlite_where=ACTIVE_JOB, postgresql_where=ACTIVE_JOB)

# One row for each process. This table and the next are used on PostgreSQL only.
leases = sa.Table(
    "leases",
    metadata,
    sa.Column("executor", sa.Text, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("until", sa.Double, nullable=False),
)

# Tickets' commits, as git packs, on their way between machines.
packs = sa.Table(
    "parcels",
    metadata,
    sa.Column("ref", sa.Text, primary_key=True),
    sa.Column("ticket_id", sa.Text, nullable=False),
    sa.Column("tip", sa.Text, nullable=False),
    sa.Column("unpushed", sa.Boolean, nullable=False),
    sa.Column("pack", sa.LargeBinary, nullable=False),
)

transcripts = sa.Table(
    "transcripts",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("ticket_id", sa.Text, nullable=False),
    sa.Column("run", sa.Integer, nullable=False),
    sa.Column("at", Moment, nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Index("transcripts_by_ticket", "ticket_id", "seq"),
    sqlite_autoincrement=True,
)
