"""Reporting a commit's checks, with what its failures have to say."""

from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.check_logs import failure_details
from boardbot.sync.read.check_runs import FoundCheck, newest_checks
from boardbot.tickets import rollup
from boardbot.tickets.events import ChecksReported
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.ticket import Ticket

MAX_LOGS = 3
_DESCRIPTION_CHARACTERS = 300


async def read_checks(context: Context, repository: Repository, ticket: Ticket) -> ChecksReported:
    assert ticket.code.work
    commit = ticket.code.work.commit
    policy = (await context.tickets.repository(ticket.issue.repository_id)).policy
    was_sent_back = f"{Cause.CHECKS}:{commit}" in ticket.code.repaired
    results, details, logs_read = [], [], 0
    for label, found in (await newest_checks(context, repository, ticket)).items():
        check, run = found.check, found.run
        if check.state != "failed":
            results.append(check)
            continue
        known = _known_failure(ticket, commit, check)
        counts = not (rollup.is_ignored(check.name, policy) or check.name in ticket.code.excused)
        text = ""
        if run is None or not (run.is_job or run.output or run.annotations_count):
            description = _description(context, found)
        elif counts and not (known and was_sent_back) and logs_read < MAX_LOGS:
            logs_read += 1
            text = await failure_details(context, repository, run)
            description = "" if text else _description(context, found)
        else:
            description = known.description if known else ""
        results.append(check.model_copy(update={"description": description}))
        if counts and (text or description):
            details.append(f"{label}:\n{text}" if text else f"{label}: {description}")
    log = context.redactor.redact("\n\n".join(details))
    checks = Checks(commit=commit, results=tuple(results))
    return ChecksReported(at=context.clock(), checks=checks, log=log)


def _known_failure(ticket: Ticket, commit: str, check: Check) -> Check | None:
    """The same failure as it was last read. The address tells runs of one name apart."""
    last = ticket.code.checks
    for each in last.results if last and last.commit == commit else ():
        if (each.name, each.url, each.state) == (check.name, check.url, "failed"):
            return each
    return None


def _description(context: Context, found: FoundCheck) -> str:
    text = context.redactor.redact(found.run.title if found.run else found.summary)
    return " ".join(text.split())[:_DESCRIPTION_CHARACTERS] or "It gave no details."
