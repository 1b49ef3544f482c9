"""What one ticket adds to the statistics."""

from datetime import timedelta

import pytest

from boardbot.tickets import events as e
from boardbot.tickets.model.adoption import Shown
from boardbot.tickets.model.agent import Session
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.timing import Phase
from boardbot.tickets.results import Ending, agent_and_model, blocks_of, result_of
from tests.stats.past import checks
from tests.tickets.driver import PULL, STRANGER, TEXT, A, B, TicketDriver


class Driver(TicketDriver):
    """Time passes only when it is told to."""

    def send(self, kind, **details):
        self.now -= timedelta(seconds=10)
        return super().send(kind, **details)

    def after(self, minutes):
        return self.wait(minutes=minutes)

    def works(self, minutes, work=A):
        return self.claim().after(minutes).finish(work)

    def merges(self):
        return self.say("/merge").pull("merged")

    def delayed(self, waits_for):
        return self.send(e.MergeDelayed, commit=self.ticket.code.work.commit, waits_for=waits_for)

    @property
    def result(self):
        return result_of(self.ticket)

    def minutes(self, *, timed=True):
        ticket = self.ticket if timed else self.ticket.model_copy(update={"timing": None})
        result = result_of(ticket)
        assert result.is_estimated is not timed
        return {phase: seconds / 60 for phase, seconds in result.seconds.items() if seconds}


@pytest.mark.parametrize(
    ("story", "ending"),
    [
        (lambda d: d.finish(), None),
        (lambda d: d.finish().merges(), Ending.MERGED),
        (lambda d: d.finish().pull("merged"), Ending.MERGED),
        (lambda d: d.finish().merges().reopen(), Ending.MERGED),
        (lambda d: d.finish().merges().reopen().close(completed=False), Ending.MERGED),
        (lambda d: d.finish().say("/approve"), Ending.AWAITING_MERGE),
        (lambda d: d.finish().say("/approve").pull("closed"), Ending.DROPPED),
        (lambda d: d.finish().say("/reject").pull("closed"), Ending.REJECTED),
        (lambda d: d.finish().close(completed=False), Ending.DROPPED),
        (lambda d: d.finish().close(completed=False).reopen(), None),
        (lambda d: d.finish().close(completed=False).reopen().post().merges(), Ending.MERGED),
        (lambda d: d.finish().send(e.Gone, how="deleted"), Ending.DROPPED),
        (lambda d: d.end().say("/approve"), Ending.FINISHED),
    ],
)
def test_how_a_ticket_ended(story, ending):
    result = story(Driver()).result
    assert (result and result.ending) == ending


def test_containers_and_subtasks_do_not_count():
    for labels in (["type:epic"], ["type:chat"]):
        assert Driver(*labels).close(completed=False).result is None
    subtask = Driver(opening={"parent": 3, "origin": "agent"})
    assert subtask.send(e.ParentMoved, stage="dropped").result is None


def test_a_ticket_that_no_agent_worked_on_has_only_its_ending():
    driver = Driver(by=STRANGER).close(completed=False)
    assert (driver.result.ending, driver.result.had_agent) == (Ending.DROPPED, False)
    assert agent_and_model(driver.ticket) == ("(no agent)", "(no agent)")


def test_a_merge_that_was_read_back_from_github_counts_with_no_time():
    driver = Driver().finish().after(60)
    driver.ticket.code.pull = PULL.model_copy(update={"state": "merged"})
    result = driver.send(
        e.Adopted, shown=Shown(text=TEXT, state="completed", labels=("done",))
    ).result
    assert (result.ending, result.at, result.merges) == (Ending.MERGED, driver.now, 1)
    assert result.seconds is None


def test_a_ticket_belongs_to_the_moment_of_its_merge():
    driver = Driver().finish().say("/approve").after(60).pull("merged")
    merged_at = driver.now
    assert driver.after(60).reopen().post().after(60).say("/approve").result.at == merged_at


def test_requests_for_changes_that_one_run_hears_are_one_round():
    driver = Driver().finish().say("/request-changes One.").say("/request-changes Two.").finish(B)
    assert driver.say("/approve").result.rework == 1
    assert driver.say("/request-changes Three.").finish(A).merges().result.rework == 2


def test_rounds_count_though_the_agent_says_nothing():
    driver = Driver().finish()
    for work in (B, A):
        driver.say("/request-changes More.").end(work=work, summary="").push()
    assert driver.merges().result.rework == 2


def test_repairs_and_answers_are_not_rework():
    driver = Driver().ask().say("/approve").end(failure=Cause.VERIFY).finish()
    result = checks(driver, "failed").finish(B).merges().result
    assert (result.rework, result.repairs) == (0, {Cause.VERIFY: 1, Cause.CHECKS: 1})


def test_the_phases_add_up_to_the_time_from_the_start_to_the_merge():
    driver = Driver("backlog").after(5000).label("todo")
    started = driver.now
    checks(driver.after(1).works(10), "pending").after(4)
    checks(driver, "failed").after(2).works(20, B)
    checks(checks(driver, "pending").after(8), "passed").after(100).say("/merge")
    driver.delayed("reviews").after(200).send(e.TrainChecked, behind=3).after(16).pull("merged")
    assert driver.minutes() == {Phase.QUEUE: 19, Phase.AGENT: 30, Phase.CI: 12, Phase.PEOPLE: 300}
    assert sum(driver.result.seconds.values()) == (driver.now - started).total_seconds()


