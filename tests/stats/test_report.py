"""The sums over many tickets, from a database."""

import contextlib
import io
from datetime import timedelta
from functools import partial

import pytest
from rich.console import Console

from boardbot.stats.query import GROUPINGS, BadQuery, read_query
from boardbot.stats.report import report, report_and_weeks
from boardbot.stats.terminal import render
from boardbot.store import history, listing, repositories, results, tickets
from boardbot.store.database import Database
from boardbot.store.repositories import Repository
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.values import Work
from tests.stats.test_results import Driver
from tests.stories.databases import fresh_database
from tests.tickets.driver import START, STRANGER, A, B

NOW = START + timedelta(weeks=3)
SHOP, DOCS = (
    Repository(id=number, installation_id=1, full_name=name, since=START)
    for number, name in ((1, "acme/Shop"), (2, "acme/docs"))
)


@pytest.fixture
def database(tmp_path):
    with (
        fresh_database(tmp_path) as url,
        contextlib.closing(Database(url or f"sqlite:///{tmp_path}/boardbot.db")) as database,
    ):
        for repository in (SHOP, DOCS):
            database.write_now(partial(repositories.save, repository=repository))
        yield database


def save(database, number, driver, repository=SHOP, now=NOW):
    issue = driver.ticket.issue.model_copy(
        update={"number": number, "repository_id": repository.id}
    )
    ticket = driver.ticket.model_copy(update={"issue": issue})
    database.write_now(lambda tx: tickets.save(tx, ticket, driver.policy, now))


def ask(database, repo=None, since=None, by=None, visible=None):
    return report(database, read_query(repo, since, by, NOW), NOW, visible)


