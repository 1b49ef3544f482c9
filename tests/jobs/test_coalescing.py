"""Requests for one job share a run, and none is lost."""

from datetime import timedelta

from boardbot.jobs.job_types import Job


async def test_requests_before_the_start_make_one_run(scheduler):
    for _ in range(5):
        await scheduler.request()
    async with scheduler.running():
        await scheduler.idle()
    assert (scheduler.calls, await scheduler.row()) == (["a"], None)


async def test_requests_during_a_run_make_one_more_after_it(scheduler):
    scheduler.may_finish.clear()
    async with scheduler.running():
        await scheduler.request()
        await scheduler.called(1)
        for _ in range(5):
            await scheduler.request()
        await scheduler.request("b")
        await scheduler.called(2)
        assert scheduler.calls == ["a", "b"]
        scheduler.may_finish.set()
        await scheduler.idle()
    assert scheduler.calls == ["a", "b", "a"]


async def test_a_slow_sync_does_not_hold_up_the_same_tickets_events(scheduler):
    scheduler.may_finish.clear()
    async with scheduler.running():
        await scheduler.request(kind=Job.SYNC)
        await scheduler.called(1)
        await scheduler.request(kind=Job.APPLY)
        await scheduler.called(2)
        assert scheduler.calls == ["a", "a"]


async def test_the_earliest_time_asked_for_counts(scheduler):
    async with scheduler.running():
        for seconds in (90, 30, 60):
            await scheduler.request(at=scheduler.now + timedelta(seconds=seconds))
        await scheduler.advance(29)
        assert scheduler.calls == []
        await scheduler.advance(1)
        assert scheduler.calls == ["a"]
