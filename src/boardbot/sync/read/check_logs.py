"""Reading what a check has to say: its log or its output, and its annotations."""

from collections.abc import AsyncIterator
from functools import partial

from boardbot.agents.mcp.check_logs import PAGE_CHARACTERS, LogPage, LogUnavailable
from boardbot.agents.mcp.tools import ReadCheckLog
from boardbot.github import GitHubError, RequestRejected
from boardbot.github.api.checks import Annotation, CheckRun
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read import log_text
from boardbot.sync.read.check_runs import FoundCheck, newest_checks
from boardbot.tickets.model.ticket import Ticket

_ANNOTATION_CHARACTERS = 1200
_LEVELS = {"failure": 0, "warning": 1}


async def job_excerpt(context: Context, repository: Repository, job_id: int) -> str:
    """The failing part of an Actions job's log. Empty if GitHub will not show it."""
    read = partial(log_text.excerpt, redactor=context.redactor)
    try:
        return await context.api(repository).actions.read_log(job_id, read)
    except RequestRejected as rejection:
        context.warn_once("cannot read the logs of jobs", rejection)
        return ""


async def failure_details(context: Context, repository: Repository, run: CheckRun) -> str:
    """What an agent is told of a failed check run. Empty if there is nothing to go on."""
    log = await job_excerpt(context, repository, run.id) if run.is_job else ""
    log = log or _start(context, run.output, log_text.EXCERPT_CHARACTERS)
    annotations = await _annotations(context, repository, run)
    return f"{log}\n{_start(context, annotations, _ANNOTATION_CHARACTERS)}".strip("\n")


async def read_log_page(context: Context, ticket: Ticket, call: ReadCheckLog) -> LogPage:
    """Lines from the log of a check on the ticket's own commit, or `LogUnavailable`."""
    if ticket.code.pull is None or ticket.code.work is None:
        raise LogUnavailable("This ticket has no pull request yet, so it has no checks.")
    repository = await context.tickets.repository(ticket.code.pull.repository_id)
    read = partial(
        log_text.page,
        redactor=context.redactor,
        first=call.first_line,
        last=call.last_line,
        characters=PAGE_CHARACTERS,
    )
    try:
        found = _named(await newest_checks(context, repository, ticket), call.name)
        if found.run is None:
            return await read(_as_stream(found.summary))
        if not found.run.is_job:
            annotations = await _annotations(context, repository, found.run)
            return await read(_as_stream(f"{found.run.output}\n{annotations}".strip()))
        if found.check.state == "pending":
            raise LogUnavailable("That check has not finished, so it has no log yet.")
        return await context.api(repository).actions.read_log(found.run.id, read)
    except GitHubError as error:
        raise LogUnavailable(f"GitHub did not give the log: {error}") from error


def _named(checks: dict[str, FoundCheck], name: str) -> FoundCheck:
    if name in checks:
        return checks[name]
    if not checks:
        raise LogUnavailable("No check has run on the commit that was last pushed.")
    matches = [
        found
        for label, found in checks.items()
        if _plain(name) in (_plain(label), _plain(found.check.name))
    ]
    matches = [found for found in matches if found.check.state == "failed"] or matches
    if len(matches) != 1:
        reason = "Several checks have that name." if matches else "No check has that name."
        raise LogUnavailable(reason, list(checks))
    return matches[0]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


async def _annotations(context: Context, repository: Repository, run: CheckRun) -> str:
    """A run's annotations under a heading, failures first."""
    if not run.annotations_count:
        return ""
    try:
        found = await context.api(repository).checks.annotations(run.id)
    except RequestRejected as rejection:
        context.warn_once("cannot read the annotations of checks", rejection)
        return ""
    found.sort(key=lambda each: _LEVELS.get(each.annotation_level, len(_LEVELS)))
    return "\n".join(["Annotations:", *map(_annotation, found)]) if found else ""


def _annotation(each: Annotation) -> str:
    parts = (f"{each.path}:{each.start_line}", each.annotation_level, each.title, each.message)
    return ": ".join(filter(None, parts))


def _start(context: Context, text: str, characters: int) -> str:
    text = context.redactor.redact(text)  # first, since a cut could split a secret
    return text if len(text) <= characters else f"{text[:characters]} [cut]"


async def _as_stream(text: str) -> AsyncIterator[bytes]:
    yield text.encode(errors="replace")
