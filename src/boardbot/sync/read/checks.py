"""Reading a commit's CI results, and the logs of its failures."""

import re
from collections.abc import Awaitable
from typing import Literal, TypeVar

from boardbot.github import RequestRejected
from boardbot.github.api.checks import CheckRun
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets.events import ChecksReported
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.ticket import Ticket

T = TypeVar("T")

LOG_TAIL = 4000
MAX_LOGS = 3
_FAILED = ("failure", "timed_out", "startup_failure", "error")
_CANCELLED = ("cancelled", "stale")
_PASSED = ("success", "neutral", "skipped")
_LOG_NOISE = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*[A-Za-z]", re.MULTILINE)


async def read_checks(context: Context, repository: Repository, ticket: Ticket) -> ChecksReported:
    assert ticket.code.work
    commit = ticket.code.work.commit
    api = context.api(repository).checks
    runs = await _or_empty(context, api.runs(commit, f"{ticket.id}:check_runs"))
    statuses = await _or_empty(context, api.statuses(commit, f"{ticket.id}:statuses"))
    results = [
        *(Check(name=r.name, state=_state(r.conclusion), url=r.html_url) for r in runs),
        *(Check(name=s.context, state=_state(s.state), url=s.target_url) for s in statuses),
    ]
    checks = Checks(commit=commit, results=tuple(sorted(results, key=lambda check: check.name)))
    details = []
    if f"{Cause.CHECKS}:{commit}" not in ticket.code.repaired:
        for run in [run for run in runs if run.conclusion in _FAILED][:MAX_LOGS]:
            details.append(f"{run.name}:\n{await _log_tail(context, repository, run)}")
    details += [f"{s.context}: {s.description}" for s in statuses if s.state in _FAILED]
    log = context.redactor.redact("\n\n".join(details))
    return ChecksReported(at=context.clock(), checks=checks, log=log)


def _state(result: str | None) -> Literal["pending", "passed", "failed", "cancelled"]:
    if result in _CANCELLED:
        return "cancelled"
    return "failed" if result in _FAILED else "passed" if result in _PASSED else "pending"


async def _or_empty(context: Context, read: Awaitable[list[T]]) -> list[T]:
    try:
        return await read
    except RequestRejected as rejection:
        context.warn_once("cannot read checks", rejection)
        return []


async def job_log_tail(context: Context, repository: Repository, job_id: int) -> str | None:
    try:
        return _LOG_NOISE.sub("", await context.api(repository).actions.log_tail(job_id, LOG_TAIL))
    except RequestRejected as rejection:
        context.warn_once("cannot read the logs of jobs", rejection)
        return None


async def _log_tail(context: Context, repository: Repository, run: CheckRun) -> str:
    """The end of an Actions job's log, or of any other check's summary."""
    if run.app_slug == "github-actions":
        log = await job_log_tail(context, repository, run.id)
        if log is not None:
            return log
    return "\n".join(filter(None, (run.title, run.summary, run.text)))[-LOG_TAIL:]
