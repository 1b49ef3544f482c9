"""Several pull requests land on one branch, under its rules."""

import pytest

from tests.stories.many_pulls import (
    KEEP_BOTH,
    LIST,
    notices,
    on_main,
    on_one_file,
    states,
    unrelated,
)
from tests.stories.scripted_agent import Busy


@pytest.fixture(autouse=True)
def _mergeability_is_lazy(team):
    team.github.faults.lazy_mergeable = True


async def ask_to_merge(team, *issues):
    for issue in issues:
        await team.writer.comments(issue, "/merge")
        if not team.webhooks:  # commands that one poll finds are applied side by side
            await team.polls()


async def test_a_conflict_is_only_named_until_someone_asks_for_an_update(team):
    first, second = await on_one_file(team, 2)
    await team.writer.comments(first, "/merge")
    await notices(team)
    assert f"conflicts with `main` in `{LIST}`" in second.status
    assert (len(team.agent.turns), len(second.checkpoints)) == (2, 1)
    await team.writer.comments(second, "/update")
    assert second.pull.file(LIST).split() == ["first", "item1", "item0"]
    assert ("conflicts with `main`" in second.status, "Added item 1." in second.checkpoint) == (
        False,
        True,
    )
    await team.writer.comments(second, "/update")
    assert "already has everything" in second.reply()


@pytest.mark.parametrize("webhooks", [True, False])
async def test_tickets_on_one_file_take_turns_and_hold_up_no_other(team, webhooks):
    await team.admin.configures("limits: {repairs: 0}")
    (other,) = await unrelated(team, 1)
    issues = _, second, third = await on_one_file(team, 3)
    if not webhooks:
        team.without_webhooks()
    await ask_to_merge(team, *issues, other)
    await notices(team)
    assert states([*issues, other]) == ["merged", "open", "open", "merged"]
    assert f"behind #{second.pull.number}" in third.status
    assert "-<<<<<<<" in second.checkpoint
    assert all("Added item 1." in said for said in (second.checkpoint, second.pull.model.body))
    resolved = team.git(team.repo, "log", "-1", "--format=%an: %s", second.pull.model.head_sha)
    assert resolved == "boardbot[bot]: Merge the base branch and resolve conflicts\n"
    assert all("`/merge`" in said for said in (second.checkpoint, second.status))
    for issue in (second, third):
        await team.writer.comments(issue, "/merge")
        await notices(team)
    assert sorted(on_main(team, LIST)) == ["first", "item0", "item1", "item2"]
    assert ({issue.column for issue in issues}, len(team.agent.turns)) == ({"Done"}, 4 + 2)


@pytest.mark.parametrize("webhooks", [True, False])
async def test_under_an_up_to_date_rule_each_is_updated_once_and_merges(team, webhooks):
    team.github.add_ruleset(required_checks=["test"], up_to_date=True)
    team.github.play_ci("test")
    issues = await unrelated(team, 3)
    team.github.finish_ci("success")
    if not webhooks:
        team.without_webhooks()
    await ask_to_merge(team, *issues)
    for landed in (1, 2):
        await notices(team)
        assert states(issues) == ["merged"] * landed + ["open"] * (3 - landed)
        assert (issues[landed].column, "test" in issues[landed].status) == ("In Review", True)
        assert team.github.finish_ci("success") == 1
    await notices(team)
    assert (states(issues), len(team.agent.turns)) == (["merged"] * 3, 3)
    assert [len(issue.checkpoints) for issue in issues] == [1, 1, 1]


async def test_a_sign_off_does_not_carry_over_an_update_that_fails_its_checks(team):
    team.github.play_ci("test")
    (issue,) = await unrelated(team, 1)
    team.github.finish_ci("success")
    await team.writer.pushes({"other.txt": "x"})
    await team.writer.comments(issue, "/update")
    await team.writer.comments(issue, "/merge")
    assert issue.pull.state == "open"
    team.github.finish_ci("failure")
    await team.settle()
    team.github.finish_ci("success")
    await notices(team)
    assert (issue.pull.state, len(team.agent.turns), len(issue.checkpoints)) == ("open", 2, 2)


