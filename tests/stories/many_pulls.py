"""Several tickets in review at once, for the stories and benchmarks of the merge train."""

LIST = "list.txt"
KEEP_BOTH = f"sed -i '/^[<=>|]\\{{7\\}}/d' {LIST}; echo 'Kept both lines.'"


async def on_one_file(team, count):
    await team.writer.pushes({LIST: "first\n"})
    team.agent.will(*(f"echo item{n} >> {LIST}; echo 'Added item {n}.'" for n in range(count)))
    issues = [await team.writer.opens(f"Item {n}") for n in range(count)]
    team.agent.will(*[KEEP_BOTH] * count)
    return issues


async def unrelated(team, count):
    team.agent.will(*(f"echo {n} > file{n}.txt; echo 'Added a file.'" for n in range(count)))
    return [await team.writer.opens(f"File {n}") for n in range(count)]


async def notices(team):
    """boardbot looks at GitHub, as it does every minute."""
    for _ in range(2):
        await team.waits(minutes=1)
        await team.polls()


def states(issues):
    return [issue.pull.state for issue in issues]


def on_main(team, path):
    return team.git(team.repo, "show", f"main:{path}").split()
