"""Reading the diff of a ticket's work, once for everyone who looks at it."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from boardbot.agents.git.diffs import FileDiff, Limits
from boardbot.service import Service
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Work
from boardbot.tickets.policy import Policy

log = structlog.get_logger()

_MOST_REMEMBERED = 8
_READ_SECONDS = 300
_RETRY_AFTER = timedelta(seconds=60)


@dataclass(frozen=True)
class _Reading:
    began_at: datetime
    task: asyncio.Task[list[FileDiff] | None]


class Diffs:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._readings: dict[tuple[str, str, str, int | None], _Reading] = {}

    def of(
        self, ticket: Ticket, policy: Policy, work: Work, only: int | None = None
    ) -> asyncio.Task[list[FileDiff] | None]:
        """A task that outlasts any request. Its result is None if the diff could not be read."""
        key, now = (ticket.id, work.commit, work.base_tree, only), self._service.tickets.clock()
        known = self._readings.pop(key, None)
        has_failed = known and known.task.done() and known.task.result() is None
        if known is None or (has_failed and now - known.began_at > _RETRY_AFTER):
            known = _Reading(now, asyncio.create_task(self._read(ticket, policy, work, only)))
        self._readings[key] = known
        finished = [each for each, reading in self._readings.items() if reading.task.done()]
        for oldest in finished[:-_MOST_REMEMBERED]:
            del self._readings[oldest]
        return known.task

    async def _read(
        self, ticket: Ticket, policy: Policy, work: Work, only: int | None
    ) -> list[FileDiff] | None:
        limits, pull = Limits(self._service.redactor.redact, only), ticket.code.pull_ticket
        try:
            async with asyncio.timeout(_READ_SECONDS):
                if pull and pull.read_only:
                    return await self._compare(ticket, ticket.code.base or pull.base, work, limits)
                return await self._service.context.workspaces.diff(ticket, policy, work, limits)
        except Exception as error:  # the rest of the page must still be shown
            log.warning("diff_not_read", ticket=ticket.id, commit=work.commit, error=repr(error))
            return None

    async def _compare(
        self, ticket: Ticket, base: str, work: Work, limits: Limits
    ) -> list[FileDiff]:
        """Through the API, so that a fork's code is never fetched."""
        api = await self._service.context.work_api(ticket)
        files = await api.contents.changed_files(await api.contents.branch_head(base), work.commit)
        diffs = []
        for index, file in enumerate(files):
            is_withheld = not file.patch and file.additions + file.deletions > 0
            is_binary = not (file.patch or is_withheld or file.previous_filename)
            patch = file.patch.removesuffix("\n").split("\n") if file.patch else []
            diffs.append(
                FileDiff(
                    path=file.filename,
                    status=file.status,
                    added=None if is_binary else file.additions,
                    removed=None if is_binary else file.deletions,
                    old_path=file.previous_filename,
                    lines=None if is_withheld else limits.take(index, patch),
                )
            )
        return diffs
