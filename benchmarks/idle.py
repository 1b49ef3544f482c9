"""An idle service with 1,000 tickets that wait at a checkpoint.

They are copies of a stopped ticket, each with its issue and card. The figure is the service's CPU
time over 15 quiet seconds, plus that of one poll spread over the default minute between polls.
"""

import asyncio
import time

from benchmarks.copies import copy_ticket
from benchmarks.figure import Figure
from boardbot.clock import system_clock
from boardbot.settings import Settings
from boardbot.store.tables import jobs
from tests.faults.rig import assemble

TICKETS, SECONDS = 1000, 15
POLL_EVERY = Settings.model_fields["reconcile_seconds"].default


async def cost_of_a_poll(rig, node):
    calls, cpu = len(rig.github.requests), node.cpu_seconds()
    with rig.engine.begin() as connection:
        connection.execute(
            jobs.update().where(jobs.c.kind == "discover"), {"due_at": system_clock()}
        )
    await rig.idle()
    assert len(rig.github.requests) > calls, "it did not poll"
    return node.cpu_seconds() - cpu


async def measure(folder):
    async with assemble(folder) as rig:
        node = await rig.serve(agent_command="sleep 600")
        issue = await rig.writer.opens()
        await rig.reaches(issue, "In Progress")
        await rig.writer.comments(issue, "/stop")
        await rig.reaches(issue, "Pending Action")
        copy_ticket(rig, issue, TICKETS - 1)
        cpu, began = node.cpu_seconds(), time.monotonic()
        await asyncio.sleep(SECONDS)
        share = (node.cpu_seconds() - cpu) / (time.monotonic() - began)
        share += await cost_of_a_poll(rig, node) / POLL_EVERY
        megabytes = node.resident_megabytes()
    return Figure(
        "Idle with 1,000 waiting tickets",
        f"{share:.1%} of a core and {megabytes:.0f} MB",
        "under 3% and 200 MB",
        share < 0.03 and megabytes < 200,
    )
