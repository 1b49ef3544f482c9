"""The time that the statistics take with 50,000 ended tickets, over two years and 20 repositories.

Each grouping is asked of the API and of the page, for all time, just after a ticket has changed.
A request's time is the median of 5, and the figure is the slowest request's. The first request
of all counts every ticket, as after an upgrade, and is timed apart.
"""

import time
from statistics import median

from benchmarks.figure import Figure
from boardbot.clock import system_clock
from boardbot.stats.query import GROUPINGS
from boardbot.store import tables
from tests.faults.rig import assemble
from tests.stats.past import store_past
from tests.web.visitor import signed_in

TICKETS, REPOSITORIES, WEEKS, TOKEN = 50_000, 20, 104, "the-benchmark-api-token"
PATIENT = {"timeout": {"read": 600}}


async def measure(folder, database_url=None):
    async with assemble(folder, database_url) as rig:
        repos = [rig.github.add_repo(f"acme/app-{n}") for n in range(REPOSITORIES)]
        node = await rig.serve(api_token=TOKEN)
        rig.url = node.url
        rig.github.allow_sign_in(node.url)
        visitor = await signed_in(rig, "admin")
        store_past(rig.engine, [repo.id for repo in repos], TICKETS, system_clock(), WEEKS)

        async def timed(path):
            began, cpu = time.perf_counter(), node.cpu_seconds()
            reply = await visitor.get(
                path, headers={"Authorization": f"Bearer {TOKEN}"}, extensions=PATIENT
            )
            taken = 1000 * (time.perf_counter() - began), 1000 * (node.cpu_seconds() - cpu)
            if path.startswith("/api"):
                assert sum(reply.json()[n] for n in ("merged", "rejected", "dropped")) == TICKETS
            else:
                assert all(repo.full_name in reply.text for repo in repos) and "<rect" in reply.text
            return taken

        async def typical(path):
            rounds = []
            for _ in range(5):
                change_one(rig)
                rounds.append(await timed(path))
            return *map(median, zip(*rounds, strict=True)), path

        first, first_cpu = await timed("/api/v1/stats")
        api = max([await typical(f"/api/v1/stats?by={by}") for by in ("", *GROUPINGS)])
        page = max([await typical(f"/stats?by={by}") for by in ("", *GROUPINGS)])
    once = f"; {first / 1000:.0f} s ({first_cpu / 1000:.0f} of CPU) once, to count them all"
    return [
        Figure(
            f"Statistics of 50,000 tickets {where}, at the slowest grouping",
            f"{wall:.0f} ms, with {cpu:.0f} of CPU, for `{path}`{more}",
            "under 300 ms",
            wall < 300,
        )
        for where, (wall, cpu, path), more in (("in the API", api, once), ("on the page", page, ""))
    ]


def change_one(rig):
    tickets = tables.tickets
    changed = tickets.update().where(tickets.c.node_id == "past-1000")
    with rig.engine.begin() as connection:
        connection.execute(changed.values(updated_at=system_clock()))
