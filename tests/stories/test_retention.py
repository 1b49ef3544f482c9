"""The database neither grows without bound nor slows down as it fills."""

import re

import pytest
import sqlalchemy as sa

from boardbot.store import retention, tables
from tests.stories.databases import POSTGRES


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
    assert team.service.desk.queue.forget_finished() < 5  # only what ran since the tidying
    await team.waits(days=2)
    assert not any([await team.rows(*which) for which in passing])
    assert len(await team.rows(tables.inbox)) < rows
    assert await team.ticket(issue) == ticket

    team.without_webhooks()
    await team.writer.edits_comment(remark, "A remark, edited")
    await team.writer.calls("PATCH", issue.pull.api, {"title": "Polled again"})
    await team.polls()
    assert ((await team.ticket(issue)).notes, len(team.agent.turns)) == (ticket.notes, 2)


@pytest.mark.skipif(bool(POSTGRES), reason="PostgreSQL rightly scans tables that are this small")
async def test_no_query_of_a_ticket_s_life_scans_a_table_that_grows(team):
    engine, queries = team.service.desk.database.engine, {}

    @sa.event.listens_for(engine, "before_cursor_execute")
    def note(connection, cursor, statement, parameters, context, many):
        if " WHERE " in statement.replace("\n", " ") and not many:
            queries[statement] = parameters

    issue = await team.writer.opens()
    await team.polls()
    await team.writer.comments(issue, "/merge")
    with engine.connect() as connection:
        plans = {
            statement: [
                row.detail
                for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
            ]
            for statement, values in dict(queries).items()
        }
    grows = re.compile(r"SCAN (tickets|inbox|deliveries|records|transcripts|outbox|jobs)\b")
    assert len(plans) > 20
    assert {q: plan for q, plan in plans.items() if any(map(grows.match, plan))} == {}
