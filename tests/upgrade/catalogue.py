"""Makes a ticket of every type, at every checkpoint and in every end state.

`test_catalogue.py` finds each one by its title, so a title never changes.
"""

import json
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import tests.agents.adapters
from tests.config.test_starter import filled_in
from tests.stories.people import Pull
from tests.stories.scripted_agent import EDIT, Busy, calls

API_TOKEN = "the-catalogue-api-token"
REWORKS, CHAT_TURNS = 15, 30
_CONFIG = """
limits: {repairs: 1}
intake:
  rules: [{name: alerts, author: acme-alerts, label: alert, column: To Do}]
"""
_QUESTIONS = [
    {"text": "Which currency?", "kind": "one", "options": ["Euro", "Yen"]},
    {"text": "Which taxes?", "kind": "many", "options": ["VAT", "Duty"]},
]
_GRAPH = {
    "nodes": [{"id": "a", "label": "Read the cart"}, {"id": "b", "label": "Sum it"}],
    "edges": [{"source": "a", "target": "b"}],
}
_DELETE = "mutation($id: ID!) { deleteIssue(input: {issueId: $id}) { clientMutationId } }"


def settings(folder):
    """The service's settings, with an agent that asks permission for a tool call."""
    fake = Path(*tests.agents.adapters.__path__, "fake_acp.py")
    call = {"kind": "other", "title": "deploy", "rawInput": {"to": "production"}}
    command = [sys.executable, "-I", str(fake), "ask", json.dumps(call)]
    agents = folder / "agents.yml"
    agents.write_text(json.dumps({"asker": {"protocol": "acp", "command": command}}))
    return {"api_token": API_TOKEN, "agents_file": agents}


async def api(team, path, body=None):
    response = await team.http.request(
        "POST" if body else "GET",
        f"{team.url}/api/v1/{path}",
        json=body,
        headers={"Authorization": f"Bearer {API_TOKEN}"},
    )
    assert response.is_success, response.text
    return response.json()


async def records(team):
    """Each ticket's public record, by id."""
    listed = await api(team, "tickets")
    assert listed["next"] is None
    return {each["id"]: await api(team, f"tickets/{each['id']}") for each in listed["tickets"]}


async def fill(team, database_url):
    """Returns what the service says of its tickets, and which of them are in mid-work."""
    for login in ("acme-alerts", "late"):
        team.github.add_user(login, "write", member_of="acme")
    team.github.commit({".github/boardbot.yml": _CONFIG})
    for branch in ("checked", "queued"):
        await team.admin.pushes({"branch.txt": branch}, branch, start="main")
    team.github.protect("checked", required_checks=["tests"])
    team.github.protect("queued", merge_queue=True)
    team.github.add_repo("acme/docs", {".github/boardbot.yml": "layout: five"})
    team.github.set_permission("write", "write", repo="acme/docs")
    await team.start(database_url=database_url, **settings(team.settings["data_dir"].parent))
    for add in (_types, _origins, _checkpoints, _inputs, _endings, _merges, _long_histories):
        await add(team)
    await team.polls()
    interrupted = await _interrupted(team)
    reported = {
        "records": await records(team),
        "interactions": (await api(team, "interactions"))["interactions"],
        "interrupted": [issue.model.title for issue in interrupted],
    }
    # The jobs that GitHub's failures delayed begin again, and are cut off.
    team.clock.advance(60)
    await team.service.worker.start_due()
    return reported


async def _task(team, title, *turns, then=(), **fields):
    """By default its agent adds a file of its own, so that no two pull requests conflict."""
    team.agent.will(*turns or [f"echo work > '{title}.txt'; echo 'Added a file.'"])
    issue = await team.writer.opens(title, **fields)
    for comment in then:
        await team.admin.comments(issue, comment)
    return issue


