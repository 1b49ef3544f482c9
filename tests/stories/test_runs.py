"""Runs that fail, answer, split into subtasks or touch what they should not."""

from tests.stories.scripted_agent import EDIT, Busy, calls


async def test_a_failing_agent_gets_three_attempts_and_its_work_is_kept(team):
    team.agent.will(*["echo try >> tries.txt; echo 'It broke.' >&2; exit 1"] * 4)
    issue = await team.writer.opens()
    assert (issue.stands, len(team.agent.turns)) == (("Pending Action", "blocked"), 3)
    assert "It broke." in issue.checkpoint
    await team.restart()
    await team.writer.comments(issue, "/approve")
    assert (issue.stands, len(team.agent.turns)) == (("Pending Action", "blocked"), 4)
    await team.writer.comments(issue, "/approve")
    assert issue.pull.file("tries.txt") == "try\n" * 4


async def test_a_silent_agent_is_ended(team):
    await team.admin.configures("limits: {silence_minutes: 0.005}")
    team.agent.will("sleep 999")
    issue = await team.writer.opens()
    assert "No sign of life" in issue.checkpoint


async def test_a_usage_limit_pauses_the_agent_and_spends_no_attempt(team):
    team.agent.will("echo 'Claude AI usage limit reached. Try again in 2 hours.'")
    first, second = await team.writer.opens(), await team.writer.opens()
    assert (len(team.agent.turns), first.checkpoints, second.checkpoints) == (1, [], [])
    await team.waits(hours=3)
    assert (first.column, second.column) == ("In Review", "In Review")
    assert (await team.ticket(first)).budget.runs == 1


async def test_no_change_means_an_answer_and_no_pull_request(team):
    team.agent.will("echo 'It is in cart.py.'")
    issue = await team.writer.opens("Where is the cart?")
    assert ("It is in cart.py." in issue.checkpoint, issue.pulls) == (True, [])


async def test_in_five_an_answer_ends_the_ticket(five):
    five.agent.will("echo 'It is in cart.py.'")
    issue = await five.writer.opens("Where is the cart?", labels=["in-progress"])
    assert "It is in cart.py." in issue.reply()
    assert (issue.stands, issue.state) == (("Done", "done"), "completed")


async def test_a_late_push_gets_a_fresh_token_and_keeps_peoples_commits(team):
    issue = await team.writer.opens()
    team.agent.will(busy := Busy())
    await team.writer.comments(issue, "/request-changes more")
    await team.writer.pushes({"mine.txt": "mine"}, issue.pull.model.head_ref)
    await team.waits(minutes=61)
    busy.finish()
    await team.settle()
    assert (issue.pull.file("mine.txt"), issue.pull.file("notes.txt")) == ("mine", "work\nwork\n")
    assert issue.pull.model.head_sha[:7] in issue.checkpoint


async def test_subtasks_are_sub_issues_that_follow_their_parent(team):
    async def split(run):
        await run.call("create_subtask", title="Model", body="")
        await run.call("create_subtask", title="Tests", body="")
        await run.call("tag_ticket", tag="done", subtask="S1")
        await run.call("tag_ticket", tag="in-progress", subtask="S2")

    team.agent.will(Busy(split))
    issue = await team.writer.opens()
    assert [subtask.column for subtask in issue.subtasks] == ["Done", "In Progress"]
    await team.writer.comments(issue, "/stop")
    _, tests = issue.subtasks
    assert tests.stands == ("To Do", "todo")
    await team.writer.comments(tests, "/approve")
    assert "#1" in tests.reply()
    await team.writer.comments(issue, "/approve")
    await team.writer.comments(issue, "/merge")
    await team.polls()
    assert (tests.column, tests.state, len(team.agent.turns)) == ("Done", "completed", 2)


async def test_a_ticket_that_an_agent_creates_lands_in_backlog_once(team):
    team.github.faults.fail("POST", "/issues$", after=True)
    team.agent.will(calls("create_ticket", title="Tidy up", body="Later."))
    await team.writer.opens()
    await team.waits(minutes=2)
    assert ([i.title for i in team.repo.issues.values()], len(team.agent.turns)) == (
        ["Add a cart total", "Tidy up"],
        1,
    )
    assert team.issue(2).stands == ("Backlog", "backlog")


async def test_a_failing_verify_goes_back_to_the_agent_then_to_a_person(team):
    await team.admin.configures(
        "setup: echo ready\nverify: test ! -e notes.txt || cat needed.txt\nlimits: {repairs: 1}"
    )
    issue = await team.writer.opens()
    assert "needed.txt" in team.agent.prompts[1]
    assert (issue.labels, issue.pulls, len(team.agent.turns)) == ({"blocked"}, [], 2)
    team.agent.will("touch needed.txt")
    await team.writer.comments(issue, "/approve")
    assert issue.column == "In Review"


async def test_a_change_to_a_workflow_is_pushed_only_after_a_confirmation(team):
    team.agent.will("mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml")
    issue = await team.writer.opens()
    assert ("on: push" in issue.checkpoint, list(team.repo.branches)) == (True, ["main"])
    await team.writer.comments(issue, "/approve")
    assert (issue.column, len(team.agent.turns)) == ("In Review", 1)


async def test_a_known_secret_stops_the_push_and_is_never_posted(team):
    secret = team.settings["webhook_secret"]
    team.agent.will(f"echo {secret} | tee leak.txt")
    issue = await team.writer.opens()
    assert (issue.labels, list(team.repo.branches)) == ({"blocked"}, ["main"])
    assert not [comment for comment in issue.posted() if secret in comment.body]


async def test_a_missing_base_is_explained_and_can_be_set(team):
    issue = await team.writer.opens(labels=["base:nowhere"])
    assert "nowhere" in issue.checkpoint
    await team.writer.pushes({"v2.txt": "2"}, "release/ü#2", start="main")
    await team.writer.comments(issue, "/set base=release/ü#2\n/approve")
    assert issue.pull.model.base_ref == "release/ü#2"


async def test_a_runs_token_is_good_for_its_own_ticket_alone(team):
    team.agent.will(Busy(), Busy())
    first, second = await team.writer.opens(), await team.writer.opens()
    run = team.agent.turns[0]
    await run.call("report_progress", text="Mine")
    run.token = run.token.replace((await team.ticket(first)).id, (await team.ticket(second)).id)
    assert (await run.post("report_progress", text="Theirs")).status_code == 401
    assert [(await team.ticket(issue)).agent.run.progress for issue in (first, second)] == [
        "Mine",
        "",
    ]


async def test_a_conflict_goes_back_to_the_agent(team):
    issue = await team.writer.opens()
    team.agent.will("echo both > notes.txt")
    await team.admin.pushes({"notes.txt": "theirs\n"})
    assert len(team.agent.prompts) == 1
    await team.writer.comments(issue, "/update")
    assert "notes.txt" in team.agent.prompts[1]
    await team.writer.comments(issue, "/merge")
    assert team.git(team.repo, "show", "main:notes.txt") == "both\n"


async def test_a_pull_request_merged_or_closed_by_hand_moves_its_ticket(team):
    await team.admin.configures("approvers: [admin]")
    team.agent.will(EDIT, "touch other.txt")
    merged, closed = await team.writer.opens(), await team.writer.opens()
    await team.writer.merges(merged.pull)
    await team.writer.calls("PATCH", closed.pull.api, {"state": "closed"})
    assert (merged.column, closed.column) == ("Done", "Discarded")
