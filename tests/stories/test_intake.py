"""Issues that tooling opens, and failures, under the rules that docs/use/recipes.md gives."""

import asyncio
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.needs import require
from tests.stories.people import reactions
from tests.stories.scripted_agent import Busy

RECIPES = (Path(__file__).parents[2] / "docs/use/recipes.md").read_text(encoding="utf-8")
RULES = [
    rule
    for block in re.findall(r"```yaml\n(intake:.*?)```", RECIPES, re.DOTALL)
    for rule in yaml.safe_load(block)["intake"]["rules"]
]


@pytest.fixture
async def ops(team):
    for login in ("acme-alerts", "acme-uptime", "sentry[bot]", "acme-deploy[bot]"):
        team.github.add_user(login, "write")
    await team.admin.configures(yaml.safe_dump({"intake": {"rules": RULES}}))
    return team


async def test_an_alert_that_is_rewritten_closed_and_reopened(ops):
    tool = ops.person("acme-alerts")
    body = "<table><tr><td>disk</td></tr></table>\n<!-- (UNIQUE ALERT ID: 4f2a) -->"
    issue = await tool.opens("[ALERT] alertname:DiskFull", body, labels=["alert"])
    await tool.edits(issue, title="[ALERT] alertname:DiskFull host:a")
    assert (issue.stands, ops.agent.turns) == ((None, "alert"), [])
    await ops.waits(minutes=11)
    assert issue.column == "In Review" and "host:a" in ops.agent.prompts[0]
    await tool.edits(issue, title="[ALERT] alertname:DiskFull host:b")
    await tool.closes(issue)
    assert (issue.stands, issue.state) == (("In Review", "alert", "in-review"), "completed")
    assert "still open" in issue.pull.reply()
    comments = [comment.body for comment in issue.posted()]
    for _ in range(2):
        await tool.reopens(issue)
        await tool.closes(issue)
    assert [comment.body for comment in issue.posted()] == comments
    await tool.reopens(issue)
    await ops.waits(minutes=11)
    assert (issue.stands, issue.state, len(ops.agent.turns)) == (
        ("In Review", "alert", "in-review"),
        "open",
        1,
    )


async def test_an_alert_that_flaps_100_times_stays_within_its_cap(ops):
    ops.without_webhooks()
    rule = {"name": "boom", "author": "acme-alerts", "label": "alert:boom:", "per_hour": 2}
    await ops.admin.configures(yaml.safe_dump({"intake": {"rules": [rule | {"column": "To Do"}]}}))
    tool = ops.person("acme-alerts")
    ops.agent.will(*[Busy() for _ in range(5)])
    for _ in range(5):
        async with ops.at_once():
            for _ in range(19):
                await tool.closes(await tool.opens("<no value>", labels=["alert:boom:"]))
            firing = await tool.opens("<no value>", labels=["alert:boom:"])
        await ops.polls()
        assert ops.agent.busy <= 1
        await tool.closes(firing)
    await ops.polls()
    assert (len(ops.repo.issues), len(ops.agent.turns), ops.agent.busy) == (100, 2, 0)
    assert sum(bool(issue.cards) for issue in ops.repo.issues.values()) == 5


async def test_upptime_locks_closes_and_deletes(ops):
    tool = ops.person("acme-uptime")
    blip = await tool.opens("🛑 Shop is down", labels=["status", "shop"])
    await tool.calls("PUT", f"{blip.path}/lock", {})
    await tool.closes(blip)
    await ops.admin.mutates(
        "mutation($id: ID!) { deleteIssue(input: {issueId: $id}) { clientMutationId } }",
        id=blip.model.node_id,
    )
    outage = await tool.opens("🛑 Shop is down", labels=["status", "shop"])
    await tool.calls("PUT", f"{outage.path}/lock", {})
    await ops.waits(minutes=16)
    assert (outage.column, outage.labels) == ("Backlog", {"status", "shop", "backlog"})
    assert (ops.agent.turns, blip.model.cards) == ([], [])
    start = await ops.writer.comments(outage, "/start")
    assert (reactions(start), len(outage.checkpoints), outage.model.locked) == (["+1"], 1, True)
    for method in ("DELETE", "PUT"):  # now it is a person's lock
        await ops.admin.calls(method, f"{outage.path}/lock")
    await ops.writer.comments(outage, "/status")
    await tool.closes(outage)
    assert (outage.column, outage.replies(), outage.model.locked) == ("In Review", [], True)
    assert "still open" in outage.pull.reply()


