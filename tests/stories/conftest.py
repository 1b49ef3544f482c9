import pytest

from tests.stories.team import assemble


@pytest.fixture
async def idle_team(tmp_path):
    """Everything but the service, for a story that begins before it starts."""
    async with assemble(tmp_path) as team:
        yield team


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