@pytest.mark.parametrize(("minutes", "phase"), [(9, Phase.CI), (600, Phase.PEOPLE)])
def test_checks_first_seen_when_over_ran_since_the_push_unless_that_was_long_ago(minutes, phase):
    driver = checks(Driver().finish().after(minutes), "passed").merges()
    assert driver.minutes() == {phase: minutes}


def test_an_ignored_check_is_no_wait_for_ci():
    driver = checks(Driver(checks={"ignore": ["ci"]}).finish(), "pending").after(9).merges()
    assert driver.minutes() == {Phase.PEOPLE: 9}


def test_an_event_that_arrives_late_takes_no_time_away():
    driver = Driver().works(10)
    driver.pull("merged", at=driver.now - timedelta(minutes=5))
    assert driver.minutes() == driver.minutes(timed=False) == {Phase.AGENT: 10}


@pytest.mark.parametrize(
    ("story", "queue", "agent", "people"),
    [
        (lambda d: d.after(1).works(2).after(4), 1, 2, 4),
        (lambda d: d.say("/park").after(999).say("/start").after(1).works(2).after(4), 1, 2, 4),
        (lambda d: d.works(2).after(4).say("/request-changes x").after(1).works(8, B), 1, 10, 4),
        (
            lambda d: (
                d.works(2).say("/approve").after(4).say("/request-changes x").after(1).works(8, B)
            ),
            1,
            10,
            4,
        ),
        (
            lambda d: (
                d.claim().after(2).say("/stop").post().after(4).say("/approve").after(1).works(8)
            ),
            1,
            10,
            4,
        ),
        (
            lambda d: d.claim().after(2).end(failure=Cause.FAILED).after(1).works(8).after(4),
            1,
            10,
            4,
        ),
        (
            lambda d: d.after(1).works(2).after(4).close(completed=False).after(99).reopen().post(),
            1,
            2,
            4,
        ),
    ],
)
def test_a_timeline_gives_the_same_times_where_no_check_ran(story, queue, agent, people):
    driver = story(Driver()).merges()
    wanted = {Phase.QUEUE: queue, Phase.AGENT: agent, Phase.PEOPLE: people}
    assert driver.minutes() == driver.minutes(timed=False) == wanted


def test_a_timeline_shows_ci_only_after_the_merge_was_asked_for():
    driver = checks(Driver().finish(), "pending").after(4).say("/merge").delayed("checks").after(8)
    assert driver.pull("merged").minutes() == {Phase.CI: 12}
    assert driver.minutes(timed=False) == {Phase.PEOPLE: 4, Phase.CI: 8}


def test_a_ticket_that_merges_twice_counts_once_without_the_time_between():
    driver = Driver().works(2).merges().after(999).reopen().post().after(4)
    assert driver.minutes() == {Phase.AGENT: 2}
    result = driver.say("/request-changes It broke.").works(8, B).merges().result
    assert (result.merges, result.rework, result.at) == (2, 1, driver.now)
    assert driver.minutes() == driver.minutes(timed=False) == {Phase.AGENT: 10, Phase.PEOPLE: 4}


def test_a_ticket_keeps_the_agent_and_model_of_its_last_run_when_defaults_change():
    driver = Driver(model="small").claim(agent="claude").finish()
    driver.policy = driver.policy.model_copy(update={"agent": "codex", "model": None})
    assert agent_and_model(driver.say("/approve").ticket) == ("claude", "small")
    driver.say("/request-changes More.").claim(agent="codex").finish(B)
    assert agent_and_model(driver.ticket) == ("codex", "(default)")


def test_an_older_ticket_has_only_the_agent_and_model_that_it_names():
    ticket = Driver(agent="codex", model="small").finish().ticket
    ticket.agent.last_worker = None
    assert agent_and_model(ticket) == ("(unknown)", "(unknown)")
    ticket.agent.session = Session(agent="claude", id="1")
    ticket.fields = ticket.fields.model_copy(update={"model": "large"})
    assert agent_and_model(ticket) == ("claude", "large")


def test_each_block_has_its_own_cause_and_time():
    driver = Driver().end(failure=Cause.STALLED)
    first = driver.now
    driver.after(60).say("/approve").running().agent(e.RunEnded, failure=Cause.DISK)
    found = [(block.cause, block.at) for block in blocks_of(driver.ticket)]
    assert found == [(Cause.STALLED, first), (Cause.DISK, driver.now)]


def test_a_block_that_is_shown_again_after_a_reopening_counts_once():
    driver = Driver().end(failure=Cause.STALLED)
    assert len(blocks_of(driver.after(5).close(completed=False).reopen().post().ticket)) == 1
    driver.after(5).say("/park").say("/start").end(failure=Cause.STALLED)
    assert len(blocks_of(driver.ticket)) == 2