async def _types(team):
    steps = "1. Find stale notes.\n2. /repo-report"
    form = filled_in("loop", schedule="30 2 * * *", zone="Europe/Berlin", steps=steps)
    await _task(team, "Loop", "echo 'Two are stale.'", "touch tidied.txt", body=form)
    await team.waits(seconds=_until_tick(team))

    await _task(team, "Command", "echo 'A shop.'", body=filled_in("command", command="repo-report"))
    check = "`wc -l < notes.txt; test $(wc -l < notes.txt) -ge 3`"
    form = filled_in("goal", objective="Three notes", check=check, rounds="2", column="In Progress")
    await _task(team, "Goal", EDIT, EDIT, body=form)

    epic = await team.writer.opens("Epic", filled_in("epic", request="All of it", column="Backlog"))
    first, second = [await team.writer.opens(f"Part {n}", labels=["backlog"]) for n in (1, 2)]
    for part in (first, second):
        await team.writer.calls("POST", f"{epic.path}/sub_issues", {"sub_issue_id": part.model.id})
    blocker = {"issue_id": first.model.id}
    await team.writer.calls("POST", f"{second.path}/dependencies/blocked_by", blocker)
    await team.writer.comments(epic, "/start")


def _until_tick(team):
    tick = team.clock().astimezone(ZoneInfo("Europe/Berlin")).replace(hour=2, minute=31)
    return (tick - team.clock()).total_seconds() % (24 * 3600)


async def _origins(team):
    async def split(run):
        await run.call("create_subtask", title="Subtask done")
        await run.call("create_subtask", title="Subtask to do")
        await run.call("tag_ticket", tag="done", subtask="S1")
        await run.call("create_ticket", title="Made by an agent", body="Later.")
        return "touch parent.txt"

    await _task(team, "Parent", split)
    await team.stranger.opens("Backlog")
    await team.person("acme-alerts").opens("Alert", "The disk is full.", labels=["alert"])
    await team.writer.pushes({"tax.txt": "19"}, "tax", start="main")
    request = {"title": "Pull request", "head": "tax", "base": "main"}
    made = await team.writer.calls("POST", "/repos/acme/shop/pulls", request)
    team.agent.will("echo 7 >> tax.txt")
    await team.writer.comments(Pull(team, team.repo.pulls[made["number"]]), "/start")
    docs = team.github.world.repo("acme/docs")
    await _task(team, "Five columns", repo=docs, labels=["in-progress"])
    elsewhere = await team.stranger.opens("Another repository")
    team.agent.will("echo work > elsewhere.txt")
    await team.admin.comments(elsewhere, "/set repo=acme/docs\n/start")


async def _checkpoints(team):
    review = await _task(team, "Review", then=["Prices are in cents."])
    team.github.check_run(review.pull.model.head_sha, "lint", "success")
    await _task(team, "Interim", calls("request_approval", EDIT, summary="Half.", finished=False))
    for title, mode, plan in [
        ("Text plan", "plan_required", {}),
        ("Flow plan", "flow_plan", {"graph": _GRAPH}),
        ("Page plan", "spa_plan", {"html": "<h1>The total</h1>"}),
    ]:
        turn = calls("submit_plan", markdown=f"The steps of the {title}.", **plan)
        await _task(team, title, turn, labels=[f"mode:{mode}"])
    asks = calls("ask_questions", questions=_QUESTIONS)
    await _task(team, "Questions", asks, then=["/answer 1: Yen"])
    await _task(team, "Action", calls("request_confirmation", EDIT, action="Drop the old table"))
    await team.writer.opens("Tool", labels=["agent:asker"])
    await _task(team, "Mode", calls("request_mode", mode="flow_plan", reason="It is large."))
    await _task(
        team, "Push", "mkdir -p .github/workflows; echo 'on: push' >.github/workflows/a.yml"
    )
    await _task(team, "Discard", calls("tag_ticket", "echo 'Not needed.'", tag="discarded"))
    await _task(team, "Paused", calls("tag_ticket", "echo 'Waiting.'", tag="needs-input"))
    await _task(team, "Stopped", Busy(), then=["/stop"])
    await _task(team, "Blocked", *["echo try >> tries.txt; echo 'It broke.' >&2; exit 1"] * 3)

    edited = await team.stranger.opens("Edited request", "The first text.")
    team.github.faults.hold("projects_v2_item", times=1)
    await team.writer.drags(edited, "To Do")
    await team.stranger.edits(edited, body="The second text.")
    team.github.release_deliveries()
    await team.settle()


