"""Every kind of ticket that a release saved is read whole, left as it was, and carried on."""

import json
import re

import pytest

from boardbot.bootstrap import open_database
from boardbot.settings import Settings
from boardbot.stats.query import Query
from boardbot.stats.report import report
from tests.stories.people import Issue, Pull, reactions
from tests.stories.scripted_agent import calls
from tests.stories.team import assemble
from tests.upgrade import catalogue
from tests.upgrade.restore import restore
from tests.upgrade.save import FIXTURES

SAVED = sorted(FIXTURES.glob("*-catalogue*.tar.xz"))
# Version 0.1.0 showed these as Done. They go back to review until they have merged.
MID_MERGE = ("Merge after checks", "Merge in the queue")


def test_there_is_a_catalogue_for_each_database():
    assert {"postgresql" in path.name for path in SAVED} == {False, True}


@pytest.mark.slow
@pytest.mark.parametrize("archive", SAVED, ids=lambda path: path.name)
async def test_every_saved_ticket_is_read_whole_and_carried_on(archive, tmp_path, request):
    async with assemble(tmp_path) as team:
        saved = restore(archive, team, tmp_path, request)
        issues = by_title(team)
        for issue in issues.values():
            issue.replies()  # the saved ones count as read
        moving = {*saved["interrupted"], *MID_MERGE}
        at_rest = [issue for title, issue in issues.items() if title not in moving]
        before = {issue.model.title: shown(issue) for issue in at_rest}

        await check_first_stats(team, tmp_path)
        await team.start(**catalogue.settings(tmp_path))

        assert {issue.model.title: shown(issue) for issue in at_rest} == before
        await check_records(team, saved, moving)
        for carry_on in (
            interrupted_work,
            merges,
            endings,
            checkpoints,
            inputs,
            origins,
            long_histories,
            types,
        ):
            await carry_on(team, by_title(team))
        await check_last_stats(team)


async def check_first_stats(team, folder):
    """As `boardbot stats` does it, before the service has started."""
    settings = Settings(data_dir=folder / "data", database_url=team.settings["database_url"])
    with open_database(settings) as database:
        found = await report(database, Query(), team.clock())
    assert (found.merged, found.rejected, found.dropped, found.finished) == (1, 1, 2, 1)
    assert (found.no_rework_share, found.time_to_merge.tickets) == (1, 1)
    assert found.time_to_merge.agent > 0
    assert [each.cause for each in found.blocked] == ["failed", "rounds"]


async def check_last_stats(team):
    found = await catalogue.api(team, "stats")
    merged = [pull for repo in team.repos for pull in repo.pulls.values() if pull.merged_at]
    assert found["merged"] == found["time_to_merge"]["tickets"] == len(merged)


def by_title(team):
    tickets = [
        (Pull if number in repo.pulls else Issue)(team, model)
        for repo in team.repos
        for number, model in repo.issues.items()
        if number not in repo.pulls or model.cards
    ]
    found = {ticket.model.title: ticket for ticket in tickets}
    assert len(found) == len(tickets), "An issue was opened twice."
    return found


def shown(issue):
    """What GitHub shows of a ticket, but for its comments' wording, which may change."""
    return {
        "stands": (issue.stands, issue.state, len(issue.model.timeline)),
        "comments": [(comment.id, reactions(comment)) for comment in issue.model.comments],
        "pulls": [(pull.number, pull.state, pull.model.head_sha) for pull in issue.pulls],
    }


async def check_records(team, saved, moving):
    records = await catalogue.records(team)
    for ticket_id, record in saved["records"].items():
        if record["title"] not in moving:
            # The first poll may store what it finds.
            assert record.pop("updated_at", "") <= records[ticket_id]["updated_at"]
            check_keeps(record, records[ticket_id])
    check_keeps(saved["interactions"], (await catalogue.api(team, "interactions"))["interactions"])


def check_keeps(old, new):
    assert without_ports(with_keys_of(old, new)) == without_ports(old)


