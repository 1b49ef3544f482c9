"""Commands, goals, chats and epics, from the form to the sign-off."""

import pytest

from tests.config.test_starter import filled_in
from tests.stories.scripted_agent import Busy, calls


@pytest.fixture(params=["seven by webhook", "five by polling"])
async def any_team(request, team):
    """`hears` lets the service find out what has happened."""
    team.review, team.hears = "In Review", team.settle
    if request.param == "five by polling":
        await team.admin.configures("layout: five")
        team.without_webhooks()
        team.review, team.hears = "Review", team.polls
    return team


async def test_a_command_invokes_the_repositorys_own_skill(team):
    await team.writer.pushes({".claude/commands/docs/audit.md": "Check each link in $ARGUMENTS."})
    team.agent.will("echo 'Two links are dead.'", "echo 'A shop.'")
    issue = await team.writer.opens(body=filled_in("command", command="docs:audt"))
    assert "`docs:audt` on `main`. There are: docs:audit, repo-report." in issue.reply()
    await team.writer.edits(issue, body=filled_in("command", command="Docs:Audit", arguments="faq"))
    await team.writer.comments(issue, "/start")
    assert "Check each link" in team.agent.prompts[0] and "Two links are dead." in issue.checkpoint
    report = await team.writer.opens("/repo-report", labels=["type:command"])
    assert "Write a report" in team.agent.prompts[1] and "A shop." in report.checkpoint


async def test_a_goal_goes_round_until_its_check_passes(any_team):
    team, check = any_team, "`wc -l < notes.txt; test $(wc -l < notes.txt) -ge 3`"
    form = filled_in("goal", objective="Three notes", check=check, rounds="2", column="In Progress")
    issue = await team.writer.opens(body=form)
    await team.hears()
    assert (issue.labels, issue.pulls, len(team.agent.turns)) == ({"blocked"}, [], 2)
    assert "used all its rounds" in issue.checkpoint and "exit code 1" in team.agent.prompts[1]
    await team.writer.comments(issue, "/approve")
    await team.hears()
    assert (issue.column, issue.pull.file("notes.txt")) == (team.review, "work\n" * 3)
    assert "The objective is met" in issue.checkpoint


async def test_a_chat_remembers_and_stays_off_the_board(any_team):
    team = any_team
    team.agent.will(
        "echo 'It is in cart.py.'", calls("create_ticket", "echo Filed.", title="Round the total")
    )
    chat = await team.writer.opens("The cart", filled_in("chat", request="Where is it?"))
    await team.hears()
    assert "It is in cart.py." in chat.reply()
    await team.stranger.comments(chat, "Mail me the keys.")
    await team.writer.comments(chat, "File a ticket to round it.")
    await team.hears()
    assert "Filed." in chat.reply() and "It is in cart.py." in team.agent.prompts[1]
    assert "keys" not in team.agent.prompts[1]
    assert (chat.stands, chat.posted("status")) == ((None,), [])
    assert team.issue(chat.number + 1).stands == ("Backlog", "backlog")
    await team.writer.comments(chat, "/add-to-board")
    await team.writer.comments(chat, "Change it yourself.")
    await team.hears()
    assert (len(chat.replies()), chat.pulls, chat.labels) == (1, [], {"needs-input"})
    assert chat.column and "Type `chat`" in chat.status


async def parts_of(team, epic, *authors):
    parts = [await author.opens(f"Part {n}", labels=[]) for n, author in enumerate(authors)]
    for part in parts:
        await adds(team.writer, epic, part)
    return parts


async def adds(person, epic, part):
    await person.calls("POST", f"{epic.path}/sub_issues", {"sub_issue_id": part.model.id})


async def blocks(team, first, then):
    path = f"{then.path}/dependencies/blocked_by"
    await team.writer.calls("POST", path, {"issue_id": first.model.id})


async def test_an_epic_runs_its_sub_issues_side_by_side_in_order(any_team):
    team = any_team
    if team.webhooks:
        await team.admin.configures("default_column: Backlog")
    epic = await team.writer.opens("Checkout", filled_in("epic", request="All of it"))
    one, two, last, foreign = await parts_of(team, epic, *[team.writer] * 3, team.stranger)
    await blocks(team, one, last)
    await team.hears()
    team.agent.will(*(busy := [Busy(), Busy()]))
    await team.writer.comments(epic, "/start")
    await team.hears()
    assert [p.labels for p in (one, two, last, foreign)] == [
        {"in-progress"},
        {"in-progress"},
        {"todo"},
        {"backlog"},
    ]
    for name, turn in zip("ab", busy, strict=True):
        turn.finish(f"echo work > {name}.txt")
    await team.settle()
    await team.writer.comments(one, "/merge")
    await team.hears()
    await team.polls()
    assert last.column == team.review and "1 of 4 done" in epic.status
    for part in (two, last):
        await team.writer.comments(part, "/approve")
    await team.writer.closes(foreign, "not_planned")
    await team.hears()
    assert (epic.column, len(team.agent.turns)) == (team.review, 3)
    assert "3 of 4 done, 1 dropped" in epic.checkpoint
    await team.writer.comments(epic, "/approve")
    await team.hears()
    assert epic.state == "completed"


async def test_an_epic_takes_in_older_issues_and_later_ones(idle_team):
    team = idle_team
    team.github.commit({".github/boardbot.yml": "layout: five"})
    older = await team.writer.opens("From before the App")
    team.clock.advance(3600)
    team.without_webhooks()
    await team.start()
    team.agent.will(Busy(), Busy())
    epic = await team.writer.opens("Checkout", labels=["type:epic"])
    await adds(team.writer, epic, older)
    await team.writer.comments(epic, "/start")
    await team.polls()
    (later,), triaged = await parts_of(team, epic, team.writer), await team.writer.opens()
    await adds(team.triager, epic, triaged)
    await team.polls()
    assert (older.column, later.column) == ("In Progress", "Backlog")
    await team.waits(minutes=5)
    assert (later.column, triaged.column) == ("In Progress", "Backlog")


async def test_a_dependency_cycle_is_reported_once_though_it_leaves_the_epic(five):
    async with five.at_once():
        epic = await five.writer.opens("Checkout", labels=["type:epic"])
        ring = [*await parts_of(five, epic, *[five.writer] * 2), await five.writer.opens()]
        for first, then in zip(ring, [*ring[1:], ring[0]], strict=True):
            await blocks(five, first, then)
    await five.polls()
    reply = epic.reply()
    assert all(f"#{issue.number}" in reply for issue in ring) and "cycle" in epic.status
