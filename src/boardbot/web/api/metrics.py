"""`/metrics`, for Prometheus. It names no repository, ticket or person, and so needs no token."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from boardbot.service import Service
from boardbot.store.database import Tx
from boardbot.store.tables import deliveries, inbox, jobs, tickets
from boardbot.tickets.model.values import Stage


@dataclass
class _Snapshot(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def routes(service: Service) -> list[Route]:
    async def metrics(request: Request) -> Response:
        ticket_service = service.tickets
        found = await ticket_service.database.read(
            lambda tx: list(_measure(tx, ticket_service.clock()))
        )
        spend = await ticket_service.spent_today()
        found += [
            _gauge("spend_today_usd", "Dollars spent this UTC day.", spend.usd),
            _gauge("spend_today_tokens", "Unpriced tokens spent this UTC day.", spend.tokens),
        ]
        body = generate_latest(_Snapshot(found)) + generate_latest(REGISTRY)
        return Response(body, media_type=CONTENT_TYPE_LATEST)

    return [Route("/metrics", metrics)]


def _measure(tx: Tx, now: datetime) -> Iterator[Metric]:
    """Read from the database, so that every process reports the whole service."""

    def count(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        return int(
            tx.execute(
                sa.select(sa.func.count()).select_from(table).where(*conditions)
            ).scalar_one()
        )

    rows = tx.execute(sa.select(tickets.c.stage, sa.func.count()).group_by(tickets.c.stage))
    found: dict[str, int] = dict(rows.all())
    stages = {stage.value: found.get(stage.value, 0) for stage in Stage}
    yield _gauges("tickets", "Tickets in each stage.", "stage", stages)
    yield _gauge("runs", "Runs under way.", count(tickets, tickets.c.running == sa.true()))
    yield _gauge(
        "tickets_awaiting_slot",
        "Tickets ready to run.",
        count(tickets, tickets.c.ready_at.is_not(None)),
    )
    queues = {"delivery": deliveries, "event": inbox}
    unread = {name: count(table, table.c.state == "new") for name, table in queues.items()}
    yield _gauges("unread", "Stored, and not yet applied.", "kind", unread)
    parked = {name: count(table, table.c.state == "parked") for name, table in queues.items()}
    parked["job"] = count(jobs, jobs.c.job_id.is_(None), jobs.c.due_at.is_(None))
    yield _gauges("parked", "Given up on: see `boardbot parked`.", "kind", parked)
    yield _gauge("jobs_failing", "Jobs whose last try failed.", count(jobs, jobs.c.failures > 0))
    newest = sa.select(deliveries.c.received_at).order_by(deliveries.c.seq.desc()).limit(1)
    if last := tx.execute(newest).scalar():
        yield _gauge(
            "last_delivery_age_seconds", "Since the last webhook.", (now - last).total_seconds()
        )


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"boardbot_{name}", text, value=value)


def _gauges(name: str, text: str, label: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(f"boardbot_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
