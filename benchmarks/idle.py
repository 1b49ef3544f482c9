"""An idle service with 1,000 tickets that wait at a checkpoint.

They are copies of a stopped ticket, each with its issue and card. The service's CPU time is taken
over 20 s. It polls once in that time, which is three times as often as by default.
"""

import asyncio
import time

from benchmarks.copies import copy_ticket
from benchmarks.figure import Figure
from tests.faults.rig import assemble

TICKETS, SECONDS = 1000, 20


async def measure(folder):
    async with assemble(folder) as rig:
        node = await rig.serve(agent_command="sleep 600", reconcile_seconds=SECONDS)
        issue = await rig.writer.opens()
        await rig.reaches(issue, "In Progress")
        await rig.writer.comments(issue, "/stop")
        await rig.reaches(issue, "Pending Action")
        copy_ticket(rig, issue, TICKETS - 1)
        calls, cpu, began = len(rig.hub.requests), node.cpu_seconds(), time.monotonic()
        await asyncio.sleep(SECONDS)
        share = (node.cpu_seconds() - cpu) / (time.monotonic() - began)
        megabytes = node.resident_megabytes()
        assert len(rig.hub.requests) > calls, "it did not poll"
    return Figure(
        "Idle with 1,000 waiting tickets",
        f"{share:.1%} of a core and {megabytes:.0f} MB",
        "under 3% and 200 MB",
        share < 0.03 and megabytes < 200,
    )
