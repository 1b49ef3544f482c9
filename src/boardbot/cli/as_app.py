"""Looking at a repository as the App, from a command."""

from collections.abc import AsyncIterator

from boardbot.errors import OperatorError
from boardbot.github import Client, GitHubApp, RequestRejected
from boardbot.store.repositories import Repository
from boardbot.sync.write.labels import LOOKS
from boardbot.ticket_service import TicketService
from boardbot.tickets import tags
from boardbot.tickets.policy import Policy
from boardbot.webhooks import payloads
from boardbot.webhooks.handlers import described


async def find_repository(
    github: GitHubApp, ticket_service: TicketService, name: str
) -> Repository:
    try:
        installation = (await github.as_app().get(f"/repos/{name}/installation"))["id"]
    except RequestRejected as refusal:
        if refusal.missing:
            raise OperatorError(
                f"The App is not installed on {name}. Install it there first."
            ) from None
        raise
    found = await github.installation(installation).get(f"/repos/{name}")
    now = ticket_service.clock().replace(microsecond=0)
    return described(installation, payloads.Repository.model_validate(found), now)


async def clashing_labels(
    client: Client, repository: Repository, policy: Policy
) -> AsyncIterator[str]:
    """The team's own labels that boardbot would read as moves, and take off issues."""
    async for label in client.pages(f"{repository.path}/labels"):
        name, description = label["name"], label.get("description") or ""
        ours = LOOKS.get(tags.tag_of(name, policy) or "")
        # GitHub gives every repository `wontfix`, which means what boardbot takes it to mean.
        is_known = label.get("default") or (
            ours and (label["color"], description) in (ours, ("ededed", ""))
        )
        if tags.is_managed(name, policy) and not is_known:
            yield name
