"""The real service, installed on the stand-in GitHub, with its data in a throwaway folder."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx

from boardbot.agents.catalog import AgentUnavailable
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.demo.github import StandIn
from boardbot.demo.reviewer import YOU, Reviewer
from boardbot.errors import OperatorError
from boardbot.logs import configure_logging
from boardbot.server import listen, local_url, serving
from boardbot.service import Service
from boardbot.settings import Settings, environment, load_settings


@dataclass(frozen=True)
class AgentChoice:
    """The settings that choose an agent and its sandbox, and the variables that it may inherit."""

    settings: Mapping[str, object]
    environ: Mapping[str, str]


def scripted(**settings: object) -> AgentChoice:
    """A script of the demo's own, which is safe to run where there is no sandbox."""
    if Sandbox("bubblewrap", hidden=[], restricted=True).problem():
        settings |= {"sandbox": "none"}
    return AgentChoice(settings, {"PATH": os.environ.get("PATH", os.defpath)})


def real(agent: str) -> AgentChoice:
    """One of the operator's agents. No other setting of theirs counts."""
    own = load_settings()
    settings = own.model_dump(include={"sandbox", "agents_file", "toolchains", "agent_command"})
    settings |= own.model_dump(include={"network"}, exclude_unset=True)
    return AgentChoice(settings | {"agent": agent}, environment())


@dataclass(frozen=True)
class Installation:
    github: StandIn
    service: Service
    url: str
    people: Mapping[str, Reviewer]

    @property
    def confinement(self) -> str:
        settings = self.service.settings
        if settings.sandbox == "bubblewrap":
            return f"in bubblewrap, with the network {settings.network}"
        return "WITHOUT a sandbox"

    async def is_idle(self) -> bool:
        await self.github.deliveries_settled()
        sent = len(self.github.deliveries)
        return await self.service.worker.is_idle() and sent == len(self.github.deliveries)


@contextlib.asynccontextmanager
async def installed(
    folder: Path, github: StandIn, agent: AgentChoice, teammates: tuple[str, ...] = ()
) -> AsyncIterator[Installation]:
    """Run the service on a stand-in that is serving. You administer the repository."""
    roles = {YOU: "admin"} | dict.fromkeys(teammates, "write")
    async with contextlib.AsyncExitStack() as stack:
        people = {}
        for login, role in roles.items():
            headers = {"Authorization": f"Bearer {github.add_user(login, role, member_of='acme')}"}
            http = httpx.AsyncClient(base_url=github.api_url, headers=headers, trust_env=False)
            people[login] = Reviewer(await stack.enter_async_context(http))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        settings = _settings(github, folder, agent, local_url(listener))
        service = await asyncio.to_thread(Service, settings, agent.environ)
        stack.callback(service.close)
        _require_agent(service)
        configure_logging(service.redactor, stack.enter_context((folder / "log").open("w")))
        url = await stack.enter_async_context(serving(service, listener))
        github.allow_sign_in(url)
        github.webhook_url = f"{url}/webhooks/github"
        yield Installation(github, service, url, people)


def _settings(github: StandIn, folder: Path, agent: AgentChoice, url: str) -> Settings:
    values: dict[str, object] = {
        name: field.default for name, field in Settings.model_fields.items()
    }
    values |= {
        name.removeprefix("BOARDBOT_").lower(): value for name, value in github.env().items()
    }
    values |= {"data_dir": folder / "data", "writes_per_minute": 0, "public_url": url}
    values |= agent.settings
    if values["sandbox"] == "bubblewrap" and "network" not in agent.settings:
        values["network"] = "restricted"
    return Settings(_env_file=None, **values)  # type: ignore[arg-type]


def _require_agent(service: Service) -> None:
    if problem := service.sandbox.problem():
        raise OperatorError(problem)
    try:
        service.catalog.choose(None)
    except AgentUnavailable as error:
        raise OperatorError(str(error)) from None
