"""Whatever an earlier version left behind, this one finishes."""

import pytest

from tests.stories.team import assemble
from tests.upgrade.restore import restore
from tests.upgrade.save import FIXTURES

SAVED = sorted([*FIXTURES.glob("*[0-9].tar.xz"), *FIXTURES.glob("*[0-9]-postgresql.tar.xz")])


def test_there_is_a_fixture_for_each_database():
    assert {"postgresql" in path.name for path in SAVED} == {False, True}


@pytest.mark.slow
@pytest.mark.parametrize("fixture", SAVED, ids=lambda path: path.name)
async def test_saved_tickets_are_finished(fixture, tmp_path, request):
    async with assemble(tmp_path) as team:
        restore(fixture, team, tmp_path, request)
        team.agent.will(*(f"touch turn-{number}.txt" for number in range(3)))

        await team.start()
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
