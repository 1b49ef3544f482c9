"""What someone who follows only the pull request reads there."""

from boardbot.store import last_synced
from tests.stories.scripted_agent import EDIT, calls

TEMPLATE = "## Why\n<!-- One sentence. -->\n\n- [ ] Tested\n- [ ] Seen by QA\n"
TO_DRAFT = """mutation($id: ID!) {
  convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId }
}"""
TO_READY = TO_DRAFT.replace("convertPullRequestToDraft", "markPullRequestReadyForReview")


def describes(title, why, **more):
    filled = TEMPLATE.replace("-->\n", f"-->\n{why}\n").replace("[ ] Tested", "[x] Tested")
    return calls("request_approval", EDIT, title=title, description=filled, **more)


def edits(team):
    return sum(r.method == "PATCH" and "/pulls/" in r.path for r in team.github.requests)


async def test_the_pull_request_keeps_up_around_peoples_edits(team):
    team.github.allow_merges("squash")
    await team.admin.pushes({".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE})
    team.agent.will(describes("Accept disabled", "A list of words."))
    issue = await team.writer.opens("BOOL rejects 'disabled' :(")
    pull, shown = issue.pull, issue.pull.model
    assert "<!-- One sentence. -->" in team.agent.prompts[0]
    assert "## Why\n\nA list of words.\n\n- [x] Tested\n- [ ] Seen by QA" in shown.body
    assert (shown.title, "`/merge`" in shown.body, edits(team)) == ("Accept disabled", True, 0)

    ticked = shown.body.replace("[ ] Seen", "[x] Seen") + "\n\nCoverage: 90%"
    await team.writer.edits(pull, body=ticked.replace("\n", "\r\n"))
    team.agent.will(
        calls("ask_questions", questions=[{"text": "Any case?", "options": ["Yes", "No"]}]),
        describes("Parse BOOL by table", "A table.", summary="Use a table of words"),
    )
    await team.writer.comments(pull, "/request-changes use a table")
    assert "1. Any case? (Yes · No)" in shown.body
    await team.writer.comments(pull, "/answer Yes")
    assert shown.title == "Parse BOOL by table"
    for text in (shown.body, issue.checkpoint):
        assert ("A table." in text, "A list" in text, "Any case" in text) == (True, False, False)
    assert ("[x] Seen" in shown.body, shown.body.endswith("Coverage: 90%")) == (True, True)
    before = edits(team)
    await team.polls()
    assert edits(team) == before

    await team.writer.edits(pull, title="Mine", body=shown.body.replace("A table.", "My words."))
    team.agent.will(describes("Parse BOOL by set", "A set."))
    await team.writer.comments(pull, "/request-changes use a set")
    assert (shown.title, "My words." in shown.body, "A set." in shown.body) == ("Mine", True, False)
    assert "edited by hand" in shown.body
    before = edits(team)
    await team.writer.comments(pull, "/merge")
    assert team.git(team.repo, "log", "-1", "--format=%s", "main") == f"Mine (#{pull.number})\n"
    assert edits(team) == before


async def test_a_draft_is_ready_at_the_sign_off_and_its_title_is_squashed(team):
    team.github.allow_merges("squash")
    team.repo.commits_pull_body = True
    await team.admin.configures("draft: true")
    so_far = calls("request_approval", EDIT, summary="Half of it.", finished=False)
    team.agent.will(so_far, calls("request_approval", title="Sum the cart", summary="All of it."))
    issue = await team.writer.opens()
    assert issue.pull.model.draft
    app = team.github.world.account("boardbot[bot]").id
    author = team.git(team.repo, "log", "-1", "--format=%ae", issue.pull.model.head_sha)
    assert author.startswith(f"{app}+boardbot[bot]@users.noreply.")
    await team.writer.comments(issue, "/approve")
    happened = [each.event for each in issue.pull.model.timeline]
    assert happened.index("ready_for_review") < happened.index("review_requested")
    await team.writer.comments(issue, "/merge")
    landed = team.git(team.repo, "log", "-1", "--format=%B", "main")
    assert landed.startswith("Sum the cart (#")
    assert (f"Closes #{issue.number}" in landed, "/merge" in landed) == (True, False)

    team.agent.will(so_far)
    held = await team.writer.opens()
    for document in (TO_READY, TO_DRAFT):
        await team.writer.mutates(document, id=held.pull.model.node_id)
    await team.writer.comments(held, "/approve")
    assert (held.column, held.pull.model.draft) == ("In Review", True)

    team.repo.allow_drafts = False
    team.agent.will(so_far)
    assert not (await team.writer.opens()).pull.model.draft


async def test_a_pull_request_of_the_first_release_is_taken_over(team):
    issue = await team.writer.opens()
    shown, ticket = issue.pull.model, await team.ticket(issue)
    shown.title = "Add a cart total"
    shown.body = (
        f"<!-- boardbot:pull-{ticket.id} -->\nCloses #1\n\nAdded a note.\n\n___\n\n"
        "An agent wrote this for #1, which has the checkpoints and the record. "
        "boardbot hears commands and reviews here too.\n\nA person's note."
    )

    def forget(tx):
        synced = last_synced.get(tx, ticket.id)
        synced.pull = last_synced.SyncedPull()
        last_synced.save(tx, ticket.id, synced)

    await team.service.tickets.database.write(forget)
    team.agent.will(describes("Sum the cart", "Decimals."))
    await team.writer.comments(issue, "/request-changes use decimals")
    assert (shown.title, shown.body.count("An agent wrote")) == ("Sum the cart", 1)
    assert ("Decimals." in shown.body, "Added a note." in shown.body) == (True, False)
    assert shown.body.endswith("A person's note.")
