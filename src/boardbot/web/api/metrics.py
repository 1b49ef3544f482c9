"""`/metrics`, for Prometheus. It names no repository, ticket or person, and so needs no token."""

import asyncio
import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from boardbot.health.check import DATABASE_SECONDS
from boardbot.health.model import Health, Kind
from boardbot.service import Service
from boardbot.store import spend
from boardbot.store.database import DatabaseError, Tx
from boardbot.store.metrics import measure
from boardbot.tickets.model.values import Stage


@dataclass
class _Snapshot(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def routes(service: Service) -> list[Route]:
    async def metrics(request: Request) -> Response:
        health = await service.monitor.health()
        found = list(_of_health(health))
        # A scrape that failed with the database would hide the gauges that say so.
        with contextlib.suppress(DatabaseError, TimeoutError):
            async with asyncio.timeout(DATABASE_SECONDS):
                found += await service.tickets.database.read(
                    lambda tx: list(_measure(tx, health.at))
                )
        body = generate_latest(_Snapshot(found)) + generate_latest(REGISTRY)
        return Response(body, media_type=CONTENT_TYPE_LATEST)

    return [Route("/metrics", metrics)]


def _of_health(health: Health) -> Iterator[Metric]:
    found = health.by_kind()
    yield _gauge("healthy", "1 if the service is known to be healthy.", health.state == "healthy")
    counts = {kind.value: len(found.get(kind, ())) for kind in Kind}
    yield _gauges("health_findings", "What is wrong, paused or not known.", "kind", counts)
    left = {
        kind.value: (max(ends) - health.at).total_seconds()
        for kind, findings in found.items()
        if (ends := [finding.until for finding in findings if finding.until])
    }
    yield _gauges("paused_seconds", "Until each kind of pause ends.", "kind", left)
    pauses = health.pauses
    yield _gauge("paused", "1 if runs are paused everywhere.", pauses.everywhere is not None)
    yield _gauge("paused_repositories", "With a pause of their own.", len(pauses.repository_ids))
    for name, waiting, what in (
        ("unanswered", health.unanswered, "Acts that are due an answer"),
        ("backlog", health.backlog, "Bulk work and outsiders' acts that wait"),
    ):
        yield _gauge(name, f"{what}.", waiting.count)
        yield _gauge(f"{name}_age_seconds", f"{what}: the oldest.", health.age_of(waiting))


def _measure(tx: Tx, now: datetime) -> Iterator[Metric]:
    """Read from the database, so that every process reports the whole service."""
    found, today = measure(tx), spend.on_day(tx, now)
    stages = {stage.value: found.stages.get(stage.value, 0) for stage in Stage}
    yield _gauges("tickets", "Tickets in each stage.", "stage", stages)
    yield _gauge("runs", "Runs under way.", found.running)
    yield _gauge("tickets_awaiting_slot", "Tickets ready to run.", found.awaiting_slot)
    yield _gauges("unread", "Stored, and not yet applied.", "kind", found.unread)
    yield _gauges("parked", "Given up on: see `boardbot parked`.", "kind", found.dead_letters)
    yield _gauge("jobs_failing", "Jobs whose last try failed.", found.failing_jobs)
    if found.last_delivery_at:
        age = (now - found.last_delivery_at).total_seconds()
        yield _gauge("last_delivery_age_seconds", "Since the last webhook.", age)
    yield _gauge("spend_today_usd", "Dollars spent this UTC day.", today.usd)
    yield _gauge("spend_today_tokens", "Unpriced tokens spent this UTC day.", today.tokens)


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"boardbot_{name}", text, value=value)


def _gauges(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"boardbot_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
