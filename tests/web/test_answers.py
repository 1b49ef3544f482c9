"""An answer on a page is a command."""

import asyncio
import re

from tests.stories.scripted_agent import Busy, calls
from tests.web.visitor import hidden_fields, path_of, signed_in


async def test_an_answer_counts_once_and_only_for_what_was_shown(team):
    issue = await team.writer.opens()
    writer, triager = await signed_in(team, "write"), await signed_in(team, "triage")
    form = await writer.form_on(issue)
    feedback = {"command": "request-changes", "note": "Round to cents"}

    refusals = [
        await writer.submits(issue, form | {"csrf": "forged"}, **feedback),
        await writer.submits(issue, form, {"Sec-Fetch-Site": "cross-site"}, **feedback),
        await triager.submits(issue, form | await triager.form_on(issue), **feedback),
        await writer.submits(issue, form, command="request-changes", note=" "),
        await writer.submits(issue, form, command="set", note="mode=auto"),
        await writer.submits(issue, form, command="approve", note="x" * 2**20),
    ]
    assert [reply.status_code for reply in refusals] == [403, 403, 403, 409, 400, 413]
    assert "Round to cents" in refusals[0].text
    assert "Feedback is required" in refusals[3].text
    assert (len(team.agent.turns), issue.replies()) == (1, [])

    twice = await asyncio.gather(*(writer.submits(issue, form, **feedback) for _ in range(2)))
    assert {reply.headers["location"] for reply in twice} == {f"{path_of(issue)}?answer=taken"}
    assert "Round to cents" in team.agent.prompts[1]
    assert "**write** chose `/request-changes` on the ticket’s page" in issue.reply()

    stale = await writer.submits(issue, form, command="merge", note="Ship it")
    assert (stale.status_code, issue.column) == (409, "In Review")
    assert "already answered" in stale.text and "Ship it" in stale.text
    assert (await writer.submits(issue, form, command="reject")).status_code == 409

    form = await writer.form_on(issue)
    team.without_webhooks()
    team.github.commit({"late.txt": "unseen\n"}, branch=issue.pull.model.head_ref)
    moved = await writer.submits(issue, form, command="merge")
    assert moved.headers["location"].endswith("refused")
    assert "The branch has moved" in issue.reply()
    assert "Look at the new change" in await writer.reads(moved.headers["location"])

    await writer.submits(issue, await writer.form_on(issue), command="merge")
    assert (issue.column, issue.pull.state) == ("Done", "merged")
    assert "chose `/merge`" in issue.reply()


async def test_a_run_is_stopped_and_input_is_answered_apart_from_its_checkpoint(team):
    team.agent.will(Busy(calls("request_input", description="Deploy?", buttons=["Now", "Later"])))
    issue = await team.writer.opens()
    writer = await signed_in(team, "write")
    stopped = await writer.submits(issue, await writer.form_on(issue), command="stop")
    assert stopped.headers["location"].endswith("taken")
    assert "chose `/stop`" in issue.reply()
    assert "Input needed" in await writer.reads("/")
    form = hidden_fields(await writer.reads(path_of(issue)))
    del form["checkpoint"]
    assert (await writer.submits(issue, form)).status_code == 422
    await writer.submits(issue, form | {"option-1": "1"})
    ticket = await team.ticket(issue)
    assert (ticket.review.inputs[0].answers, issue.column) == ({1: ("Later",)}, "Pending Action")
    assert "Later" in issue.reply()
    assert "Input needed" not in await writer.reads("/")


async def test_over_plain_http_the_cookie_alone_answers_nothing(team):
    issue = await team.writer.opens()
    visitor = await signed_in(team, "write")
    refused = await visitor.submits(issue, await visitor.form_on(issue), command="merge", proof="")
    assert (refused.status_code, issue.pull.state) == (403, "open")


async def test_a_link_to_a_plan_leads_to_its_ticket(team):
    team.agent.will(calls("submit_plan", html="<h1>Sign in again</h1>"))
    issue = await team.writer.opens(labels=["mode:spa_plan"])
    followed = await (await signed_in(team, "write")).get(f"{path_of(issue)}/plans/1")
    assert followed.headers["location"] == path_of(issue)


async def test_moves_and_fields_keep_to_the_rules_and_to_what_was_shown(team):
    team.github.add_repo("acme/vault", private=True)
    team.github.add_repo("acme/api")
    team.github.set_permission("write", "write", repo="acme/api")
    await team.polls()
    issue = await team.writer.opens(labels=["backlog"])
    writer, reader = await signed_in(team, "write"), await signed_in(team, "triage")
    assert "<form" not in (await reader.reads(path_of(issue))).partition("<main")[2]
    for command, fields in (
        ("start", {}),
        ("ask", {"question": "Why?"}),
        ("set", {"field-model": "m"}),
    ):
        refused = await reader.submits(
            issue, await reader.form_on(issue), command=command, **fields
        )
        assert refused.status_code == 403

    form = hidden_fields(await writer.reads(path_of(issue)))
    for fields, words in (
        ({"field-repo": "acme/vault"}, "is not installed on"),
        ({"field-model": "big mode=spa_plan"}, "Type one value"),
        ({"field-type": "chat", "field-mode": "spa_plan"}, "always in the mode"),
        ({"field-model": ""}, "Nothing was set"),
    ):
        assert words in (await writer.submits(issue, form, command="set", **fields)).text
    assert (
        "Type your question"
        in (await writer.submits(issue, form, command="ask", question=" ")).text
    )
    assert issue.replies() == []

    await team.admin.comments(issue, "/set model=big")
    changed = {"field-repo": " acme/api ", "field-model": ""}
    await writer.submits(issue, form, command="set", **changed)
    fields = (await team.ticket(issue)).fields
    assert (fields.repo, fields.model, "repo=acme/api" in issue.reply()) == (
        "acme/api",
        "big",
        True,
    )

    await writer.submits(issue, form, command="start")
    assert (issue.column, "chose `/start`" in issue.reply()) == ("In Review", True)
    stale = await writer.submits(issue, form, command="park")
    assert (stale.status_code, issue.column) == (409, "In Review")
    offered = set(re.findall(r'<(?:input|select) name="field-(\w+)"', stale.text))
    assert offered == {"mode", "agent", "model", "thinking"}
