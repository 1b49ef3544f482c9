"""Acknowledgements a second, against those of a Probot app that does nothing.

Both get the same 10 KB deliveries over 32 connections: a warm-up, then turn about for three rounds,
of which the medians are compared. boardbot is on SQLite with its workers on, and has read its
backlog before each of Probot's turns. It is then killed, and every GUID that it acknowledged must
be in its database.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from benchmarks.load import generator
from boardbot.store import tables
from tests.faults.rig import Node, assemble, free_port

PROBOT = Path(__file__).parent / "probot"
ROUNDS, SECONDS, CONNECTIONS = 3, 2, 32


async def start_probot(rig):
    install = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run(install, cwd=PROBOT, stdout=sys.stderr, check=True)
    app, port = rig.github.env(), free_port()
    env = {name: app[f"BOARDBOT_{name}"] for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET")}
    env |= {"PATH": os.environ["PATH"], "PORT": str(port)}
    env |= {"LOG_LEVEL": "error", "NODE_ENV": "production"}
    node = Node(["node", str(PROBOT / "server.js")], env, rig.folder / "probot", "ready", port)
    rig.nodes.append(node)
    await node.start()
    return node


def unstored(rig, tallies):
    stored = {row.guid for row in rig.rows(tables.deliveries, tables.deliveries.c.error.is_(None))}
    return sum(guid not in stored for tally in tallies for guid in tally.acknowledged)


async def measure(folder):
    async with assemble(folder) as rig:
        service, probot = await rig.serve(), await start_probot(rig)
        ours, theirs = [], []
        async with generator(rig) as send:
            for _ in range(1 + ROUNDS):
                theirs.append(await send(probot, connections=CONNECTIONS, seconds=SECONDS))
                await rig.idle()
                ours.append(await send(service, connections=CONNECTIONS, seconds=SECONDS))
                await rig.idle()
        await service.kill()
        lost = unstored(rig, ours)
    assert not any(tally.refused for tally in theirs), "Probot refused deliveries"
    rate, yardstick = (median(tally.rate for tally in side[1:]) for side in (ours, theirs))
    refused = sum(tally.refused for tally in ours)
    effort = max(tally.cpu_seconds / tally.seconds for tally in theirs + ours)
    return Figure(
        "Acknowledgements a second, stored durably",
        f"{rate / yardstick:.2f}: {rate:,.0f} against {yardstick:,.0f}; {lost} not stored, "
        f"{refused} refused; the generator took up to {effort:.0%} of a core",
        "at least 0.4 of a no-op Probot",
        rate / yardstick >= 0.4 and not lost and not refused,
    )