async def _inputs(team):
    asks = calls("request_input", EDIT, description="Ship on Friday?", buttons=["Ship", "Wait"])
    issue = await _task(team, "Inputs", asks)
    for ask, answer in [
        ({"description": "Deploy?", "buttons": ["Go", "No"], "key": "deploy"}, "Go"),
        ({"description": "Prices", "questions": _QUESTIONS}, "1: Euro"),
    ]:
        made = await api(team, "interactions", {"repo": "acme/shop", "issue": issue.number} | ask)
        await team.settle()
        await team.admin.comments(issue, f"/input {made['id']} {answer}")


async def _endings(team):
    await _task(team, "Signed off", then=["/approve Good."])
    await _task(team, "Merged", then=["/merge"])
    await _task(team, "Rejected", then=["/reject Not wanted."])
    await team.writer.drags(await _task(team, "Discarded"), "Discarded")
    await team.writer.closes(await _task(team, "Closed", "echo 'It is in cart.py.'"))
    deleted = await _task(team, "Deleted")
    await team.admin.mutates(_DELETE, id=deleted.model.node_id)


async def _merges(team):
    waiting = await _task(team, "Merge after checks", labels=["base:checked"])
    team.github.check_run(waiting.pull.model.head_sha, "tests", None)
    await team.admin.comments(waiting, "/merge")
    await _task(team, "Merge in the queue", labels=["base:queued"], then=["/merge"])


async def _long_histories(team):
    feedback = [f"/request-changes Rework {n}." for n in range(REWORKS)]
    await _task(team, "Reworked", EDIT, then=feedback)
    answers = [f"echo 'Answer {n}.'" for n in range(CHAT_TURNS)]
    questions = [f"Question {n}?" for n in range(1, CHAT_TURNS)]
    await _task(team, "Chat", *answers, body=filled_in("chat", request="Where?"), then=questions)


async def _interrupted(team):
    """GitHub fails some calls from here on, so that events stay unread and effects unsent."""
    asks = calls("ask_questions", questions=_QUESTIONS)
    command, tick = await _task(team, "Unread command"), await _task(team, "Unread tick", asks)
    label, drag, close = [
        await team.stranger.opens(f"Unread {x}") for x in ("label", "drag", "close")
    ]
    replies = await _task(team, "Unsent replies", asks)
    chat = await _task(team, "Unsent answer", "echo One.", body=filled_in("chat", request="One?"))

    team.github.faults.fail(
        "POST", f"/issues/({replies.number}|{chat.number})/comments$", times=None
    )
    team.github.faults.fail("POST", "/(reactions|issues)$", times=None)
    team.github.faults.fail("GET", "/collaborators/late/", times=None)
    late = team.person("late")
    team.agent.will(calls("create_ticket", "echo Two.", title="Unsent issue", body="Round it."))
    async with team.at_once():
        await team.writer.comments(chat, "Two?")
        for comment in ("/aprove", "/answer 1: Dollar", "/set model=large"):
            await team.writer.comments(replies, comment)
        await late.comments(command, "Use decimals.")
        await late.edits(command, body="A later text.")
        await late.comments(command, "/request-changes See above.")
        await late.ticks(tick.posted("checkpoint")[0], "Yen")
        await late.labels(label, "todo")
        await late.drags(drag, "To Do")
        await late.closes(close, "not_planned")
        opened = await late.opens("Unread issue")
    return [command, tick, label, drag, close, replies, chat, opened]
