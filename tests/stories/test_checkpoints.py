"""Each kind of checkpoint, and each way out of it, in both layouts."""

import re

import pytest

from tests.stories.people import reactions
from tests.stories.scripted_agent import EDIT, Busy, calls

QUESTIONS = [
    {"text": "Which currency?", "kind": "one", "options": ["Euro", "Yen"]},
    {"text": "Which taxes?", "kind": "many", "options": ["VAT", "Duty"]},
]
RAISE = {
    "Approval": calls("request_approval", EDIT, summary="Half done.", finished=False),
    "Questions": calls("ask_questions", questions=QUESTIONS),
    "Confirmation": calls("request_confirmation", action="Drop the orders table"),
}
GRAPH = {
    "nodes": [{"id": "a", "label": "Read the cart"}, {"id": "b", "label": "Sum it"}],
    "edges": [{"source": "a", "target": "b"}],
}


@pytest.mark.parametrize("kind", RAISE)
async def test_approve_request_changes_and_reject_work_at_every_checkpoint(either, kind):
    team = either
    team.agent.will(*[RAISE[kind]] * 3)
    issue = await team.writer.opens()
    assert issue.stands == (team.waiting, "needs-input")
    assert kind in issue.checkpoint
    await team.admin.comments(issue, "/approve go on")
    await team.admin.comments(issue, "/request-changes use decimals")
    assert ["go on" in team.agent.prompts[1], "use decimals" in team.agent.prompts[2]] == [
        True,
        True,
    ]
    await team.admin.comments(issue, "/reject")
    assert (issue.stands, len(issue.checkpoints)) == ((team.dropped, "rejected"), 3)
    assert all("admin" in body and "/request-changes" not in body for body in issue.checkpoints)


async def test_a_denied_confirmation_goes_on_without(either):
    either.agent.will(RAISE["Confirmation"])
    issue = await either.writer.opens()
    await either.writer.comments(issue, "/deny keep the data")
    assert "keep the data" in either.agent.prompts[1]
    assert issue.stands == (either.review, "in-review")


async def test_a_wrong_answer_is_told_what_is_missing_and_the_rest_is_kept(either):
    either.agent.will(RAISE["Questions"])
    issue = await either.writer.opens()
    await either.writer.comments(issue, "/answer\n1: yen\n2: Tithe")
    assert "Tithe" in issue.reply()
    await either.restart()
    await either.writer.comments(issue, "/answer 2: a, b")
    assert all(answer in either.agent.prompts[1] for answer in ("Answer: Yen", "Answer: VAT, Duty"))


@pytest.mark.parametrize("webhooks", [True, False])
async def test_questions_are_answered_by_ticking_boxes(team, webhooks):
    team.agent.will(RAISE["Questions"])
    issue = await team.writer.opens()
    (comment,) = issue.posted("checkpoint")
    if not webhooks:
        team.without_webhooks()
    for box in ("Euro", "Duty", "Submit"):
        await team.writer.ticks(comment, box)
        await team.polls()
    assert all(answer in team.agent.prompts[1] for answer in ("Answer: Euro", "Answer: Duty"))


async def test_a_tick_is_judged_by_who_made_it_and_an_edit_changes_no_question(team):
    await team.admin.configures("approvers: [admin]")
    team.agent.will(RAISE["Questions"])
    issue = await team.writer.opens()
    (comment,) = issue.posted("checkpoint")
    asked = comment.body
    await team.writer.ticks(comment, "Euro")
    assert "admin" in issue.reply()
    await team.admin.edits_comment(comment, asked.replace("Which currency?", "Delete it all?"))
    assert comment.body == asked.replace("@admin", "**admin**")  # nobody is notified again


async def test_stop_keeps_the_work_and_refuses_late_calls(either):
    team = either
    team.agent.will(calls("request_confirmation", "echo half > half.txt", action="Go on?"), Busy())
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/approve")
    await team.writer.comments(issue, "/stop")
    assert (issue.stands, team.agent.busy, issue.pulls) == ((team.waiting, "needs-input"), 0, [])
    assert (await team.agent.turns[1].post("report_progress", text="late")).status_code == 401
    await team.writer.comments(issue, "/approve")
    assert issue.pull.file("half.txt") == "half\n"


async def test_of_two_approvals_at_once_one_wins_and_the_other_is_told(team):
    issue = await team.writer.opens()
    async with team.at_once():
        first = await team.admin.comments(issue, "/approve")
        second = await team.writer.comments(issue, "/approve")
    assert "admin" in issue.reply()
    assert (issue.column, reactions(first), reactions(second)) == ("Done", ["+1"], [])


async def test_a_command_never_answers_a_checkpoint_posted_after_it(team):
    team.agent.will(busy := Busy())
    issue = await team.writer.opens()
    team.github.faults.hold("issue_comment", times=1)
    await team.writer.comments(issue, "/merge")
    busy.finish()
    await team.settle()
    team.github.release_deliveries()
    await team.settle()
    assert issue.reply()
    assert (issue.column, issue.pull.state) == ("In Review", "open")


async def test_a_commit_that_was_not_shown_is_not_merged(either):
    issue = await either.writer.opens()
    await either.writer.pushes({"sneaked.txt": "b"}, issue.pull.model.head_ref)
    await either.admin.comments(issue, "/merge")
    assert issue.pull.model.head_sha[:7] in issue.reply()
    assert (issue.pull.state, "sneaked.txt" in issue.checkpoint) == ("open", True)
    await either.admin.comments(issue, "/merge")
    assert issue.pull.state == "merged"


