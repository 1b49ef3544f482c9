"""`doctor --live`: one throwaway ticket, from opening to merge, on a real repository.

A second, private service with its own database works it, and polls nothing. The App itself opens
the issue, so the real service leaves it alone, and the merge goes into a throwaway branch.
"""

import asyncio
import contextlib
import os
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path

from boardbot.cli.as_app import find_repository
from boardbot.cli.doctor import assumptions, board_workflows
from boardbot.cli.doctor.assumptions import (
    AssumptionFailed,
    Checks,
    LiveTicket,
    ServerLacks,
    Subject,
)
from boardbot.cli.doctor.board_assumptions import ON_A_NEW_BOARD, throwaway_board
from boardbot.cli.doctor.report import Report
from boardbot.config import ConfigError, Layer
from boardbot.github import GitHubError, RequestRejected
from boardbot.jobs.job_types import Job
from boardbot.jobs.worker import Handler
from boardbot.logs import configure_logging
from boardbot.service import Service
from boardbot.settings import Settings
from boardbot.store import jobs, repositories
from boardbot.store.repositories import Repository
from boardbot.sync.read.boards import BoardRecord, board_key, board_of
from boardbot.sync.read.config import fetch_layer
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor
from boardbot.tickets.commands import Command
from boardbot.tickets.model.ticket import Ticket, make_ticket_id
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules.commands import MERGE, REQUEST_CHANGES
from boardbot.webhooks import incoming

_AGENT = "sh -c 'date >> boardbot-doctor.txt; echo A scripted agent added a line.'"
_TITLE = "boardbot doctor: a throwaway ticket"
_BODY = "`boardbot doctor --live` opened this to test the installation, and will close it."
_OPERATOR = Actor(login="boardbot-doctor", can_write=True)
_STEP_SECONDS = 180
_POLLS = (Job.DISCOVER, Job.RECONCILE, Job.WATCH_BOARD)


class _PrivateService(Service):
    """It never polls: that would adopt the team's tickets, and replace its throwaway base."""

    def _with_polls(self, handlers: dict[Job, Handler]) -> dict[Job, Handler]:
        async def nothing(key: str) -> None:
            pass

        return handlers | dict.fromkeys(_POLLS, nothing)


def take_a_ticket_through(report: Report, settings: Settings, name: str) -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="boardbot-doctor-")))
        own = {
            "data_dir": folder / "data",
            "database_url": None,
            "public_url": None,
            "notify_url": None,
        }
        agent = {"agent": None, "agent_command": _AGENT, "agents_file": None}
        environ = {"PATH": os.environ.get("PATH", os.defpath)}
        service = _PrivateService(settings.model_copy(update=own | agent), environ)
        stack.callback(service.close)
        configure_logging(service.redactor, stack.enter_context((folder / "log").open("w")))
        asyncio.run(_run(report, service, name))


async def _run(report: Report, service: Service, name: str) -> None:
    async with service.working():
        repository = await find_repository(service.context.github, service.tickets, name)
        api = service.context.api(repository)
        base = f"boardbot/doctor-{secrets.token_hex(4)}"
        await _save_repository(service, repository, base)
        head = await api.contents.branch_head(repository.default_branch)
        await api.contents.create_branch(base, head)
        live = None
        try:
            issue = await api.issues.create(_TITLE, _BODY)
            live = LiveTicket(
                service.context, await service.tickets.repository(repository.id), issue
            )
            report.ok("Live", f"Opened {name}#{issue.number}, to be merged into {base}.")
            await _story(report, service, live)
        finally:
            with report.checking(
                "Live clean-up", f"Delete the branch {base} and the ticket's by hand."
            ):
                await _clean_up(service, repository, live, base)


async def _save_repository(service: Service, repository: Repository, base: str) -> None:
    """Save the repository with its own board and labels, but none of its other config."""
    layer: Layer = {}
    shared = repository.model_copy(update={"full_name": repository.shared_config_name})
    for source in (shared, repository):
        with contextlib.suppress(ConfigError):  # reported already
            layer |= await fetch_layer(service.context.api(source))
    kept = {key: layer[key] for key in ("layout", "project", "label_prefix") if key in layer}
    repository.layer = kept | {"base": base, "default_column": "In Progress"}
    repository.config_read = repository.config_wanted
    await service.tickets.database.write(lambda tx: repositories.save(tx, repository))
    # Only the real service knows whether someone has removed the board's link.
    key = board_key(await service.tickets.repository(repository.id))
    await service.tickets.records.save(key, BoardRecord(linked=(repository.id,)))


