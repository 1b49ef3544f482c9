"""Flattening a branch for a rebase, and what stays the same change under a new base."""

import shutil

import pytest

from tests.agents.bench import BRANCH, git
from tests.agents.test_updates import Branch

AS_BOARDBOT = "commit --amend --no-edit --author=boardbot<boardbot@noreply.invalid>"


@pytest.fixture
async def branch(bench):
    branch = Branch(bench, await bench.ticket(), await bench.policy())
    branch.clone.mkdir(exist_ok=True)
    git(branch.clone, "init", "-q")
    return branch


async def updated(branch, *commands):
    branch.diverge({"ours": "x"}, {"theirs": "x"})
    branch.by_hand(*commands)
    branch.ticket.code.work = await branch.describe()
    branch.ticket.code.work = await branch.update()
    return branch.ticket.code.work


async def flatten(branch):
    return await branch.workspaces.flatten(branch.ticket, branch.policy)


async def test_a_flattened_branch_is_the_same_change(bench, branch):
    old = await updated(branch, AS_BOARDBOT)
    flat = await flatten(branch)
    assert bench.origin.git("rev-list", f"main..{BRANCH}") == flat.commit
    assert (flat.covers(old.commit), flat.files) == (True, old.files)
    branch.ticket.code.work = flat
    shutil.rmtree(bench.mirror)  # another machine never had the old commits
    assert await flatten(branch) == flat


async def test_a_persons_commit_is_not_flattened(branch):
    old = await updated(branch)
    assert await flatten(branch) == old


async def test_a_push_made_meanwhile_is_kept_and_carries_no_sign_off(branch):
    await updated(branch, AS_BOARDBOT)
    pushed = branch.by_hand("reset --soft o/main", "commit -m Mine")  # the same files, by hand
    work = await flatten(branch)
    assert (work.commit, work.updated_from, branch.origin.tip()) == (pushed, (), pushed)


@pytest.mark.parametrize(
    ("upper", "squashed", "is_same"),
    [
        ({"upper": "x"}, {"lower": "x", "more": "x"}, True),
        ({"upper": "x"}, {"lower": "x"}, False),  # it would bring in what the base left out
        ({"lower": "edited"}, {"lower": "x", "more": "x"}, False),  # it now conflicts
    ],
)
async def test_a_stacked_change_after_the_one_below_is_squashed(branch, upper, squashed, is_same):
    branch.origin.commit("below", {"lower": "x", "more": "x"}, on="main")
    branch.origin.commit(BRANCH, upper, on="below")
    shown = branch.ticket.code.work = await branch.describe("below")
    branch.origin.commit("main", squashed | {"later": "x"})
    assert (await branch.describe("main") == shown) is is_same
