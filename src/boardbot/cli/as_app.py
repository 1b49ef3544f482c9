"""Looking at a repository as the App, from a command."""

from collections.abc import AsyncIterator

from boardbot.errors import OperatorError
from boardbot.github import GitHubApp, RepositoryApi, RequestRejected
from boardbot.store.repositories import Repository
from boardbot.sync.write.labels import LOOKS
from boardbot.ticket_service import TicketService
from boardbot.tickets import tags
from boardbot.tickets.policy import Policy
from boardbot.webhooks.handlers import described


async def find_repository(
    github: GitHubApp, ticket_service: TicketService, name: str
) -> Repository:
    try:
        installation = (await github.as_app().installation_on(name)).id
    except RequestRejected as refusal:
        if refusal.missing:
            raise OperatorError(
                f"The App is not installed on {name}. Install it there first."
            ) from None
        raise
    found = await github.installation(installation).repository(name).get()
    now = ticket_service.clock().replace(microsecond=0)
    return described(installation, found, now)


async def clashing_labels(api: RepositoryApi, policy: Policy) -> AsyncIterator[str]:
    """The team's own labels that boardbot would read as moves, and take off issues."""
    async for label in api.labels.defined():
        name, description = label.name, label.description
        ours = LOOKS.get(tags.tag_of(name, policy) or "")
        # GitHub gives every repository `wontfix`, which means what boardbot takes it to mean.
        is_known = label.default or (ours and (label.color, description) in (ours, ("ededed", "")))
        if tags.is_managed(name, policy) and not is_known:
            yield name
