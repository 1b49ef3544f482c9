"""Fifty runs at once with a trivial agent.

Fifty issues are opened together. Each agent waits until all fifty processes exist; then all write
a file and end. From the first opening until the last ticket is In Review with its pull request, one
connection sends a 10 KB delivery 20 ms after each answer, and times the acknowledgements.
"""

import asyncio
import contextlib
import time
from statistics import quantiles

from benchmarks.acks import unstored
from benchmarks.figure import Figure
from benchmarks.gate import open_gate
from benchmarks.load import generator
from tests.faults.rig import assemble, until

RUNS = 50


def finished(issues):
    return sum(issue.column == "In Review" and len(issue.pulls) == 1 for issue in issues)


async def run_all(rig, gate):
    issues = [await rig.writer.opens() for _ in range(RUNS)]
    with contextlib.suppress(TimeoutError):
        for agent in [await gate.arrival() for _ in issues]:
            agent.finish()
        await until(lambda: finished(issues) == RUNS, every=0.25)
    return finished(issues)


async def measure(folder):
    async with assemble(folder) as rig, open_gate() as gate:
        node = await rig.serve(agent_command=gate.command, max_concurrent_runs=RUNS)
        async with generator(rig) as send:
            began, tallies = time.monotonic(), []
            runs = asyncio.create_task(run_all(rig, gate))
            while not runs.done():
                tallies.append(await send(node, connections=1, seconds=2, pause=0.02))
            seconds = time.monotonic() - began
        failed = unstored(rig, tallies) + sum(tally.refused for tally in tallies)
    latencies = [each for tally in tallies for each in tally.latencies]
    p99 = 1000 * quantiles(latencies, n=100, method="inclusive")[-1]
    return Figure(
        "50 runs at once with a trivial agent",
        f"{runs.result()} finish, in {seconds:.0f} s; p99 {p99:.0f} ms over {len(latencies)} "
        f"deliveries, of which {failed} failed",
        "all finish; acknowledgement p99 under 250 ms",
        runs.result() == RUNS and p99 < 250 and not failed,
    )
