"""Ten pull requests land on one branch. The figures are counts, so the clock is a story's.

On one file, each adds a line at the end, and a scripted agent keeps both sides of a conflict.
People say `/merge` on every waiting ticket at once, or on one ticket until it has landed.
Under an up-to-date rule, each adds a file of its own, and gets one `/merge`.
"""

from benchmarks.figure import Figure
from tests.stories.many_pulls import LIST, notices, on_main, on_one_file, states, unrelated
from tests.stories.team import assemble

PULLS = 10


async def start(team):
    team.github.faults.lazy_mergeable = True
    await team.start()


async def waiting(team, issues):
    return [issue for issue in issues if (await team.ticket(issue)).checkpoint]


async def answer_all_at_once(team, issues):
    for _ in range(2 * PULLS):
        if not (asked := await waiting(team, issues)):
            return
        async with team.at_once():
            for issue in asked:
                await team.writer.comments(issue, "/merge")
        await notices(team)


async def answer_one_by_one(team, issues):
    for issue in issues:
        await answer_all_at_once(team, [issue])


async def land_on_one_file(folder, answer):
    """How many lines reached the base, and how many runs resolved conflicts."""
    folder.mkdir()
    async with assemble(folder) as team:
        await start(team)
        issues = await on_one_file(team, PULLS)
        await answer(team, issues)
        lines = on_main(team, LIST)
        landed = sum(f"item{n}" in lines and issues[n].column == "Done" for n in range(PULLS))
        return landed, len(team.agent.turns) - PULLS


async def measure_one_file(folder):
    together = await land_on_one_file(folder / "together", answer_all_at_once)
    in_turn = await land_on_one_file(folder / "in-turn", answer_one_by_one)
    return Figure(
        "Ten pull requests on one file",
        "{} land with {} resolution runs if answered at once; ".format(*together)
        + "{} with {} if one by one".format(*in_turn),
        "all, with at most 9",
        all(landed == PULLS and runs < PULLS for landed, runs in (together, in_turn)),
    )


async def measure_up_to_date(folder):
    async with assemble(folder) as team:
        await start(team)
        team.github.add_ruleset(required_checks=["test"], up_to_date=True)
        team.github.play_ci("test")
        issues = await unrelated(team, PULLS)
        team.github.finish_ci("success")
        async with team.at_once():
            for issue in issues:
                await team.writer.comments(issue, "/merge")
        builds = 0
        for _ in range(2 * PULLS):
            await notices(team)
            if "open" not in states(issues):
                break
            builds += team.github.finish_ci("success")
        landed, runs = states(issues).count("merged"), len(team.agent.turns) - PULLS
        asked = sum(len(issue.checkpoints) - 1 for issue in issues)
    return Figure(
        "Ten unrelated pull requests under an up-to-date rule",
        f"{landed} land with {runs} runs, {asked} further checkpoints and {builds} further builds",
        "all, with no run and no checkpoint",
        (landed, runs, asked) == (PULLS, 0, 0),
    )
