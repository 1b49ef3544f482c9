from tests.stories.conftest import idle_team, team

__all__ = ["idle_team", "team"]
