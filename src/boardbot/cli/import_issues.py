"""`boardbot import`: a repository's open issues become tickets in Backlog."""

import asyncio
import contextlib
from datetime import timedelta
from functools import partial

from rich.console import Console
from rich.progress import Progress

from boardbot.bootstrap import already_used, is_served, open_github, open_ticket_service
from boardbot.cli.arguments import printable, repository_name
from boardbot.cli.as_app import find_repository
from boardbot.errors import OperatorError
from boardbot.github import GitHubError, RetryLater, models
from boardbot.jobs.job_types import Job
from boardbot.logs import configure_logging
from boardbot.redaction import Redactor
from boardbot.settings import Settings, load_settings
from boardbot.store import inbox, repositories, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.ticket_service import TicketService
from boardbot.tickets.model.ticket import make_ticket_id
from boardbot.webhooks import incoming
from boardbot.webhooks.handlers import is_ticket

# A label, a card and its column, at half the allowed pace, which leaves the rest for live tickets.
_WRITES_SPENT_ON_EACH = 3 * 2


def import_issues(name: str, dry_run: bool) -> None:
    settings, name = load_settings(), repository_name(name)
    configure_logging(Redactor(settings.secrets))
    with open_ticket_service(already_used(settings)) as ticket_service:
        try:
            asyncio.run(_import(settings, ticket_service, name, dry_run))
        except GitHubError as error:
            hint = (
                "Run it again later."
                if isinstance(error, RetryLater)
                else "Check the App's settings."
            )
            raise OperatorError(f"GitHub: {error}. {hint}") from None


async def _import(
    settings: Settings, ticket_service: TicketService, name: str, dry_run: bool
) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    async with contextlib.aclosing(open_github(settings, ticket_service)) as github:
        repository = await find_repository(github, ticket_service, name)
        own_login, issues = (await github.identity()).login, []
        api = github.installation(repository.installation_id).repository(repository.full_name)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Reading issues", total=None)
            async for issue in api.issues.list_open(oldest_first=True):
                if issue.pull_request is None and issue.user.login != own_login:
                    issues.append(issue)
                progress.advance(task)
    new = await ticket_service.database.read(
        lambda tx: [i for i in issues if not is_ticket(tx, make_ticket_id(repository.id, i.number))]
    )
    if dry_run:
        for issue in new:
            console.print(f"#{issue.number} {printable(issue.title)}")
    else:
        await ticket_service.database.write(
            partial(_add_to_inbox, ticket_service, settings, repository, new)
        )
    verb = "Would import" if dry_run else "Importing"
    console.print(
        f"{verb} {len(new)} of {len(issues)} open issues of {repository.full_name} into Backlog."
    )
    if new and not dry_run:
        await _follow(
            console,
            settings,
            ticket_service,
            {make_ticket_id(repository.id, i.number) for i in new},
            repository,
        )


def _add_to_inbox(
    ticket_service: TicketService,
    settings: Settings,
    repository: Repository,
    issues: list[models.Issue],
    tx: Tx,
) -> None:
    if repositories.get(tx, repository.id) is None:
        repositories.save(tx, repository)
    pace = settings.writes_per_minute
    gap = timedelta(minutes=_WRITES_SPENT_ON_EACH / pace if pace else 0)
    for index, issue in enumerate(issues):
        opened = incoming.opened(
            repository.id,
            issue,
            polled=True,
            origin="import",
            at=ticket_service.clock().replace(microsecond=0),
        )
        if inbox.add(tx, opened):
            ticket_service.queue.request(
                tx, Job.APPLY, opened.ticket_id, ticket_service.clock() + index * gap
            )


async def _follow(
    console: Console,
    settings: Settings,
    ticket_service: TicketService,
    ticket_ids: set[str],
    repository: Repository,
) -> None:
    if not is_served(settings):
        console.print("`boardbot serve` labels them and adds their cards when it next runs.")
        return
    console.print("The service is adding them now, and carries on if you press Ctrl-C.")
    with Progress(console=console) as progress:
        adding, done = progress.add_task("Adding tickets", total=len(ticket_ids)), 0
        while done < len(ticket_ids) and is_served(settings):
            await asyncio.sleep(0.5)
            present = await ticket_service.database.read(
                lambda tx: tickets.in_repository(tx, repository.id)
            )
            done = len(ticket_ids.intersection(present))
            progress.update(adding, completed=done)
