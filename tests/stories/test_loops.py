"""Recurring work, on the controlled clock."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from tests.config.test_starter import filled_in
from tests.stories.scripted_agent import EDIT


def loop(schedule="30 2 * * *", zone="Europe/Berlin", steps="Look around."):
    return filled_in("loop", schedule=schedule, zone=zone, steps=steps)


async def reaches(team, moment):
    await team.waits(seconds=(moment - team.clock()).total_seconds())


async def test_a_loop_runs_its_steps_and_its_changes_arrive_as_a_ticket(either):
    team = either
    team.agent.will("echo 'Two are stale.'", EDIT, "echo 'None is.'", "echo 'Nothing to do.'")
    issue = await team.writer.opens("Tidy up", loop(steps="1. Find stale notes.\n2. /repo-report"))
    assert (issue.column, team.agent.turns) == ("In Progress", []) and "Next tick" in issue.status
    await reaches(team, (await team.ticket(issue)).loop.next_at)
    assert "Two are stale." in team.agent.prompts[1] and "Write a report" in team.agent.prompts[1]
    changes = team.issue(issue.number + 1)
    assert (changes.column, changes.pull.file("notes.txt")) == (team.review, "work\n")
    assert f"changes in #{changes.number}" in issue.status
    await team.writer.comments(issue, "/start")
    assert "Nothing to do." in issue.status and len(team.repo.pulls) == 1
    await team.writer.comments(changes, "/merge")
    assert changes.pull.state == "merged" and "Changes to review" not in issue.status
    assert (len(issue.posted()), issue.pulls) == (1, [])


async def test_a_schedule_holds_across_a_restart_and_a_change_of_the_clocks(team):
    year, berlin = team.clock().year + 1, ZoneInfo("Europe/Berlin")
    sunday = max(day for day in range(25, 32) if date(year, 10, day).weekday() == 6)
    team.agent.will(*["echo Fine."] * 4)
    issue = await team.writer.opens("Watch", loop())
    await team.stop()
    await reaches(team, datetime(year, 10, sunday - 1, 12, tzinfo=UTC))
    await team.start()
    assert len(team.agent.turns) == 1  # months of missed ticks
    await reaches(team, datetime(year, 10, sunday, 2, 31, tzinfo=berlin))
    await team.restart()
    await reaches(team, datetime(year, 10, sunday, 2, 31, tzinfo=berlin, fold=1))
    assert len(team.agent.turns) == 2 and " 02:30 Europe/Berlin" in issue.status
    await team.writer.comments(issue, "/park")
    await team.waits(days=3)
    assert (len(team.agent.turns), len(issue.posted())) == (2, 1) and "Paused" in issue.status


async def test_a_bad_or_unauthorised_schedule_starts_nothing(team):
    foreign = await team.stranger.opens(body=loop("* * * * *"))
    issue = await team.writer.opens(body=loop("at noon"))
    assert "`at noon`" in (reply := issue.reply()) and "0 9 * * mon-fri" in reply
    await team.waits(days=2)
    assert (issue.column, foreign.column, team.agent.turns) == ("Backlog", "Backlog", [])
    await team.writer.edits(issue, body=loop("@daily"))
    await team.writer.comments(issue, "/start")
    assert "Next tick" in issue.status and foreign.posted() == []
