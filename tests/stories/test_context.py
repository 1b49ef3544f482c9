"""What an agent is told besides the request, and what is kept from it."""

import json
import re
import sys
from pathlib import Path

from tests.stories.people import reactions
from tests.stories.scripted_agent import EDIT
from tests.stories.test_review_threads import begins, replies

PNG = b"\x89PNG\r\n\x1a\n"
FAKE_ACP = Path(__file__).parents[1] / "agents/adapters/fake_acp.py"


def address(team, issue, comment=None):
    page = f"{team.github.url}/{issue.model.repo.full_name}/issues/{issue.number}"
    return f"{page}#issuecomment-{comment.id}" if comment else page


def markers(text):
    return set(re.findall(r"\b(?:YES|NO)_\w+", text))


def reads(into, *issues):
    async def turn(run):
        for issue in issues:
            result = (await run.post("read_issue", issue=issue)).json()["result"]
            into.append(result["content"][0]["text"])
        return EDIT

    return turn


async def test_an_old_issue_brings_its_writers_comments_and_outsiders_need_including(team):
    writer, stranger = team.writer, team.stranger
    team.github.add_user("helper[bot]", "write")
    await writer.pushes({"CLAUDE.md": "Use YES_instructions."})
    (number,) = team.github.seed_issues(1, labels=["YES_label"])
    issue = team.issue(number)
    async with team.at_once():
        await writer.comments(issue, "We settled on YES_design.<!-- NO_hidden -->")
        await team.admin.edits_comment(await writer.comments(issue, "NO_typo"), "YES_corrected")
        rewritten = await writer.comments(issue, "YES_original")
        await team.person("helper[bot]").edits_comment(rewritten, "NO_rewritten")
        (await writer.comments(issue, "NO_outdated")).is_minimized = True
        await team.person("helper[bot]").comments(issue, "NO_bot")
        early = await stranger.comments(issue, "YES_included")
        await writer.edits_comment(await team.triager.comments(issue, "x"), "NO_outsider")
    await writer.comments(issue, "YES_before.\n\n/start")
    known = {"YES_design", "YES_corrected", "YES_original", "YES_before", "YES_label"}
    assert markers(team.agent.prompts[0]) == known | {"YES_instructions"}
    assert "/start" not in team.agent.prompts[0]
    assert "2 comments from people without write access. `/include COMMENT_URL`" in issue.status

    late = await stranger.comments(issue.pull, "NO_late")
    assert "3 comments" in issue.status
    await stranger.comments(issue, f"/include {address(team, issue.pull, late)}")
    assert "write access" in issue.reply()
    await writer.comments(issue, "/include that one")
    assert "Copy link" in issue.reply()

    # The edit is made before boardbot hears of the command.
    team.github.faults.hold("issue_comment")
    command = await writer.comments(issue, f"/include {address(team, issue, early)}")
    await stranger.edits_comment(early, "NO_edited")
    team.github.faults.clear()
    team.github.release_deliveries("original")
    await team.settle()
    assert reactions(command) == ["+1"]
    assert "2 comments" in issue.status

    thread = await begins(stranger, issue.pull, "YES_in_thread")
    await replies(stranger, issue.pull, thread, "NO_in_thread")
    link = f"{team.github.url}/acme/shop/pull/{issue.pull.number}/files#r{thread.comments[0].id}"
    await writer.comments(issue.pull, f"/include {link}")

    read = []
    team.agent.will(reads(read, number))
    await writer.comments(issue, "/request-changes see above")
    included = ("YES_included", "YES_in_thread")
    assert markers(team.agent.prompts[1]) == known | {"YES_instructions", *included}
    assert markers(read[0]) == known - {"YES_label"}
    assert "boardbot[bot]" not in team.agent.prompts[1] + read[0]