def with_keys_of(old, new):
    """`new` without the keys that a later version has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: with_keys_of(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(with_keys_of, old, new))
    return new


def without_ports(value):
    return json.loads(re.sub(r"(?<=127\.0\.0\.1):\d+", "", json.dumps(value)))


async def prompt_after(team, issue, comment, turn="echo Done."):
    """The prompt of the one turn that a comment leads to."""
    turns = len(team.agent.turns)
    team.agent.will(turn)
    await team.admin.comments(issue, comment)
    (prompt,) = team.agent.prompts[turns:]
    return prompt


async def interrupted_work(team, issues):
    assert len(team.agent.turns) == 4
    for title in ("Unread command", "Unread label", "Unread drag", "Unread issue"):
        assert issues[title].stands == ("In Review", "in-review"), title
    assert any("Use decimals." in p and "See above." in p for p in team.agent.prompts)
    assert "edit" in issues["Unread command"].reply()
    assert issues["Unread close"].stands == ("Discarded", "discarded")
    assert "Answer: Yen" in await prompt_after(team, issues["Unread tick"], "/answer 2: VAT")

    misspelt, wrong, *_ = issues["Unsent replies"].replies()
    assert "/approve" in misspelt and "Dollar" in wrong
    (accepted,) = [c for c in issues["Unsent replies"].model.comments if c.body.startswith("/set")]
    assert reactions(accepted) == ["+1"]
    assert "Two." in issues["Unsent answer"].reply()
    assert issues["Unsent issue"].stands == ("Backlog", "backlog")
    assert "Round it." in issues["Unsent issue"].model.body


async def merges(team, issues):
    checked, queued = map(issues.get, MID_MERGE)
    await team.waits(minutes=5)
    assert {(each.column, each.pull.state) for each in (checked, queued)} == {("In Review", "open")}
    team.github.check_run(checked.pull.model.head_sha, "tests", "success")
    team.github.advance_merge_queue()
    await team.settle()
    assert {(each.column, each.pull.state) for each in (checked, queued)} == {("Done", "merged")}


async def endings(team, issues):
    rejected = issues["Rejected"]
    await team.writer.reopens(rejected)
    assert "reject" in rejected.reply()
    assert (rejected.stands, rejected.state) == (("Discarded", "rejected"), "not_planned")
    await team.admin.comments(issues["Merged"], "/merge")
    assert "merged" in issues["Merged"].reply()
    await team.writer.reopens(issues["Discarded"])
    assert issues["Discarded"].stands == ("In Review", "in-review")
    await team.admin.comments(issues["Signed off"], "/merge")
    assert issues["Signed off"].pull.state == "merged"


async def checkpoints(team, issues):
    for title, comment, heard in [
        ("Review", "/request-changes More.", "Prices are in cents."),
        ("Interim", "/approve", "Half."),
        ("Text plan", "/approve", "The steps of the Text plan."),
        ("Flow plan", "/approve", "Read the cart"),
        ("Page plan", "/approve", "The steps of the Page plan."),
        ("Questions", "/answer 2: Duty", "Answer: Yen"),
        ("Action", "/approve", "Drop the old table"),
        ("Paused", "/approve", "Waiting."),
        ("Stopped", "/approve", "Stopped"),
        ("Blocked", "/approve", "It broke."),
        ("Edited request", "/approve", "The second text."),
    ]:
        assert heard in await prompt_after(team, issues[title], comment), title
        assert issues[title].column == "In Review", title
    assert issues["Action"].pull.file("notes.txt") == "work\n"
    assert issues["Blocked"].pull.file("tries.txt") == "try\n" * 3

    plan = calls("submit_plan", graph={"nodes": [{"id": "a", "label": "Sum it"}]})
    assert "flow_plan" in await prompt_after(team, issues["Mode"], "/approve", plan)
    async with team.at_once():
        for title in ("Tool", "Push", "Discard"):
            await team.admin.comments(issues[title], "/approve")
    assert "Allowed once." in issues["Tool"].checkpoint
    assert issues["Push"].pull.file(".github/workflows/a.yml") == "on: push\n"
    assert issues["Discard"].stands == ("Discarded", "discarded")


async def inputs(team, issues):
    issue = issues["Inputs"]
    ship, deploy, prices = (await catalogue.api(team, "interactions"))["interactions"]
    again = {"repo": "acme/shop", "issue": issue.number, "description": "Deploy?", "key": "deploy"}
    assert await catalogue.api(team, "interactions", again | {"buttons": ["Go", "No"]}) == deploy
    await team.admin.ticks(issue.posted("input")[0], "Wait")
    await team.admin.comments(issue, f"/input {prices['id']} 2: VAT")
    ship, _, prices = (await catalogue.api(team, "interactions"))["interactions"]
    assert ship["choice"] == "Wait"
    assert [question["answer"] for question in prices["questions"]] == [["Euro"], ["VAT"]]


async def origins(team, issues):
    team.github.tokens["acme-alerts"] = team.github.add_classic_token("acme-alerts")
    await team.person("acme-alerts").closes(issues["Alert"])
    assert "still open" in issues["Alert"].pull.reply()
    async with team.at_once():
        for title in ("Alert", "Parent", "Pull request", "Another repository"):
            await team.admin.comments(issues[title], "/merge")
        await team.admin.comments(issues["Five columns"], "/approve")
    assert (issues["Subtask to do"].column, issues["Subtask to do"].state) == ("Done", "completed")
    assert (issues["Pull request"].state, issues["Five columns"].column) == ("merged", "Done")
    assert issues["Alert"].pull.state == "merged"
    docs = team.github.world.repo("acme/docs")
    assert team.git(docs, "show", "main:elsewhere.txt") == "work\n"


async def long_histories(team, issues):
    reworked, chat = issues["Reworked"], issues["Chat"]
    prompt = await prompt_after(team, reworked, "/request-changes Last.", "echo last >> notes.txt")
    assert all(f"Rework {n}." in prompt for n in range(catalogue.REWORKS))
    assert reworked.pull.file("notes.txt") == "work\n" * (catalogue.REWORKS + 1) + "last\n"
    assert len(reworked.checkpoints) == catalogue.REWORKS + 2
    prompt = await prompt_after(team, chat, "And then?", "echo 'That is all.'")
    assert all(f"Answer {n}." in prompt for n in range(catalogue.CHAT_TURNS))
    assert "That is all." in chat.reply()


async def types(team, issues):
    assert "Write a report" in await prompt_after(team, issues["Command"], "/request-changes More.")
    await prompt_after(team, issues["Goal"], "/approve", "echo work >> notes.txt")
    assert "The objective is met" in issues["Goal"].checkpoint

    await prompt_after(team, issues["Part 1"], "/merge")
    await team.admin.comments(issues["Part 2"], "/approve")
    assert "2 of 2 done" in issues["Epic"].checkpoint

    turns = len(team.agent.turns)
    team.agent.will("echo 'None is stale.'", "echo 'Nothing to do.'")
    await team.waits(days=1)
    first, second = team.agent.prompts[turns:]
    assert "Find stale notes." in first and "Write a report" in second
    assert all(text in issues["Loop"].status for text in ("Nothing to do.", "Changes to review"))
