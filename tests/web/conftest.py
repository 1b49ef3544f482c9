import pytest

from tests.stories.conftest import idle_team as idle_team


@pytest.fixture
async def team(idle_team):
    await idle_team.start()
    idle_team.github.allow_sign_in(idle_team.url)
    return idle_team