async def test_a_merge_driver_spares_the_agent_and_the_approver(team):
    await team.writer.pushes({".gitattributes": f"{LIST} merge=union\n"})
    issues = await on_one_file(team, 3)
    for issue in issues:
        await team.writer.comments(issue, "/merge")
    await notices(team)
    assert sorted(on_main(team, LIST)) == ["first", "item0", "item1", "item2"]
    assert len(team.agent.turns) == 3


async def test_an_approval_has_a_conflict_resolved_and_merges_nothing(team):
    first, second = await on_one_file(team, 2)
    await team.writer.comments(first, "/merge")
    await team.writer.comments(second, "/approve")
    await notices(team)
    assert (second.column, "-<<<<<<<" in second.checkpoint) == ("In Review", True)
    await team.writer.comments(second, "/approve")
    assert (second.column, second.pull.state) == ("Done", "open")


async def test_a_conflict_made_in_the_merge_queue_is_resolved(team):
    issues = _, second = await on_one_file(team, 2)
    team.github.add_ruleset(merge_queue=True)
    for issue in issues:
        await team.writer.comments(issue, "/merge")
    while team.repo.merge_queue:
        team.github.advance_merge_queue()
    await notices(team)
    assert "-<<<<<<<" in second.checkpoint
    await team.writer.comments(second, "/merge")
    team.github.advance_merge_queue()
    await notices(team)
    assert (states(issues), second.column) == (["merged"] * 2, "Done")


@pytest.mark.parametrize("rule", ["protect", "add_ruleset"])
async def test_linear_history_is_kept(team, rule):
    getattr(team.github, rule)(linear_history=True)
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/merge")
    assert (issue.pull.state, team.git(team.repo, "rev-list", "--merges", "main")) == ("merged", "")


async def test_a_method_that_the_rules_forbid_is_told_at_once(team):
    await team.admin.configures("merge: {method: merge}")
    team.github.add_ruleset(linear_history=True)
    issue = await team.writer.opens()
    await team.writer.comments(issue, "/merge")
    assert (issue.labels, "merge.method" in issue.checkpoint) == ({"blocked"}, True)


async def test_a_branch_that_only_takes_rebases_takes_resolutions_and_updates(team):
    (other,) = await unrelated(team, 1)
    first, second = await on_one_file(team, 2)
    team.github.add_ruleset(merge_methods=["rebase"], required_checks=["test"], up_to_date=True)
    team.github.play_ci("test", conclusion="success")
    for issue in (first, second, other):
        team.github.workflow_run(issue.pull.model.head_ref, "success", job="test")
    for issue in (first, other, second, second):
        await team.writer.comments(issue, "/merge")
        await notices(team)
    assert states([first, other, second]) == ["merged"] * 3
    assert sorted(on_main(team, LIST)) == ["first", "item0", "item1"]
    assert ("one commit" in second.reply(), len(second.checkpoints)) == (True, 2)


async def test_a_renamed_default_branch_is_followed(team):
    issue = await team.writer.opens()
    team.without_webhooks()
    team.github.rename_branch("main", "trunk")
    await team.writer.comments(issue, "/merge")
    await notices(team)
    assert (issue.column, team.git(team.repo, "show", "trunk:notes.txt")) == ("Done", "work\n")


async def stacked(team, *turns):
    (lower,) = await unrelated(team, 1)
    team.agent.will(*turns)
    upper = await team.stranger.opens()
    await team.writer.comments(upper, f"/set base={lower.pull.model.head_ref}\n/start")
    return lower, upper


@pytest.mark.parametrize(
    ("deleter", "method"), [("github", "merge"), ("boardbot", "squash"), (None, "rebase")]
)
async def test_a_stacked_pull_request_lands_where_its_base_went(team, deleter, method):
    team.github.allow_merges(method)
    if deleter == "github":
        team.github.delete_branches_on_merge()
    elif deleter:
        await team.admin.configures("merge: {delete_branch: true}")
    lower, upper = await stacked(team)
    await team.writer.comments(lower, "/merge")
    await team.writer.comments(upper, "/merge")
    await notices(team)
    assert (upper.column, on_main(team, "notes.txt"), len(upper.checkpoints)) == (
        "Done",
        ["work"],
        1,
    )
    left = team.git(team.repo, "branch", "--list", "boardbot/*").split()
    assert len(left) == (0 if deleter else 2)


