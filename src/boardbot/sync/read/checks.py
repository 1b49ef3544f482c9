"""What CI says about a commit."""

import re
from typing import Any, Literal

from boardbot.github import RequestRejected
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.cached import read_cached
from boardbot.tickets.events import ChecksReported
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.ticket import Ticket

LOG_TAIL = 4000
MAX_LOGS = 3
_FAILED = ("failure", "timed_out", "startup_failure", "error")
_CANCELLED = ("cancelled", "stale")
_PASSED = ("success", "neutral", "skipped")
_LOG_NOISE = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*[A-Za-z]", re.MULTILINE)


async def read_checks(context: Context, repository: Repository, ticket: Ticket) -> ChecksReported:
    assert ticket.code.work
    commit = ticket.code.work.commit
    path = f"{repository.path}/commits/{commit}"
    runs = await _listed(context, repository, ticket, f"{path}/check-runs", "check_runs")
    statuses = await _listed(context, repository, ticket, f"{path}/status", "statuses")
    results = [
        *(
            Check(name=r["name"], state=_state(r["conclusion"]), url=r.get("html_url") or "")
            for r in runs
        ),
        *(
            Check(name=s["context"], state=_state(s["state"]), url=s.get("target_url") or "")
            for s in statuses
        ),
    ]
    checks = Checks(commit=commit, results=tuple(sorted(results, key=lambda check: check.name)))
    details = []
    if f"{Cause.CHECKS}:{commit}" not in ticket.code.repaired:
        for run in [run for run in runs if run["conclusion"] in _FAILED][:MAX_LOGS]:
            details.append(f"{run['name']}:\n{await _log_tail(context, repository, run)}")
    details += [
        f"{s['context']}: {s.get('description') or ''}" for s in statuses if s["state"] in _FAILED
    ]
    log = context.redactor.redact("\n\n".join(details))
    return ChecksReported(at=context.clock(), checks=checks, log=log)


def _state(result: str | None) -> Literal["pending", "passed", "failed", "cancelled"]:
    if result in _CANCELLED:
        return "cancelled"
    return "failed" if result in _FAILED else "passed" if result in _PASSED else "pending"


async def _listed(
    context: Context, repository: Repository, ticket: Ticket, path: str, key: str
) -> list[dict[str, Any]]:
    client = context.client(repository)
    try:
        page = await read_cached(context, client, f"{ticket.id}:{key}", path, per_page=100)
        if page["total_count"] > len(page[key]):
            return [item async for item in client.pages(path, key)]
    except RequestRejected as refusal:
        context.warn_once("cannot read checks", refusal)
        return []
    return list(page[key])


async def job_log_tail(context: Context, repository: Repository, job_id: int) -> str | None:
    path = f"{repository.path}/actions/jobs/{job_id}/logs"
    try:
        return _LOG_NOISE.sub("", await context.client(repository).text_tail(path, LOG_TAIL))
    except RequestRejected as refusal:
        context.warn_once("cannot read the logs of jobs", refusal)
        return None


async def _log_tail(context: Context, repository: Repository, run: dict[str, Any]) -> str:
    """A job of GitHub Actions has a log; other checks have at most a summary."""
    if (run.get("app") or {}).get("slug") == "github-actions":
        log = await job_log_tail(context, repository, run["id"])
        if log is not None:
            return log
    output = run.get("output") or {}
    return "\n".join(filter(None, map(output.get, ("title", "summary", "text"))))[-LOG_TAIL:]
