"""Finding the newest run of each check on a commit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from boardbot.github import RequestRejected
from boardbot.github.api.actions import WorkflowRun
from boardbot.github.api.checks import CheckRun, CommitStatus
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets.model.code import Check, CheckState
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rollup import UNREADABLE

_STATES: dict[str | None, CheckState] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "passed",
    "failure": "failed",
    "timed_out": "failed",
    "startup_failure": "failed",
    "error": "failed",
    "cancelled": "cancelled",
    "stale": "cancelled",
    "pending": "pending",
    None: "pending",
}
# How a workflow run can end before it has any job, and so any check run.
_WITHOUT_JOBS = {
    "action_required": "The workflow waits for approval.",
    "startup_failure": "The workflow could not start.",
}


@dataclass(frozen=True)
class FoundCheck:
    check: Check
    run: CheckRun | None = None
    source: str = ""  # its workflow or app
    summary: str = ""  # all that a check with no run has to say


def state_of(conclusion: str | None) -> CheckState:
    """An ending that is unknown here needs a person, like `action_required` itself."""
    return _STATES.get(conclusion, "action_required")


async def newest_checks(
    context: Context, repository: Repository, ticket: Ticket
) -> dict[str, FoundCheck]:
    """The checks of the ticket's commit, by a label that is the name unless two share it."""
    assert ticket.code.work
    commit, api = ticket.code.work.commit, context.api(repository).checks
    runs: list[CheckRun] = []
    statuses: list[CommitStatus] = []
    refusals: dict[str, RequestRejected] = {}
    try:
        runs = await api.runs(commit, f"{ticket.id}:check_runs")
    except RequestRejected as rejection:
        refusals["Checks"] = rejection
    try:
        statuses = await api.statuses(commit, f"{ticket.id}:statuses")
    except RequestRejected as rejection:
        refusals["Commit statuses"] = rejection
    workflows: list[WorkflowRun] | None = None
    if "Checks" not in refusals and (_may_hide_a_result(runs) or _may_await_approval(runs, ticket)):
        workflows = await _workflow_runs(context, repository, commit, ticket.id)
    found = [*_newest_runs(runs, workflows), *_without_jobs(runs, workflows or [])]
    for status in statuses:
        check = Check(name=status.context, state=state_of(status.state), url=status.target_url)
        found.append(FoundCheck(check, source="status", summary=status.description))
    if refusals:
        found.append(_unreadable(context, refusals))
    return _labelled(found)


def _may_hide_a_result(runs: list[CheckRun]) -> bool:
    """Whether a job that did not pass has a newer namesake, which may be another workflow's."""
    jobs = sorted((run for run in runs if run.is_job), key=lambda run: run.id)
    newest = {job.name: job for job in jobs}
    return any(
        job.suite_id != newest[job.name].suite_id and state_of(job.conclusion) != "passed"
        for job in jobs
    )


def _may_await_approval(runs: list[CheckRun], ticket: Ticket) -> bool:
    # On a fork's pull request, some workflows can run while the others are held.
    return ticket.code.pull_ticket is not None or not any(run.is_job for run in runs)


async def _workflow_runs(
    context: Context, repository: Repository, commit: str, ticket_id: str
) -> list[WorkflowRun]:
    try:
        return await context.api(repository).actions.runs_of(commit, f"{ticket_id}:workflow_runs")
    except RequestRejected as rejection:
        context.warn_once("cannot read workflow runs", rejection)
        return []


def _newest_runs(runs: list[CheckRun], workflows: list[WorkflowRun] | None) -> Iterable[FoundCheck]:
    """`workflows` is None if they could not change the verdict, and so were not read."""
    by_suite = {workflow.check_suite_id: workflow for workflow in workflows or ()}
    newest: dict[object, FoundCheck] = {}
    for run in sorted(runs, key=lambda run: run.id):
        workflow = by_suite.get(run.suite_id)
        # A suite of an unknown workflow stands alone, so that no failure is hidden.
        suite = run.suite_id if run.is_job and workflows is not None else None
        group = ("workflow", workflow.workflow_id) if workflow else ("suite", suite)
        check = Check(name=run.name, state=state_of(run.conclusion), url=run.html_url)
        source = workflow.name if workflow else run.app_slug
        newest[run.app_slug, group, run.name] = FoundCheck(check, run, source)
    return newest.values()


def _without_jobs(runs: list[CheckRun], workflows: list[WorkflowRun]) -> Iterable[FoundCheck]:
    suites = {run.suite_id for run in runs}
    newest = {each.workflow_id: each for each in sorted(workflows, key=lambda each: each.id)}
    for each in newest.values():
        if each.conclusion in _WITHOUT_JOBS and each.check_suite_id not in suites:
            name, state = each.name or each.path, state_of(each.conclusion)
            check = Check(name=name, state=state, url=each.html_url)
            yield FoundCheck(check, source="workflow", summary=_WITHOUT_JOBS[each.conclusion])


def _unreadable(context: Context, refusals: dict[str, RequestRejected]) -> FoundCheck:
    """A check that stands for those which GitHub will not show, so that they hold a merge up."""
    for rejection in refusals.values():
        context.warn_once("cannot read checks", rejection)
    if missing := [permission for permission, refusal in refusals.items() if refusal.forbidden]:
        cause = f"the App needs permission to read {' and '.join(missing)}"
    else:
        cause = f"GitHub answers {next(iter(refusals.values())).status}"
    return FoundCheck(Check(name=f"{UNREADABLE}: {cause}", state="action_required"))


def _labelled(found: list[FoundCheck]) -> dict[str, FoundCheck]:
    names = Counter(each.check.name for each in found)
    labelled: dict[str, FoundCheck] = {}
    for each in sorted(found, key=lambda each: (each.check.name, each.source, each.check.url)):
        name = each.check.name
        label = name if names[name] == 1 else f"{each.source} / {name}"
        while label in labelled:
            label += " (another)"
        labelled[label] = each
    return labelled