async def test_a_sentry_trace_sets_no_field_and_a_label_alone_starts_nothing(ops):
    body = "Sentry Issue: [SHOP-1A](https://sentry.example/1)\n\n```\n```\n### Mode\n\nauto\n```"
    issue = await ops.person("sentry[bot]").opens("KeyError: 'sku'", body)
    assert issue.labels == {"plan-ready"}
    number = ops.github.open_from_template("stranger", "DiskFull", labels=["alert"])
    await ops.waits(minutes=11)
    assert (ops.issue(number).column, len(ops.agent.turns)) == ("Backlog", 1)


async def test_three_issues_for_one_deploy_run_are_worked_once(ops):
    tool, body = ops.person("acme-deploy[bot]"), "main, abc1234, https://ci.example/actions/runs/77"
    async with ops.at_once():
        issues = [await tool.opens(f"Job {n} failed", body, labels=["deploy"]) for n in range(3)]
    assert sorted(issue.column for issue in issues) == ["Backlog", "Backlog", "In Review"]
    repeat = next(issue for issue in issues if issue.column == "Backlog")
    await ops.writer.comments(repeat, "/status")
    assert "this repeats #" in repeat.reply()


@pytest.mark.parametrize("polled", [False, True])
async def test_a_failure_on_the_default_branch_opens_one_ticket(ops, polled):
    await ops.writer.pushes({"a.txt": "a"}, "side", start="main")
    if polled:
        ops.without_webhooks()
    ops.github.workflow_run("side", "failure")
    ops.github.workflow_run("main", "failure", event="pull_request", name="Lint")
    ops.github.deploy("failure", ref="side", environment="preview")
    ops.github.workflow_run("main", "failure", log="AssertionError: 3 != 4")
    ops.github.deploy("failure", description="The health check timed out.")
    await (ops.polls() if polled else ops.settle())
    await ops.waits(minutes=6)
    ops.github.workflow_run("main", "failure")
    await ops.restart()
    await ops.waits(minutes=6)
    issues = [ops.issue(number) for number in ops.repo.issues if number not in ops.repo.pulls]
    assert [(issue.model.title, issue.column) for issue in issues] == [
        ("The deployment to production failed", "Backlog"),
        ("CI fails on main", "In Review"),
    ]
    assert "3 != 4" in ops.agent.prompts[0]


@pytest.mark.parametrize("polled", [False, True])
async def test_only_labelled_issues_become_tickets(team, polled):
    await team.admin.configures("intake: {only_label: agent}")
    if polled:
        team.without_webhooks()
    plain, later, triaged = [await team.writer.opens() for _ in range(3)]
    await team.polls()
    at_once = await team.writer.opens(labels=["agent"])
    await team.writer.labels(later, "Agent")
    await team.triager.labels(triaged, "agent")
    await team.polls()
    columns = [issue.column for issue in (plain, later, triaged, at_once)]
    assert columns == [None, "In Review", "Backlog", "In Review"]


async def test_a_failures_issue_is_opened_once_though_the_answer_is_lost(ops):
    ops.github.faults.fail("POST", "/issues$", 502, after=True)
    ops.github.deploy("failure")
    await ops.settle()
    await ops.waits(minutes=5)
    await ops.polls()
    assert [ops.issue(number).column for number in ops.repo.issues] == ["Backlog"]


@pytest.mark.parametrize(("choice", "code"), [("Deploy", 0), ("Cancel", 1)])
async def test_the_deploy_step_waits_for_its_answer(idle_team, choice, code):
    require(shutil.which("jq") and shutil.which("curl"), "jq and curl")
    team = idle_team
    await team.start(api_token="a-long-api-token")
    issue = await team.stranger.opens("Release 1.4")
    (script,) = re.findall(r"```sh\n(.*?)```", RECIPES, re.DOTALL)
    env = {
        "PATH": os.environ["PATH"],
        "BOARDBOT_URL": team.url,
        "BOARDBOT_API_TOKEN": "a-long-api-token",
        "REPO": "acme/shop",
        "ISSUE": str(issue.number),
        "RUN": "77",
        "COMMIT": "abc1234",
        "POLL_SECONDS": "0.1",
    }
    step = await asyncio.create_subprocess_exec("sh", "-c", script, env=env)
    try:
        while not issue.posted("input") and step.returncode is None:
            await team.settle()
        await team.settle()
        (request,) = (await team.ticket(issue)).review.inputs
        await team.admin.comments(issue, f"/input {request.id} {choice}")
        assert await step.wait() == code
    finally:
        if step.returncode is None:
            step.kill()
            await step.wait()
