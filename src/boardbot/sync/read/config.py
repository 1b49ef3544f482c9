"""Reading `boardbot.yml`, and telling its author when it is wrong."""

from functools import partial

import structlog

from boardbot.config import CONFIG_PATH, ConfigError, Layer, read_layer
from boardbot.config.problems import Problem
from boardbot.github import RepositoryApi, RequestRejected
from boardbot.jobs.job_types import Job
from boardbot.lanes import Lane
from boardbot.markdown.markers import key_of, marker
from boardbot.messages.ticket_comments import config_problem
from boardbot.store import repositories, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets.policy import Policy

log = structlog.get_logger()

_MARKER = "config-problem"


async def configured(context: Context, repository: Repository) -> Repository:
    """The repository with its current policy, after reading any config that has changed."""
    database = context.database
    shared = await database.read(lambda tx: repositories.named(tx, repository.shared_config_name))
    stale = [r for r in (shared, repository) if r and r.config_wanted != r.config_read]
    for source in stale:
        await read_config(context, source.id)
    return await context.tickets.repository(repository.id) if stale else repository


async def read_config(context: Context, repository_id: int) -> None:
    async with context.locks[f"config:{repository_id}"]:
        repository = await context.tickets.repository(repository_id)
        if not repository.active or repository.config_wanted == repository.config_read:
            return
        layer, problem = repository.layer, ""
        try:
            layer = await fetch_layer(context.api(repository))
        except ConfigError as error:
            problem = str(error)
            log.warning("bad config", repository=repository.full_name, problem=problem)
        await context.database.write(partial(_adopt, context, repository, layer, problem))


async def fetch_layer(api: RepositoryApi) -> Layer:
    try:
        content = await api.contents.read_file(CONFIG_PATH)
    except RequestRejected as rejection:
        if rejection.status != 404:
            raise
        return {}
    if content is None:
        raise ConfigError([Problem(1, "this is not a file, or is far too large")])
    return read_layer(content)


def _adopt(context: Context, read: Repository, layer: Layer, problem: str, tx: Tx) -> None:
    is_shared = read.full_name.lower() == read.shared_config_name.lower()
    affected = repositories.active(tx, read.installation_id) if is_shared else [read]
    repository = repositories.require(tx, read.id)
    repository.layer, repository.config_read = layer, read.config_wanted
    repository.config_problem = problem
    repositories.save(tx, repository)
    if problem != read.config_problem:
        context.queue.request(tx, Job.CONFIGURE, repository.id)
    for before in affected:
        policy = repositories.require(tx, before.id).policy
        if policy == before.policy:
            continue
        for ticket_id in tickets.in_repository(tx, before.id):
            ticket = tickets.get(tx, ticket_id)
            if (
                ticket
                and not ticket.github.gone
                and (not ticket.stage.ended or _moves_cards(before.policy, policy))
            ):
                context.tickets.save(tx, ticket, ticket, policy, Lane.BULK)


async def configure(context: Context, key: str) -> None:
    await read_config(context, int(key))
    repository = await context.tickets.repository(int(key))
    if repository.active:
        try:
            await _report(context, repository)
        except RequestRejected as rejection:
            context.warn_once(f"cannot report the config of {repository.full_name}", rejection)


async def _report(context: Context, repository: Repository) -> None:
    """Open or update the issue that reports a bad config, or close it once that is fixed."""
    key, problem = f"config-report:{repository.id}", repository.config_problem
    if (await context.records.read(key)).get("problem", "") == problem:
        return
    api = context.api(repository)
    own_login, number = await context.own_login(), None
    async for issue in api.issues.list_open(creator=own_login):
        if issue.user.login == own_login and key_of(issue.body) == _MARKER:
            number = issue.number
            break
    if problem:
        head = await api.contents.commit(repository.default_branch)
        title, body = config_problem(problem, CONFIG_PATH, head.sha, context.site(repository))
        body = f"{marker(_MARKER)}\n{body}"
        if head.author:
            body += f"\n\ncc @{head.author.login}"
        await (api.issues.edit(number, title, body) if number else api.issues.create(title, body))
    elif number:
        await api.issues.close(number, "completed")
    await context.records.save(key, {"problem": problem})


def _moves_cards(before: Policy, after: Policy) -> bool:
    return (before.layout, before.project) != (after.layout, after.project)