@pytest.mark.parametrize("script", ["echo more > more.txt", "echo changed > file0.txt"])
async def test_an_update_of_stacked_work_comes_from_where_its_base_went(team, script):
    team.github.allow_merges("squash")
    lower, upper = await stacked(team, script, "echo changed > file0.txt")
    await team.writer.comments(lower, "/merge")
    await team.writer.pushes({"later.txt": "x"})
    team.without_webhooks()
    await team.writer.comments(upper, "/update")
    await team.polls()
    assert (upper.pull.model.base_ref, upper.pull.file("later.txt")) == ("main", "x")


async def test_stacked_work_still_under_way_outlives_its_base(team):
    await team.admin.configures("merge: {delete_branch: true}")
    lower, upper = await stacked(team, turn := Busy())
    await team.writer.comments(lower, "/merge")
    turn.finish()
    await team.settle()
    await team.writer.comments(upper, "/merge")
    assert (upper.column, on_main(team, "notes.txt")) == ("Done", ["work"])


async def test_an_update_pushes_only_what_the_base_has_so_it_needs_no_confirmation(team):
    issue = await team.writer.opens()
    await team.admin.configures("push: after_approval")
    await team.admin.pushes({".github/workflows/ci.yml": "on: push\n"})
    await team.writer.comments(issue, "/update")
    assert (issue.pull.file(".github/workflows/ci.yml"), len(issue.checkpoints)) == (
        "on: push\n",
        1,
    )


async def test_a_persons_commit_is_not_rewritten_to_allow_a_rebase(team):
    await team.writer.pushes({".gitattributes": f"{LIST} merge=union\n"})
    team.github.allow_merges("rebase")
    (issue,) = await on_one_file(team, 1)
    await team.writer.pushes({"mine.txt": "x"}, issue.pull.model.head_ref)
    mine = issue.pull.model.head_sha
    await team.writer.pushes({LIST: "first\nsecond\n"})
    await team.writer.reviews(issue.pull, "APPROVE", "/merge")
    assert (issue.labels, mine in issue.pull.commits) == ({"blocked"}, True)
    assert "Rebase it on main" in issue.checkpoint


async def test_the_train_goes_on_when_the_ticket_ahead_is_given_up_or_fails(team):
    issues = first, second, third = await on_one_file(team, 3)
    await team.writer.pushes({LIST: "first\nsecond\n"})
    for issue in issues:
        await team.writer.comments(issue, "/merge")
    await team.writer.comments(first, "/reject")
    assert ("-<<<<<<<" in second.checkpoint, len(third.checkpoints)) == (True, 1)
    await team.writer.comments(second, "/merge")
    await team.writer.comments(third, "/merge")
    assert states(issues) == ["closed", "merged", "merged"]


async def test_a_resolution_that_is_overtaken_is_made_again_and_shown_whole(team):
    (issue,) = await on_one_file(team, 1)
    team.agent.will(KEEP_BOTH)
    for text in ("first\nsecond\n", "first\nthird\n"):
        await team.writer.pushes({LIST: text})
        await team.writer.comments(issue, "/update")
    # Nobody signed the first resolution off, so the second is shown from the original commit.
    assert ("Added item 0." in issue.checkpoint, "+second" in issue.checkpoint) == (True, True)
    assert len(team.agent.turns) == 3


async def test_an_update_that_costs_a_required_review_asks_for_it_again(team):
    team.github.add_ruleset(
        required_checks=["test"], up_to_date=True, required_reviews=1, dismiss_stale_reviews=True
    )
    team.github.play_ci("test", conclusion="success")
    issues = await unrelated(team, 2)
    for issue in issues:
        await team.writer.comments(issue, "/merge")
    for issue in issues:
        await team.admin.reviews(issue.pull, "APPROVE")
    await notices(team)
    assert states(issues) == ["merged", "open"]
    assert "no longer stands" in issues[1].checkpoint
    await team.admin.reviews(issues[1].pull, "APPROVE", "/merge")
    await notices(team)
    assert states(issues) == ["merged", "merged"]
