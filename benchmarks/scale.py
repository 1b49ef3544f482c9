"""The cost of one event with 50,000 tickets stored, against 500.

The stored tickets are copies of a merged one, with its events and transcript. An event is an issue
opened into Backlog, or `/status` on it, taken until the service is idle. Its cost is the service's
CPU time, over 30 events at each size, in one process.
"""

from benchmarks.calls import take_to_merged
from benchmarks.copies import copy_ticket
from benchmarks.figure import Figure
from tests.faults.rig import assemble

FEW, MANY, PAIRS = 500, 50_000, 15


async def cost(rig, node, pairs):
    before = node.cpu_seconds()
    for _ in range(pairs):
        issue = await rig.stranger.opens()
        await rig.reaches(issue, "Backlog")
        await rig.writer.comments(issue, "/status")
        await rig.idle()
        assert issue.posted("reply")
    return 1000 * (node.cpu_seconds() - before) / (2 * pairs)


async def measure(folder):
    async with assemble(folder) as rig:
        node = await rig.serve()
        original = await take_to_merged(rig)
        await cost(rig, node, 2)  # warms its caches
        costs = []
        for size in (FEW, MANY):
            copy_ticket(rig, original, size - len(rig.repo.issues) + len(rig.repo.pulls))
            costs.append(await cost(rig, node, PAIRS))
    few, many = costs
    return Figure(
        "Cost of one event with 50,000 tickets stored, against 500",
        f"{many / few:.2f} times: {many:.0f} ms of CPU against {few:.0f}",
        "at most 1.5 times",
        many / few <= 1.5,
    )
