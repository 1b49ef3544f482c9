"""Whatever an earlier version left behind, this one finishes."""

import json
import shutil
import subprocess
from datetime import datetime

import pytest

from tests.stories.team import assemble
from tests.upgrade import standin_state
from tests.upgrade.save import DUMP, FIXTURES

SAVED = sorted(FIXTURES.glob("*.tar.xz"))


def test_there_is_a_fixture_for_each_database():
    assert {"postgresql" in path.name for path in SAVED} == {False, True}


@pytest.mark.slow
@pytest.mark.parametrize("fixture", SAVED, ids=lambda path: path.name)
async def test_saved_tickets_are_finished(fixture, tmp_path, request):
    url = request.getfixturevalue("database_url") if "postgresql" in fixture.name else None
    async with assemble(tmp_path) as team:
        for folder in ("data", "github"):
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
        subprocess.run(["tar", "-xf", fixture, "--no-same-owner"], cwd=tmp_path, check=True)
        if url:
            restore = ["psql", "-qX", "-v", "ON_ERROR_STOP=1", "-f", tmp_path / DUMP, url]
            subprocess.run(restore, check=True)
        state = json.loads((tmp_path / "state.json").read_text())
        standin_state.load(team.github.world, state["github"])
        team.repo = team.github.world.repo("acme/shop")
        team.clock.advance((datetime.fromisoformat(state["now"]) - team.clock()).total_seconds())
        team.agent.will(*(f"touch turn-{number}.txt" for number in range(3)))

        await team.start(database_url=url)
        issues = [team.issue(n) for n in team.repo.issues if n not in team.repo.pulls]
        _, asking, held, running, _ = issues
        for issue in (asking, held):
            await team.writer.comments(issue, "/approve")
        for issue in issues:
            await team.writer.comments(issue, "/merge")

        assert {(issue.column, issue.pull.state) for issue in issues} == {("Done", "merged")}
        assert (running.pull.file("half.txt"), asking.pull.file("asked.txt")) == ("half", "asked\n")
        assert [len(issue.checkpoints) for issue in issues] == [1, 2, 2, 1, 1]
        assert len(team.agent.turns) == 3
