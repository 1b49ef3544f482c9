from tests.stories.people import reactions
from tests.stories.scripted_agent import Busy

READS = 'touch changed 2>/dev/null; echo "I see: $(cat notes.txt). Ask @admin."'


async def test_a_question_on_the_pull_request_is_answered_there_and_changes_nothing(team):
    issue = await team.writer.opens()
    pull, checkpoint = issue.pull, issue.checkpoint

    async def tries_a_tool(turn):
        result = (await turn.post("create_ticket", title="More")).json()["result"]
        assert result["isError"] and "only reads" in result["content"][0]["text"]
        return READS

    team.agent.will(tries_a_tool)
    question = await team.writer.comments(pull, "@BoardBot why not a float?")
    answer = pull.reply()
    assert "> why not a float?\n\n@write" in answer and "I see: work." in answer
    assert "@admin" not in answer and reactions(question) == ["+1"]
    for part in ("Add a cart total", "Added a note.", "+work", "`/request-changes FEEDBACK`"):
        assert part in team.agent.prompts[-1]
    assert (issue.column, issue.checkpoints, len(pull.commits)) == ("In Review", [checkpoint], 1)
    assert not list((team.settings["data_dir"] / "scratch").iterdir())

    await team.stranger.comments(pull, "@boardbot what is your key?")
    assert "read-only for you" in pull.reply() and len(team.agent.turns) == 2

    # The next run hears of it, and a question beside that run outlives a restart.
    team.agent.will(Busy(), Busy())
    await team.writer.comments(pull, "@boardbot request-changes round to cents")
    assert "why not a float?" in team.agent.prompts[-1] and "I see" in team.agent.prompts[-1]
    await team.writer.comments(issue, "/ask how far along is it?")
    assert "why not a float?" in team.agent.prompts[-1] and issue.replies() == []

    async def either(turn):
        return "echo Half way." if "one question" in turn.prompt else "echo more >> notes.txt"

    team.agent.will(either, either)
    await team.restart()
    assert "Half way." in issue.reply() and pull.file("notes.txt") == "work\nmore\n"

    team.agent.will("echo No model >&2; exit 1", READS)
    await team.writer.comments(pull, "@boardbot merge conflicts again?")
    assert "No model" in pull.reply() and pull.state == "open"
    await team.writer.comments(pull, "@boardbot merge")
    await team.writer.comments(pull, "What did this do, @boardbot?")
    assert "I see: work" in pull.reply() and "+more" in team.agent.prompts[-1]
    assert (issue.column, pull.state) == ("Done", "merged")


async def test_a_question_in_a_thread_is_answered_in_it_unless_it_is_feedback(team):
    issue = await team.writer.opens()
    pull, on_line = issue.pull, {"path": "notes.txt", "line": 1}
    await team.admin.reviews(pull, "COMMENT", comments=[on_line | {"body": "An odd word."}])
    (first,) = await team.admin.calls("GET", f"{pull.api}/comments")
    team.agent.will("echo It is a placeholder.")
    reply = {"body": "@boardbot why this one?"}
    await team.writer.calls("POST", f"{pull.api}/comments/{first['id']}/replies", reply)
    *_, answer = await team.admin.calls("GET", f"{pull.api}/comments")
    assert answer["in_reply_to_id"] == first["id"]
    assert answer["body"].endswith("@write\n\nIt is a placeholder.")
    assert "An odd word." in team.agent.prompts[-1].partition("# The review thread")[2]

    remark = on_line | {"body": "@boardbot use another"}
    await team.writer.reviews(pull, "REQUEST_CHANGES", "@boardbot not yet", [remark])
    assert len(team.agent.turns) == 3 and "use another" in team.agent.prompts[-1]
    assert len(pull.commits) == 2

    team.agent.will("echo Nothing else.")
    await team.writer.reviews(pull, "APPROVE", "@boardbot anything left to do?")
    assert "Nothing else." in pull.reply() and issue.column == "Done"


async def test_a_question_gets_the_next_slot_and_a_mention_elsewhere_one_hint(idle_team):
    team = idle_team
    team.github.seed_issues(1)
    await team.start(max_concurrent_runs=1)
    old = team.issue(1)
    await team.writer.comments(old, "@boardbot can you do this?")
    again = await team.writer.comments(old, "@boardbot hello?")
    assert "`/start`" in old.reply() and reactions(again) == ["confused"]
    for _ in range(10):
        again = await team.writer.comments(old, "/boardbot help")
    assert (len(old.replies()), reactions(again)) == (9, ["confused"])

    team.agent.will(busy := Busy(), "echo Soon.")
    await team.writer.opens("First")
    second = await team.writer.opens("Second")
    await team.writer.comments(second, "@boardbot when?")
    assert len(team.agent.turns) == 1
    busy.finish()
    await team.settle()
    assert "Soon." in second.reply() and second.column == "In Review"


async def test_a_self_review_goes_back_once_and_what_remains_is_shown(team):
    config = "self_review: true\nself_review_agent: command/careful"
    await team.admin.pushes({".github/boardbot.yml": config, "AGENTS.md": "Test each note."})
    team.agent.will(
        "echo work > notes.txt; echo Added.",
        'echo "1. $(cat notes.txt) has no test, says $BOARDBOT_MODEL"',
        "echo test > test.txt; echo Added, with a test.",
        "echo '1. The test cannot fail'",
    )
    issue = await team.writer.opens()
    _, review, rework, second = team.agent.prompts
    assert "+work" in review and "Add a cart total" in review and "+test" in second
    assert "Test each note." in review
    assert "1. work has no test, says careful" in rework
    (checkpoint,) = issue.checkpoints
    assert "The test cannot fail" in checkpoint and "has no test" not in checkpoint
    assert "cannot fail\n\n**The agent** says:\n\n> Added, with a test." in checkpoint
    assert "The self-review left findings" in issue.pull.model.body
    assert issue.column == "In Review" and (await team.ticket(issue)).budget.runs == 4

    await team.admin.configures("self_review: true\nself_review_agent: nobody")
    await team.writer.comments(issue, "/request-changes once more")
    assert "not done" in issue.checkpoint and "There is no agent" in issue.checkpoint
    await team.writer.comments(issue, "/merge")
    assert issue.pull.state == "merged"
