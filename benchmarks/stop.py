"""From `/stop` to no process.

The clock runs from just before the comment is posted until the agent's connection to the benchmark
closes. The figure is the slowest of three. For another machine, a `serve` and a `worker` with their
own data folders share a PostgreSQL, and only runs on the worker count.
"""

import asyncio
import time

from benchmarks.figure import Figure
from benchmarks.gate import open_gate
from tests.faults.postgres import private_cluster
from tests.faults.rig import assemble, until

SAMPLES = 3
_MOST_TICKETS = 15


async def time_stop(rig, issue, agent):
    await rig.reaches(issue, "In Progress")
    began = time.monotonic()
    await rig.writer.comments(issue, "/stop")
    await agent.gone()
    seconds = time.monotonic() - began
    await rig.reaches(issue, "Pending Action")
    return seconds


async def measure(folder):
    async with assemble(folder) as rig, open_gate() as gate:
        await rig.serve(agent_command=gate.command)
        samples = []
        for _ in range(SAMPLES):
            issue = await rig.writer.opens()
            samples.append(await time_stop(rig, issue, await gate.arrival()))
    return Figure("`/stop` to no process", f"{max(samples):.2f} s", "under 1 s", max(samples) < 1)


async def measure_elsewhere(folder):
    with private_cluster() as cluster:
        async with assemble(folder, cluster.url) as rig, open_gate() as here, open_gate() as there:
            await asyncio.gather(
                rig.serve(agent_command=here.command, max_concurrent_runs=_MOST_TICKETS),
                rig.node("worker", agent_command=there.command).start(),
            )
            samples = []
            for _ in range(_MOST_TICKETS):
                issue = await rig.writer.opens()
                await until(lambda: here.arrivals.qsize() or there.arrivals.qsize())
                if there.arrivals.qsize():
                    samples.append(await time_stop(rig, issue, await there.arrival()))
                else:  # left running, it makes the worker the less busy of the two
                    await here.arrival()
                if len(samples) == SAMPLES:
                    break
    assert samples, "the worker took no run"
    return Figure(
        "`/stop` to no process, from another machine",
        f"{max(samples):.2f} s",
        "under 2 s",
        max(samples) < 2,
    )
