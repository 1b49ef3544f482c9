"""Reading a person's access to a repository."""

from boardbot.github import RepositoryApi, RequestRejected
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets.access import Actor


async def can_write(api: RepositoryApi, login: str) -> bool:
    """Whether a person has write access. Any failure but "no such user" is raised."""
    try:
        return await api.permission(login) in ("admin", "write")
    except RequestRejected as rejection:
        if rejection.status != 404:
            raise
        await api.get()  # a repository out of reach answers 404 too
        return False


async def with_access(context: Context, repository: Repository, actor: Actor) -> Actor:
    """The actor with their write access, and the approver teams that they are in."""
    if actor.is_bot:
        return actor
    account, teams = context.github.installation(repository.installation_id), set()
    for team in repository.policy.approver_teams:
        organisation, _, slug = team.partition("/")
        if await account.is_in_team(organisation, slug, actor.login):
            teams.add(team)
    writes = await can_write(context.api(repository), actor.login)
    return actor.model_copy(update={"can_write": writes, "teams": frozenset(teams)})