def printed(found, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(render(found, width))
    return console.file.getvalue()


def worked(usd, minutes=10, agent="claude", **policy):
    driver = Driver(**policy).claim(agent=agent).after(minutes)
    return driver.end(work=A, spend=Spend(usd=usd)).push()


@pytest.fixture
def month(database):
    reworked = worked(3, 20).after(30).say("/request-changes More.").claim(agent="claude").finish(B)
    stalled = Driver().end(failure=Cause.STALLED).say("/approve").end(failure=Cause.STALLED)
    drivers = [
        worked(1).merges(),
        reworked.merges(),
        worked(2).say("/reject"),
        Driver(by=STRANGER).close(completed=False),
        worked(4).say("/approve"),
        stalled,
        Driver().end(failure=Cause.TIMED_OUT),
    ]
    for number, driver in enumerate(drivers):
        save(database, number, driver)
    late = worked(0, 30, "command", model="[b]x\x1b[2J\0").wait(weeks=2).merges()
    save(database, 1, late, DOCS)
    save(database, 2, Driver().end(failure=Cause.TIMED_OUT), DOCS)


async def test_the_figures_of_a_month(database, month):
    found = await ask(database)
    assert (found.merged, found.rejected, found.dropped, found.awaiting_merge) == (3, 1, 1, 1)
    assert (found.without_agent["dropped"], found.without_agent["merged"]) == (1, 0)
    assert (found.no_rework_share, found.rework_rounds) == (0.6667, 1)
    assert found.cost.model_dump() == {
        "usd": 10,
        "usd_rejected_and_dropped": 2,
        "usd_per_merged_pr": 3,
        "usd_per_merged_pr_alone": 2,
        "unpriced_tickets": 1,
        "unpriced_tokens": 0,
    }
    time = found.time_to_merge
    assert (time.agent, time.ci, time.people, time.queue) == (1200, 0, (14 * 86400 + 1800) / 3, 0)
    assert (time.total, found.median_time_to_merge) == (time.agent + time.people, 3000)
    assert (await ask(database, "acme/shop")).median_time_to_merge == (600 + 3000) / 2
    blocked = [(each.cause, each.tickets, each.times) for each in found.blocked]
    assert blocked == [("timed_out", 2, 2), ("stalled", 1, 2)]


async def test_each_grouping_divides_the_same_tickets(database, month):
    whole, names = await ask(database), {}
    for by in GROUPINGS:
        found = await ask(database, by=by)
        assert found.model_copy(update={"by": None, "groups": []}) == whole
        assert sum(group.ended for group in found.groups) == whole.ended
        names[by] = {group.name: group.merged for group in found.groups}
    assert names == {
        "repo": {"acme/Shop": 2, "acme/docs": 1},
        "agent": {"claude": 2, "command": 1, "(no agent)": 0},
        "model": {"(default)": 2, "[b]x\x1b[2J": 1, "(no agent)": 0},
        "type": {"task": 3},
        "week": {"2025-12-29": 2, "2026-01-05": 0, "2026-01-12": 1, "2026-01-19": 0},
    }
    text = printed(await ask(database, by="model"))
    assert "[b]x[2J" in text and "\x1b" not in text and "…" not in text


async def test_the_page_gets_the_same_report_with_its_weeks(database, month):
    weeks = (await ask(database, by="week", visible=[SHOP])).groups
    for by in (None, "week", "agent"):
        both = await report_and_weeks(database, read_query(None, None, by, NOW), NOW, [SHOP])
        assert both == (await ask(database, by=by, visible=[SHOP]), weeks)


async def test_a_cost_that_nobody_reported_is_not_zero(database, month):
    found = await ask(database, since="2w")
    assert (found.merged, found.cost.usd, found.cost.usd_per_merged_pr) == (1, None, None)
    assert "unknown" in printed(found) and "$" not in printed(found)


async def test_an_empty_period_says_so_and_has_no_rates(database, month):
    found = await ask(database, since="1d", by="week")
    assert (found.merged, found.groups, found.blocked) == (0, [], [])
    assert {found.no_rework_share, found.rework_rounds_per_merged, found.time_to_merge} == {None}
    assert printed(found).splitlines()[1:] == [
        "No tickets were merged, rejected or dropped in this period."
    ]


async def test_only_visible_repositories_are_counted_or_named(database, month):
    found = await ask(database, by="repo", visible=[DOCS])
    assert (found.merged, len(found.groups), len(found.blocked)) == (1, 1, 1)
    assert (await ask(database, visible=[])).ended == 0
    assert (await ask(database, " https://github.com/ACME/shop.git ")).repo == "acme/Shop"
    with pytest.raises(BadQuery, match=r"Give OWNER/REPO, one of: acme/docs\.$"):
        await ask(database, "acme/shop", visible=[DOCS])


async def test_a_ticket_is_counted_again_when_it_changes_though_no_time_has_passed(
    database, monkeypatch
):
    monkeypatch.setattr(results, "BATCH", 2)
    driver = worked(1).close(completed=False)
    for number in range(5):
        save(database, number, driver)
    assert (await ask(database)).dropped == 5
    save(database, 4, driver.reopen().post())
    save(database, 3, driver.merges())
    found = await ask(database)
    assert (found.dropped, found.merged) == (3, 1)


async def test_history_that_was_archived_counts(database):
    driver = Driver(limits={"runs": 100}).end(failure=Cause.STALLED).say("/approve").finish()
    for number in range(30):
        driver.after(60).say("/request-changes More.").works(1, Work(commit=f"{number:040}"))
    driver.merges().ticket.timing = None
    driver.ticket = database.write_now(partial(history.archive, ticket=driver.ticket))
    assert driver.ticket.archived.timeline and driver.ticket.archived.notes
    save(database, 7, driver)
    found = await ask(database)
    assert (found.rework_rounds, found.time_to_merge.agent, len(found.blocked)) == (30, 1800, 1)


async def test_paging_by_change_loses_nothing_though_the_clock_steps_back(database):
    def page(since, after=""):
        asked = {"repository_id": 1, "stage": None, "limit": 2, "updated_since": since}
        return database.read(partial(listing.page, after=after, **asked))

    save(database, 9, Driver(), now=START)
    for number in (3, 2, 4):
        save(database, number, Driver())
    first = await page(NOW)
    save(database, 1, Driver(), now=NOW - timedelta(minutes=5))
    save(database, 3, Driver())
    second = await page(first[-1].updated_at, first[-1].ticket.id)
    third = await page(second[-1].updated_at, second[-1].ticket.id)
    assert [each.ticket.issue.number for each in first + second + third] == [3, 2, 4, 1, 3]
