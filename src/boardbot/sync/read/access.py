"""Reading a person's access to a repository."""

from boardbot.github import RepositoryApi, RequestRejected
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets.access import Actor

_WRITING = ("admin", "write")


async def can_write(api: RepositoryApi, login: str) -> bool:
    return await permission_of(api, login) in _WRITING


async def permission_of(api: RepositoryApi, login: str, cache_key: str | None = None) -> str:
    """A person's permission. Any failure but "no such user" is raised."""
    try:
        return await api.permission(login, cache_key)
    except RequestRejected as rejection:
        if rejection.status != 404:
            raise
        await api.get()  # a repository out of reach answers 404 too
        return "none"


async def with_access(context: Context, repository: Repository, actor: Actor) -> Actor:
    """The actor with their access, and the approver teams that they are in."""
    if actor.is_bot:
        return actor
    account, teams = context.github.installation(repository.installation_id), set()
    for team in repository.policy.approver_teams:
        organisation, _, slug = team.partition("/")
        if await account.is_in_team(organisation, slug, actor.login):
            teams.add(team)
    return granted(actor, await permission_of(context.api(repository), actor.login), teams)


def granted(actor: Actor, permission: str, teams: set[str]) -> Actor:
    access = {"can_write": permission in _WRITING, "is_admin": permission == "admin"}
    return actor.model_copy(update=access | {"teams": frozenset(teams)})
