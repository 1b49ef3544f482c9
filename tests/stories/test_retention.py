"""The database neither grows without bound nor slows down as it fills."""

import os
import re

import sqlalchemy as sa

from boardbot.store import retention, tables
from tests.stories.databases import POSTGRES
from tests.stories.test_loops import loop, reaches


async def test_old_rows_go_but_the_record_stays_and_nothing_is_applied_twice(team, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    issue = await team.writer.opens()
    await team.admin.reviews(issue.pull, "REQUEST_CHANGES", "Round to cents")
    remark = await team.writer.comments(issue, "A remark")
    await team.writer.edits(issue, assignees=["write"])
    await team.polls()
    ticket, rows = await team.ticket(issue), len(await team.rows(tables.inbox))
    cached = tables.records.c.key.startswith("cache:")
    passing = [(tables.deliveries,), (tables.transcripts,), (tables.records, cached)]

    await team.waits(days=29)
    assert all([await team.rows(*which) for which in passing])
    assert team.service.tickets.queue.forget_finished() < 5  # only what ran since the tidying
    await team.waits(days=2)
    assert not any([await team.rows(*which) for which in passing])
    assert len(await team.rows(tables.inbox)) < rows
    assert await team.ticket(issue) == ticket

    team.without_webhooks()
    await team.writer.edits_comment(remark, "A remark, edited")
    await team.writer.calls("PATCH", issue.pull.api, {"title": "Polled again"})
    await team.polls()
    assert ((await team.ticket(issue)).agent.notes, len(team.agent.turns)) == (
        ticket.agent.notes,
        2,
    )


def query_plan(connection, statement, values):
    if not POSTGRES:
        return [
            row.detail
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
        ]
    # Or it would rightly scan tables that are this small, even where an index could serve.
    connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
    return connection.exec_driver_sql(f"EXPLAIN {statement}", values).scalars().all()


async def test_no_query_of_a_ticket_s_life_scans_a_table_that_grows(team):
    engine, queries = team.service.tickets.database.engine, {}

    @sa.event.listens_for(engine, "before_cursor_execute")
    def note(connection, cursor, statement, parameters, context, many):
        if " WHERE " in statement.replace("\n", " ") and not many:
            queries[statement] = parameters

    issue = await team.writer.opens()
    await team.polls()
    await team.writer.comments(issue, "/merge")
    await team.service.worker.wake_if_any_active()  # its timer may not have fired by now
    with engine.connect() as connection:
        plans = {
            statement: query_plan(connection, statement, values)
            for statement, values in dict(queries).items()
        }
    grows = re.compile(
        r"(SCAN|Seq Scan on) (tickets|inbox|deliveries|records|transcripts|outbox|jobs)\b"
    )
    assert len(plans) > 20
    assert {q: plan for q, plan in plans.items() if any(map(grows.search, plan))} == {}


async def test_work_that_could_not_be_saved_is_kept_for_the_retention_period(team):
    issue = await team.writer.opens()
    (folder,) = team.settings["data_dir"].glob("workspaces/*")
    (folder / "unsaved-work").mkdir()
    await team.writer.comments(issue, "/reject")
    await team.waits(days=29)
    assert [path.name for path in folder.iterdir()] == ["unsaved-work"]
    await team.waits(days=2)
    assert not folder.exists()


async def test_a_loop_s_home_is_emptied_once_it_is_a_week_old(team):
    team.agent.will(*["echo x >> ~/talks; wc -l < ~/talks"] * 3)
    issue = await team.writer.opens("Watch", loop())
    for _ in range(2):
        await reaches(team, (await team.ticket(issue)).loop.next_at)
    (made,) = team.settings["data_dir"].glob("workspaces/*/home-made")
    os.utime(made, (0, 0))
    await reaches(team, (await team.ticket(issue)).loop.next_at)
    assert [result.text for result in (await team.ticket(issue)).loop.results] == ["1", "2", "1"]
