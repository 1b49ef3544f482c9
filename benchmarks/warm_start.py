"""How much sooner a repository's second ticket reaches its agent than its first.

The clock runs as in `dispatch`. The first ticket is merged before the others start.
"""

import subprocess
import time
from statistics import median

from benchmarks.figure import Figure
from benchmarks.gate import open_gate
from tests.builds import projects
from tests.builds.registry import serving
from tests.faults.rig import assemble

SAMPLES = 3


async def measure(name, tool, folder):
    subprocess.run(["scripts/download-projects"], check=True)
    with serving() as registry:
        async with assemble(folder) as rig, open_gate() as gate:
            rig.github.commit(projects.files_of(name, folder / "release"))
            node = rig.node(agent_command=gate.command)
            node.env |= registry.environ
            await node.start()
            rig.github.webhook_url = node.webhook_url
            await rig.idle()
            samples, downloads = [], []
            for _ in range(1 + SAMPLES):
                issue = await rig.stranger.opens()
                await rig.reaches(issue, "Backlog")
                registry.requests.clear()
                began = time.monotonic()
                await rig.writer.comments(issue, "/start")
                agent = await gate.arrival()
                samples.append(time.monotonic() - began)
                downloads.append(len(registry.downloads))
                if len(samples) == 1:
                    agent.finish()
                    await rig.reaches(issue, "In Review")
                    await rig.writer.comments(issue, "/merge")
                    await rig.reaches(issue, "Done")
                else:
                    await rig.writer.comments(issue, "/stop")
                    await agent.gone()
    first, later = samples[0], median(samples[1:])
    return Figure(
        f"A later ticket's time to its agent, against the first's: {name}, with {tool}",
        f"{later / first:.2f}: {later:.1f} s against {first:.1f} s; "
        f"{sum(downloads[1:])} downloads against {downloads[0]}",
        "at most a third",
        later <= first / 3 and not any(downloads[1:]),
    )