async def _story(report: Report, service: Service, live: LiveTicket) -> None:
    ticket_service, ticket_id = (
        service.tickets,
        make_ticket_id(live.repository.id, live.issue.number),
    )

    async def reaches(what: str, goal: Callable[[Ticket], object]) -> Ticket | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STEP_SECONDS):
                while not await service.worker.is_idle():
                    await asyncio.sleep(0.2)
        ticket = await ticket_service.ticket(ticket_id)
        assert ticket
        if goal(ticket):
            report.ok("Live", what)
            return ticket
        report.fail("Live", f"Not so: {what}", await _obstacle(service, ticket))
        return None

    async def says(command: Command) -> None:
        body = f"Standing in for a reviewer’s `/{command.name}`."
        comment = await live.api.comments.create(live.issue.number, body)
        live.comments.append(comment)
        source = e.Source(kind="comment", id=comment.id, node_id=comment.node_id)
        await ticket_service.apply(
            ticket_id,
            e.Commanded(
                at=ticket_service.clock(), by=_OPERATOR, source=source, commands=(command,)
            ),
        )

    await ticket_service.apply(
        ticket_id, incoming.opened_event(live.repository.id, live.issue, by=_OPERATOR)
    )
    if not await reaches(
        "The agent's work is pushed, with a pull request and a checkpoint.", _in_review
    ):
        return
    await says(Command(name=REQUEST_CHANGES.name, text="One more line."))
    if not await reaches(
        "Rework goes to the same pull request.", lambda t: _in_review(t) and t.budget.runs == 2
    ):
        return
    await _test(report, live, assumptions.BEFORE_THE_MERGE)
    await _test_boards(report, live)
    await says(Command(name=MERGE.name))
    if await reaches("The approved commit is merged.", lambda ticket: ticket.merged):
        await _test(report, live, assumptions.AFTER_THE_MERGE | board_workflows.CHECKS)


def _in_review(ticket: Ticket) -> object:
    return (
        ticket.stage is Stage.REVIEW
        and ticket.code.pull
        and ticket.checkpoint
        and ticket.checkpoint.posted
    )


async def _test_boards(report: Report, live: LiveTicket) -> None:
    if reached := await board_of(live.context, live.repository):
        with report.checking("Live", "Delete the throwaway board, if it is still there."):
            async with throwaway_board(live, reached) as trial:
                await _test(report, trial, ON_A_NEW_BOARD)


async def _test(report: Report, subject: Subject, checks: Checks[Subject]) -> None:
    for claim, check in checks.items():
        try:
            holds = await assumptions.retry_check(check, subject)
        except ServerLacks as consequence:
            report.warn("Live", f"Not on this server: {claim} So {consequence}.")
        except (AssumptionFailed, GitHubError) as error:
            report.fail("Live", f"Not so: {claim} ({error})")
        else:
            if holds:
                report.ok("Live", claim)


async def _obstacle(service: Service, ticket: Ticket) -> str:
    failing = await service.tickets.database.read(jobs.with_errors)
    causes = [job.error for job in failing if job.error]
    if ticket.checkpoint and ticket.checkpoint.cause:
        causes.append(ticket.checkpoint.text)
    if ticket.code.merge:
        causes.append(
            f"The merge waits for {ticket.code.merge.waits_for}. {ticket.code.merge.detail}"
        )
    return (
        " ".join(" ".join(causes).split()) or "GitHub was slow, or is limiting the App. Try later."
    )


async def _clean_up(
    service: Service, repository: Repository, live: LiveTicket | None, base: str
) -> None:
    api, branches = service.context.api(repository), [base]
    if live:
        ticket_id = make_ticket_id(repository.id, live.issue.number)
        ticket = (
            await service.tickets.apply(
                ticket_id, e.Gone(at=service.tickets.clock(), how="deleted")
            )
        ).ticket
        branches += [ticket.code.branch] if ticket.code.branch else []
        if not ticket.merged:
            await api.issues.close(live.issue.number, "not_planned")
        if ticket.open_pull:
            await api.pulls.close(ticket.open_pull.number)
    for branch in branches:
        try:
            await api.contents.delete_branch(branch)
        except RequestRejected as rejection:
            if rejection.status not in (404, 422):  # it was never pushed, or GitHub has deleted it
                raise
