"""From a webhook to boardbot's first write to GitHub, unpaced.

The clock runs from just before a person's API call until the stand-in has applied the write, so it
includes the stand-in's own time. Two acts are timed, 15 times each on an idle service: an issue
opened into Backlog, and `/status`.
"""

import time
from statistics import median

from benchmarks.figure import Figure
from tests.faults.rig import assemble, until

SAMPLES = 15


def is_write(call):
    if call.path == "/graphql":
        return call.body["query"].lstrip().startswith("mutation")
    return call.method != "GET" and not call.path.endswith("/access_tokens")


async def timed(rig, act):
    requests = rig.github.requests
    before, began = len(requests), time.monotonic()
    result = await act
    await until(lambda: any(map(is_write, requests[before:])), every=0.001)
    milliseconds = 1000 * (time.monotonic() - began)
    await rig.idle()
    return result, milliseconds


async def measure(folder):
    async with assemble(folder) as rig:
        rig.github.record = True
        await rig.serve()
        samples = []
        for _ in range(1 + SAMPLES):
            issue, opening = await timed(rig, rig.stranger.opens())
            _, command = await timed(rig, rig.writer.comments(issue, "/status"))
            samples.append((opening, command))
    opening, command = map(median, zip(*samples[1:], strict=True))
    return Figure(
        "Webhook to first GitHub write, median",
        f"{opening:.0f} ms for a new issue, {command:.0f} ms for a command",
        "under 150 ms",
        max(opening, command) < 150,
    )
