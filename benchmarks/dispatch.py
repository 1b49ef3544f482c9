"""From dispatch to the agent's process, with a warm mirror of 5,000 files of 4 KB.

The clock runs from just before `/start` is posted on a Backlog ticket until the sandboxed agent
connects to the benchmark. A first ticket warms the mirror; the figure is the median of three more.
"""

import time
from random import Random
from statistics import median

from benchmarks.figure import Figure
from benchmarks.gate import open_gate
from tests.faults.rig import assemble

FILES, SAMPLES = 5000, 3


async def measure(folder):
    async with assemble(folder) as rig, open_gate() as gate:
        random = Random(0)
        rig.github.commit(
            {f"src/{n // 50}/{n}.txt": random.randbytes(2048).hex("\n", 40) for n in range(FILES)}
        )
        await rig.serve(agent_command=gate.command)
        samples = []
        for _ in range(1 + SAMPLES):
            issue = await rig.stranger.opens()
            await rig.reaches(issue, "Backlog")
            began = time.monotonic()
            await rig.writer.comments(issue, "/start")
            agent = await gate.arrival()
            samples.append(time.monotonic() - began)
            agent.finish()
            await rig.reaches(issue, "In Review")
    seconds = median(samples[1:])
    return Figure(
        "Dispatch to the agent's process, warm mirror of 5,000 files",
        f"{seconds:.2f} s ({samples[0]:.2f} s cold)",
        "under 1.5 s",
        seconds < 1.5,
    )
