"""The whole story with the real Claude Code adapter, against a scripted model."""

import pytest

from tests.agents.adapters.offline import offline
from tests.agents.adapters.pinned import environ_for
from tests.agents.adapters.scripted_model import Board, Say, ScriptedModel, Shell
from tests.stories.team import assemble


@pytest.mark.slow
@pytest.mark.timeout(300)
@offline
async def test_claude_asks_works_reworks_and_is_merged(tmp_path):
    async with ScriptedModel().serving() as model, assemble(tmp_path) as team:
        team.environ = environ_for("claude", model.url)
        await team.start(agent="claude", agent_command=None)

        model.will(Board("ask_questions", {"questions": ["Which currency?"]}), Say("Asked."))
        issue = await team.writer.opens("Add a cart total")
        assert "Which currency?" in issue.checkpoint
        await team.restart()

        model.will(Shell("echo euro > total.txt"), Say("Added the total."))
        await team.writer.comments(issue, "/answer Euro, please")
        assert all(
            text in model.last_request for text in ("ask_questions", "Asked.", "Euro, please")
        )
        assert ("Added the total." in issue.checkpoint, issue.column) == (True, "In Review")

        model.will(Shell("echo cents >> total.txt"), Say("Rounded."))
        await team.writer.comments(issue, "/request-changes round to cents")
        await team.writer.comments(issue, "/merge")
        assert (issue.stands, "$" in issue.status) == (("Done", "done", "reviewed"), True)
        assert team.git(team.repo, "show", "main:total.txt") == "euro\ncents\n"