async def test_quotes_code_and_bad_commands_change_nothing(team):
    issue = await team.writer.opens()
    for body in ("> /approve\n\nnot yet", "```\n/reject\n```", "<!--\n/reject\n-->", "/retest"):
        await team.writer.comments(issue, body)
    assert issue.replies() == []
    for body, cause in {
        "/request-changes": "feedback",
        "/aprove": "/approve",
        "/stop": "running",
        "/help": "/merge",
    }.items():
        await team.writer.comments(issue.pull, body)
        assert cause in issue.pull.reply().lower()
    assert (issue.column, len(team.agent.turns)) == ("In Review", 1)


async def test_reviews_are_answers(team):
    issue = await team.writer.opens()
    inline = [{"path": "notes.txt", "line": 1, "body": "Say more here."}]
    await team.stranger.reviews(issue.pull, "APPROVE")
    await team.admin.reviews(issue.pull, "REQUEST_CHANGES", "Nearly.", inline)
    assert all(text in team.agent.prompts[1] for text in ("Nearly.", "notes.txt", "Say more here."))
    await team.admin.reviews(issue.pull, "APPROVE")
    assert issue.stands == ("Done", "done", "reviewed")


async def test_a_plain_comment_is_context_and_starts_nothing(team):
    issue = await team.writer.opens()
    await team.writer.comments(issue, "Prices are in cents.")
    assert len(team.agent.turns) == 1
    await team.writer.comments(issue, "/request-changes see above")
    assert "Prices are in cents." in team.agent.prompts[1]


@pytest.mark.parametrize(
    ("mode", "plan", "shown"),
    [
        ("plan_required", {"markdown": "1. Sum the lines"}, "Sum the lines"),
        ("flow_plan", {"graph": GRAPH}, "```mermaid"),
        ("spa_plan", {"html": "<h1>The total</h1><p>Sum.</p>"}, "The total"),
    ],
)
async def test_a_plan_comes_first_and_changes_nothing(team, mode, plan, shown):
    team.agent.will(
        calls("submit_plan", "echo early > early.txt; true", **plan), "ls > listing.txt"
    )
    issue = await team.writer.opens(labels=[f"mode:{mode}"])
    assert (issue.column, "plan-ready" in issue.labels, issue.pulls) == ("Pending Action", True, [])
    assert shown in issue.checkpoint
    await team.writer.comments(issue, "/approve")
    assert "early.txt" not in issue.pull.file("listing.txt")


async def test_the_agent_can_ask_for_a_second_plan(either):
    team = either
    team.agent.will(calls("request_mode"), "echo 'Plan: sum the lines.'")
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/approve")
    assert issue.stands == (team.waiting, "plan-ready")
    await team.writer.comments(issue, "/approve")
    assert "Plan: sum the lines." in team.agent.prompts[2]
    assert issue.stands == (team.review, "in-review")


async def test_input_needed_stands_beside_a_checkpoint(either):
    team = either
    team.agent.will(
        calls("request_input", EDIT, description="Ship on Friday?", buttons=["Ship", "Wait"])
    )
    issue = await team.writer.opens()
    (request,) = issue.posted("input")
    assert all(section in issue.status for section in ("Checkpoint", "Input needed"))
    await team.writer.comments(issue, re.search(r"/input \w+", request.body)[0] + " wait")
    assert issue.stands == (team.review, "in-review")
    await team.writer.comments(issue, "/request-changes more")
    assert "Answer: Wait" in team.agent.prompts[1]


async def test_outside_tooling_asks_and_reads_the_answer(idle_team):
    team = idle_team
    await team.start(api_token="a-long-api-token")
    issue = await team.stranger.opens()
    url, headers = f"{team.url}/api/v1/interactions", {"Authorization": "Bearer a-long-api-token"}
    ask = {
        "repo": "acme/shop",
        "issue": 1,
        "description": "Deploy?",
        "buttons": ["Go", "No"],
        "key": "d1",
    }
    answers = [
        await team.http.post(url, json=body, headers=sent)
        for body, sent in [
            (ask, {}),
            (ask | {"buttons": []}, headers),
            (ask | {"issue": 9}, headers),
            (ask, headers),
            (ask, headers),
        ]
    ]
    assert [answer.status_code for answer in answers] == [401, 400, 404, 201, 200]
    await team.settle()
    (comment,) = issue.posted("input")
    await team.admin.ticks(comment, "Go")
    (listed,) = (
        await team.http.get(url, headers=headers, params={"repo": "acme/shop", "issue": 1})
    ).json()["interactions"]
    assert (listed["status"], listed["choice"], listed["answered_by"]) == (
        "answered",
        "Go",
        "admin",
    )
    assert (await team.http.get(f"{url}/{listed['id']}", headers=headers)).json() == listed
    assert issue.column == "Backlog"


async def test_a_very_long_plan_is_split_and_keeps_its_commands(team):
    steps = "\n\n".join(f"Step {n}. " + "word " * 40 for n in range(600))
    team.agent.will(calls("submit_plan", markdown=steps))
    issue = await team.writer.opens(labels=["mode:plan_required"])
    assert "/approve" in issue.checkpoints[0]
    assert "Step 599." in issue.checkpoints[-1]


async def test_progress_is_shown_only_every_few_minutes(team):
    team.agent.will(Busy(lambda run: run.call("report_progress", text="Reading the cart")))
    issue = await team.writer.opens()
    await team.waits(minutes=4)
    assert "Reading the cart" in issue.status
    await team.agent.turns[0].call("report_progress", text="Writing tests")
    await team.settle()
    assert "Writing tests" not in issue.status
    await team.waits(minutes=4)
    assert "Writing tests" in issue.status
