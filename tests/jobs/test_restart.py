"""The next start takes up whatever a stop or a crash left unfinished."""

import pytest

from boardbot.jobs.job_types import Job
from boardbot.store import jobs
from tests.stories.databases import POSTGRES


async def test_a_job_cut_short_by_a_stop_runs_again(scheduler):
    scheduler.may_finish.clear()
    async with scheduler.running():
        await scheduler.request()
        await scheduler.called(1)
    scheduler.may_finish.set()
    async with scheduler.running():
        await scheduler.advance(0)
    assert (scheduler.calls, await scheduler.row()) == (["a", "a"], None)


@pytest.mark.skipif(bool(POSTGRES), reason="on PostgreSQL, every job has always had a DBOS job")
async def test_a_row_that_dbos_does_not_know_is_taken_up(scheduler):
    """Release 0.1.0 started background jobs without DBOS, and a crash left only their rows."""
    row = jobs.JobRow(Job.SYNC, "a", job_id="left-by-a-crash")
    await scheduler.database.write(lambda tx: jobs.add(tx, row))
    async with scheduler.running():
        await scheduler.idle()
    assert (scheduler.calls, await scheduler.row()) == (["a"], None)


async def test_a_job_that_woke_nobody_is_taken_up(scheduler, monkeypatch):
    """On SQLite, a command in another process cannot wake the service."""
    async with scheduler.running():
        await scheduler.request("first")
        await scheduler.idle()
        monkeypatch.setattr("boardbot.store.signals.send", lambda tx, queue: None)
        scheduler.queue.wake = lambda queue: None
        await scheduler.request("unannounced")
        await scheduler.idle()
    assert scheduler.calls == ["first", "unannounced"]


async def test_a_run_that_was_queued_before_the_start_runs_once(scheduler):
    await scheduler.request(kind=Job.RUN)
    async with scheduler.running():
        await scheduler.idle()
    assert scheduler.calls == ["a"]
