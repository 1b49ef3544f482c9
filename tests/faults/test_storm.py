"""The short fault run. `benchmarks/run --only faults` is the long one."""

from dataclasses import replace

import pytest

from boardbot.store import tables
from tests.faults import stories
from tests.faults.driver import Plan, Run
from tests.faults.rig import assemble
from tests.faults.verdict import verdict

pytestmark = pytest.mark.slow


@pytest.mark.timeout(300)
async def test_nothing_is_lost_or_doubled(tmp_path):
    async with assemble(tmp_path) as rig:
        run = Run(rig, Plan(tickets=len(stories.STORIES), kills=3))
        assert await run.play() == []
        assert run.injected["kills"] == 3
        assert len(run.injected) == 7, f"some kind of fault never struck: {run.injected}"
        await rig.nodes[0].kill()
        check_that_the_verdict_sees_damage(rig, run.scenarios)


def check_that_the_verdict_sees_damage(rig, scenarios):
    scenario = next(scenario for scenario in scenarios if scenario.story is stories.reworked)
    issue = scenario.issue.model

    def park_an_event():
        with rig.engine.begin() as connection:
            connection.execute(tables.inbox.update().values(state="parked"))

    damages = {
        "reactions to /merge": scenario.expected.accepted[-1].reactions.clear,
        "doubled comments": lambda: issue.comments.append(scenario.issue.posted("status")[0]),
        "replies": lambda: scenario.expected.refused.append(scenario.expected.accepted[0]),
        "pull requests": lambda: rig.repo.pulls.update({999: replace(scenario.issue.pull.model)}),
        "merges on main": lambda: rig.github.commit({"again.txt": "merged"}),
        "work: ": lambda: rig.github.commit({scenario.file: "worked"}),
        "column and labels: (None": issue.cards[0].values.clear,
        "column and labels: (None,)": issue.labels.clear,
        "parked in inbox": park_an_event,
    }
    for finding, damage in damages.items():
        assert finding not in "\n".join(verdict(rig, scenarios))
        damage()
        assert finding in "\n".join(verdict(rig, scenarios))
