"""Where git finds each repository on GitHub, and the tokens that it gets for it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from boardbot.agents.git.authorship import Identity
from boardbot.agents.git.command import GitRefused
from boardbot.agents.git.mirror import Remote
from boardbot.github import GitHubApp, RequestRejected
from boardbot.store import repositories
from boardbot.store.database import Database
from boardbot.store.repositories import Repository


@dataclass(frozen=True)
class Remotes:
    github: GitHubApp
    github_url: str
    database: Database
    app: Callable[[int], Awaitable[Identity]]  # given an installation's id, as is `person`
    person: Callable[[int, str], Awaitable[Identity | None]]

    def of(self, repository: Repository) -> Remote:
        installation_id = repository.installation_id
        return Remote(
            repository_id=repository.id,
            url=f"{self.github_url}/{repository.full_name}.git",
            default_branch=repository.default_branch,
            token=partial(self.github.git_token, installation_id),
            app=partial(self.app, installation_id),
            person=partial(self.person, installation_id),
            discard_token=partial(self.github.discard_token, installation_id),
            private=repository.private,
            configured_base=repository.policy.base,
            sibling=partial(self._sibling, installation_id),
        )

    async def _sibling(self, installation_id: int, full_name: str) -> Remote | None:
        found = await self.database.read(lambda tx: repositories.named(tx, full_name))
        if found is None or found.installation_id != installation_id:
            return None
        tokens = self.github.reading_tokens(installation_id, found.id)

        async def token() -> str:
            try:
                return await tokens.current()
            except RequestRejected as rejection:  # it has just left the installation
                raise GitRefused(str(rejection)) from rejection

        return replace(self.of(found), token=token, discard_token=tokens.discard)
