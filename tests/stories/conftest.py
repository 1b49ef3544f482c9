import httpx
import pytest

from boardbot.demo.github import StandIn
from tests.stories.puppet import Puppet
from tests.stories.team import Clock, Team


@pytest.fixture
async def idle_team(tmp_path):
    """Everything but the service, for a story that begins before it starts."""
    clock = Clock()
    hub = StandIn(tmp_path / "github", clock=clock)
    async with (
        httpx.AsyncClient(trust_env=False, verify=False) as http,
        hub.serving(),
        Puppet(http).serving() as agent,
    ):
        team = Team(hub, clock, agent, http, tmp_path)
        try:
            yield team
            troubles = await team.troubles() if team.service else []
        finally:
            await team.stop()
    assert troubles == []


@pytest.fixture
async def team(idle_team):
    await idle_team.start()
    return idle_team


@pytest.fixture
async def five(team):
    await team.admin.configures("layout: five")
    return team


@pytest.fixture(params=["seven", "five"])
async def either(request, team):
    """Either layout, with new tickets starting by themselves."""
    if request.param == "five":
        await team.admin.configures("layout: five\ndefault_column: In Progress")
    team.waiting, team.review, team.dropped = {
        "seven": ("Pending Action", "In Review", "Discarded"),
        "five": ("Review", "Review", "Done"),
    }[request.param]
    return team
