"""A failing job is retried at growing intervals, and then given up on."""

from sqlalchemy import exc

from boardbot.jobs.job_types import Job
from boardbot.jobs.worker import MAX_FAILURES
from boardbot.store import jobs


async def test_waits_double_to_a_limit_and_then_the_job_is_given_up_on(scheduler):
    scheduler.outcomes, waits = [ValueError("no")] * MAX_FAILURES, []
    async with scheduler.running():
        await scheduler.request()
        await scheduler.idle()
        while (row := await scheduler.row()).due_at:
            waits.append((row.due_at - scheduler.now).total_seconds())
            await scheduler.advance(waits[-1])
        assert waits == [2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900]
        assert (row.failures, row.error) == (12, "ValueError('no')")

        await scheduler.database.write(scheduler.queue.retry_failed)
        await scheduler.idle()
    assert (len(scheduler.calls), await scheduler.row()) == (13, None)


async def test_polling_is_never_given_up_on(scheduler):
    scheduler.outcomes = [ValueError()]
    row = jobs.JobRow(Job.DISCOVER, "", due_at=scheduler.now, failures=MAX_FAILURES)
    await scheduler.database.write(lambda tx: jobs.add(tx, row))
    async with scheduler.running():
        await scheduler.advance(0)
    assert ((await scheduler.row("", Job.DISCOVER)).due_at - scheduler.now).total_seconds() == 900


async def test_a_database_outage_is_not_a_failure_of_the_job(scheduler):
    scheduler.outcomes = [exc.TimeoutError()]
    async with scheduler.running():
        await scheduler.request()
        await scheduler.idle()
    assert (scheduler.calls, await scheduler.row()) == (["a", "a"], None)