async def test_links_bring_what_a_writer_saw_and_nothing_private(team):
    writer, stranger, github = team.writer, team.stranger, team.github
    for name, private in (("acme/secret", True), ("acme/lib", False)):
        github.add_repo(name, {"README.md": b"x"}, private=private)
        github.set_permission("write", "write", repo=name)
    secret, lib = (
        team.issue(
            github.open_from_template("write", title, labels=["backlog"], repo=name),
            github.world.repo(name),
        )
        for name, title in (("acme/secret", "NO_secret"), ("acme/lib", "YES_public"))
    )
    async with team.at_once():
        remark = await writer.comments(secret, "NO_secret_comment")
        epic = await writer.opens("YES_epic", labels=["backlog"])
        report = await stranger.opens("YES_title", "YES_report")
        await stranger.comments(report, "NO_follow_up")
        await writer.comments(report, "YES_diagnosis")
        unlinked = await stranger.opens("NO_unlinked", "NO_unlinked_body")
        issue = await stranger.opens(body=f"Like #{unlinked.number}")
        links = f"#{report.number} acme/secret#1 acme/none#1 {address(team, lib)} colour #123456"
        await writer.edits(issue, body=f"Like #{unlinked.number}, {links}")
        await stranger.edits(report, title="NO_retitled", body="NO_edited")
        await writer.calls("POST", f"{epic.path}/sub_issues", {"sub_issue_id": issue.model.id})

    read = []
    unreadable = ("acme/secret#1", "acme/secret#9", "acme/none#1", address(team, secret, remark))
    team.agent.will(reads(read, f"#{report.number}", unlinked.number, "the login bug", *unreadable))
    await writer.comments(issue, "/start")
    assert markers(team.agent.prompts[0]) == {"YES_epic", "YES_title", "YES_report", "YES_public"}
    assert [markers(text) for text in read[:2]] == [
        {"YES_title", "YES_report", "YES_diagnosis"},
        set(),
    ]
    assert "Name one issue" in read[2]
    assert len(set(read[3:])) == 1
    reasons = dict(re.findall(r"^- `(.*)`: (.*)", issue.status, re.MULTILINE))
    assert set(reasons) == {f"acme/shop#{unlinked.number}", "acme/secret#1", "acme/none#1"}
    assert reasons["acme/secret#1"] == reasons["acme/none#1"]

    refusals = set()
    for target in (
        address(team, secret, remark),
        address(team, issue, remark),  # a private comment's id, under a public issue
        "acme/none#1",
    ):
        await writer.comments(issue, f"/include {target}")
        refusals.add(re.sub("<!--.*?-->|`.*?`", "", issue.reply()))
    assert len(refusals) == 1


async def test_a_plain_ticket_reads_no_context(team):
    team.github.record = True
    issue = await team.writer.opens(labels=["YES_label"])
    await team.writer.comments(issue, "/request-changes again")
    assert [markers(prompt) for prompt in team.agent.prompts] == [{"YES_label"}] * 2
    assert not [each for each in team.github.exchanges if "...Writing" in str(each.body)]


async def test_private_images_reach_an_agent_that_accepts_them(team, tmp_path):
    github, writer = team.github, team.writer
    github.add_repo("acme/secret", {"README.md": b"x"}, private=True)
    team.repo.private = True
    agents = {
        "seeing": {"protocol": "acp", "command": [sys.executable, str(FAKE_ACP), "images", "0"]}
    }
    (tmp_path / "agents.yml").write_text(json.dumps(agents))
    await team.restart(agents_file=tmp_path / "agents.yml")
    first, second = github.attach(PNG + b"first"), github.attach(PNG + b"second")
    large, foreign = github.attach(PNG * 500_000), github.attach(PNG, repo="acme/secret")
    elsewhere = f"{team.url}/picture.png"  # boardbot's own port is not GitHub's
    body = "\n".join(f"![]({each})" for each in (first, large, foreign, elsewhere))

    issue = await writer.opens(body=body, labels=["agent:seeing"])
    assert "Saw first." in issue.checkpoint
    reasons = dict(re.findall(r"^- `(.*)`: (.*)", issue.status, re.MULTILINE))
    assert reasons == {
        large: "it is too large",
        foreign: "GitHub did not hand it over",
        elsewhere: "only images attached on GitHub are fetched",
    }

    github.set_permission("stranger", "read")
    await team.stranger.comments(issue, f"![]({github.attach(PNG + b'outsider')})")
    await writer.comments(issue, f'/request-changes <img width="9" src="{second}">')
    assert "Saw second." in issue.checkpoint  # its conversation has the first already
    assert github.world.attachments.credentials_seen == []

    other = await writer.opens(body=f"![]({first})")
    for text in (other.status, team.agent.prompts[0]):
        assert re.search(f"{first}`?: this agent does not accept images", text)
