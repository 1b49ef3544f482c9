"""Reading a repository as the App, for CLI commands."""

from collections.abc import AsyncIterator

from boardbot.errors import OperatorError
from boardbot.github import GitHubApp, RepositoryApi, RequestRejected
from boardbot.store.repositories import Repository
from boardbot.sync.write.labels import LABEL_STYLES
from boardbot.ticket_service import TicketService
from boardbot.tickets import tags
from boardbot.tickets.policy import Policy
from boardbot.webhooks.handlers import repository_record


async def find_repository(
    github: GitHubApp, ticket_service: TicketService, name: str
) -> Repository:
    try:
        installation = (await github.as_app().installation_on(name)).id
    except RequestRejected as rejection:
        if rejection.missing:
            raise OperatorError(
                f"The App is not installed on {name}. Install it there first."
            ) from None
        raise
    found = await github.installation(installation).repository(name).get()
    now = ticket_service.clock().replace(microsecond=0)
    return repository_record(installation, found, now)


async def clashing_labels(api: RepositoryApi, policy: Policy) -> AsyncIterator[str]:
    """The team's own labels that boardbot would read as moves, and take off issues."""
    async for label in api.labels.defined():
        name, description = label.name, label.description
        ours = LABEL_STYLES.get(tags.tag_of(name, policy) or "")
        # GitHub gives every repository `wontfix`, which means what boardbot takes it to mean.
        is_known = label.default or (ours and (label.color, description) in (ours, ("ededed", "")))
        if tags.is_managed(name, policy) and not is_known:
            yield name
