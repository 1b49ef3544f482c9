"""Merging the base into a branch, and what a sign-off carries over."""

import shutil
import subprocess
from unittest import mock

import pytest

from boardbot.agents.git import history, updates
from boardbot.agents.git.command import GitUnavailable
from boardbot.agents.git.mirror import Mirror
from boardbot.agents.git.workspace_manager import MergeConflicts, PushFailed
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.values import Work
from tests.agents.bench import BRANCH, SECRET, git

pytestmark = pytest.mark.slow

MERGE = "merge --no-ff --no-edit o/main"
UNION = {".gitattributes": "cart.txt merge=union\n"}


class Branch:
    """A ticket with an open pull request, and a person who works on its branch."""

    def __init__(self, bench, ticket, policy):
        self.origin, self.workspaces = bench.origin, bench.workspaces
        self.clone = bench.folder / "person"
        self.ticket, self.policy = ticket.model_copy(deep=True), policy
        self.ticket.code.branch = BRANCH
        self.ticket.code.pull = Pull(repository_id=1, number=8, url="pull")

    def diverge(self, ours, theirs):
        """Commit to the branch and to the base. Returns the branch's commit."""
        commit = self.origin.commit(BRANCH, ours, on="main")
        self.origin.commit("main", theirs)
        self.ticket.code.work = Work(commit=commit)
        return commit

    def by_hand(self, *commands, branch=BRANCH):
        """Run git commands on the branch in the person's clone, and push the result."""
        git(self.clone, "fetch", "-q", self.origin.path, "+refs/heads/*:refs/remotes/o/*")
        git(self.clone, "checkout", "-q", f"o/{branch}")
        for command in commands:
            if isinstance(command, dict):
                for name, text in command.items():
                    (self.clone / name).write_text(text)
                git(self.clone, "add", ".")
            else:
                git(self.clone, *command.split())
        git(self.clone, "push", "-q", self.origin.path, f"+HEAD:refs/heads/{branch}")
        return self.origin.tip(branch)

    async def describe(self, base=None):
        return await self.workspaces.describe(self.ticket, self.policy, base)

    async def conflicts(self):
        return await self.workspaces.conflicts(self.ticket, self.policy)

    async def update(self):
        return await self.workspaces.update(self.ticket, self.policy)

    async def resolution(self, since):
        return await self.workspaces.resolution(self.ticket, self.policy, since, self.origin.tip())


@pytest.fixture
async def branch(bench):
    return Branch(bench, await bench.ticket(), await bench.policy())


async def test_an_update_merges_the_base_and_can_be_repeated(bench, branch):
    old = branch.diverge({"ours": "x"}, {"theirs": "x"})
    assert await branch.conflicts() == ()
    assert bench.origin.tip() == old
    work = await branch.update()
    assert (work.commit, work.updated_from) == (bench.origin.tip(), (old,))
    assert [file.path for file in work.files] == ["ours"]
    assert work.base_tree == bench.origin.git("rev-parse", "main^{tree}")
    assert bench.origin.files() == {"cart.txt", "ci.yml", "ours", "theirs"}
    shutil.rmtree(bench.mirror)  # as on another machine, after a crash that lost the result
    assert await branch.update() == work
    branch.ticket.code.work = work
    assert await branch.update() == work
    bench.origin.commit("main", {"more": "x"})
    assert (await branch.update()).updated_from == (old, work.commit)


async def test_conflicts_are_named_and_nothing_is_pushed(branch):
    names = ("cart.txt", "deep/ü\n.txt")
    old = branch.diverge(dict.fromkeys(names, "ours\n"), dict.fromkeys(names, "theirs\n"))
    assert await branch.conflicts() == names
    with pytest.raises(MergeConflicts) as raised:
        await branch.update()
    assert (raised.value.paths, branch.origin.tip()) == (names, old)


async def test_the_base_s_union_driver_applies_to_any_file_name(branch):
    names = ["log/a b.md", "log/[x]*.md", 'log/"\\ü\t.md', "log/\udcff.md", "log/#!: merge: .md"]
    branch.origin.commit("main", dict.fromkeys(names, "one\n"))
    old = branch.diverge(
        dict.fromkeys(names, "one\nours\n"),
        dict.fromkeys(names, "one\ntheirs\n") | {"log/.gitattributes": "*.md merge=union\n"},
    )
    assert (await branch.update()).updated_from == (old,)
    assert branch.origin.read(names[0]).split() == ["one", "ours", "theirs"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(UNION, {}), ({}, {".gitattributes": "* merge=ours\n"})],
    ids=["the branch's own", "one that needs settings"],
)
async def test_other_drivers_settle_nothing(branch, ours, theirs):
    branch.diverge({"cart.txt": "ours\n"} | ours, {"cart.txt": "theirs\n"} | theirs)
    assert await branch.conflicts() == ("cart.txt",)


@pytest.mark.parametrize("attribute", ["binary", "-merge", "merge=binary"])
async def test_a_file_that_the_base_marks_unmergeable_conflicts(branch, attribute):
    branch.origin.commit("main", {"lock": "a\n1\n2\n3\nz\n"})
    branch.diverge({"lock": "A\n1\n2\n3\nz\n"}, {"lock": "a\n1\n2\n3\nZ\n"})
    assert await branch.conflicts() == ()
    branch.origin.commit("main", {".gitattributes": f"lock {attribute}\n"})
    assert await branch.conflicts() == ("lock",)


async def test_a_resolution_shows_only_what_was_done_by_hand(branch):
    old = branch.diverge(
        {"cart.txt": "ours\n", "approved": "x\n", ".gitattributes": "* -diff\n"},
        {"cart.txt": "theirs\n", "from-base": "x\n"},
    )
    edits = {"cart.txt": "both\n", "ci.yml": f"slipped in {SECRET}\n"}
    branch.by_hand("merge --no-commit -Xours o/main", edits, "commit -m Merge")
    branch.origin.commit("main", {"later": "x\n"})
    shown = await branch.resolution(old)
    assert "-<<<<<<< HEAD\n-ours\n-=======\n-theirs\n->>>>>>> base\n+both\n" in shown
    assert "+slipped in [redacted]\n" in shown
    assert shown.count("diff --git") == 2


async def test_a_resolution_names_the_side_that_won_where_no_patch_shows_it(branch):
    branch.origin.commit("main", {"a.png": "\0", "b.png": "\0", "dropped": "x\n"})
    old = branch.diverge(
        {"a.png": "\0ours", "b.png": "\0ours", "cart.txt": "ours\n", "dropped": "ours\n"},
        {"a.png": "\0theirs", "b.png": "\0theirs"},
    )
    branch.by_hand("rm cart.txt dropped", "commit -m Remove", branch="main")
    keep_ours = "merge --no-commit -s ours o/main"
    branch.by_hand(keep_ours, {"b.png": "\0theirs"}, "rm dropped", "commit -m Merge")
    assert (await branch.resolution(old)).splitlines()[:4] == [
        "Conflict in a.png: the branch's version was kept.",
        "Conflict in b.png: the base's version was kept.",
        "Conflict in cart.txt: the branch's version was kept.",
        "Conflict in dropped: the base's deletion was kept.",
    ]


async def test_a_resolution_is_empty_only_for_an_unedited_merge_and_is_bounded(branch):
    old = branch.diverge({"ours": "x\n"}, {"theirs": "x\n"})
    branch.by_hand(MERGE)
    assert await branch.resolution(old) == ""
    gone = await branch.resolution("f" * 40)
    assert "review the whole change" in gone
    assert "+++ b/ours" in gone
    branch.origin.commit(BRANCH, {"long": "a whole line\n" * history.MAX_DIFF})
    shown = await branch.resolution(old)
    assert shown.endswith("\n+a whole line\n… (the rest is left out)\n")
    assert len(shown) < history.MAX_DIFF + 50


async def test_a_person_s_unedited_merges_carry_up_to_the_limit(branch):
    commits = [branch.diverge({"ours": "x"}, {"theirs": "x"})]
    for name in "ab":
        branch.origin.commit("main", {name: "x"})
        commits.append(branch.by_hand(MERGE))
    branch.origin.commit("main", {"later": "x"})
    work = await branch.describe()
    assert work.updated_from == tuple(commits[:2])
    with mock.patch.object(updates, "MAX_UPDATES", 1):
        assert (await branch.describe()).updated_from == ()
        branch.ticket.code.work = work
        assert (await branch.update()).updated_from == (commits[2],)


EDITED = {
    "evil merge": ["merge --no-commit o/main", {"evil": "x"}, "commit -m Merge"],
    "merge that drops the base": ["merge --no-edit -s ours o/main"],
    "changed mode": [MERGE, "update-index --chmod=+x ours", "commit --amend --no-edit"],
    "other branch": ["merge --no-edit o/other"],
    "other branch on top of the base": ["merge --no-edit o/ahead"],
    "octopus": ["merge --no-edit o/main o/other"],
    "rebase": ["rebase o/main"],
    "commit before": [{"extra": "x"}, "commit -m Merge", MERGE],
    "commit after": [MERGE, "commit --allow-empty -m Merge"],
    "parents swapped": ["checkout o/main", f"merge --no-edit o/{BRANCH}"],
    "other work, merged": ["reset --hard o/other", MERGE],
    "evil merge under a clean one": [
        *("merge --no-commit o/main~", {"evil": "x"}, "commit -m Merge", MERGE)
    ],
}


@pytest.mark.parametrize("commands", EDITED.values(), ids=EDITED)
async def test_nothing_else_carries(branch, commands):
    branch.origin.commit("other", {"other": "x"}, on="main")
    branch.diverge({"ours": "x"}, {"theirs": "x"})
    branch.ticket.code.work = await branch.update()
    for name in "ab":
        branch.origin.commit("main", {name: "x"})
    branch.origin.commit("ahead", {"ahead": "x"}, on="main")
    tip = branch.by_hand(*commands)
    work = await branch.update()
    assert (work.commit, work.updated_from, branch.origin.tip()) == (tip, (), tip)


async def test_a_merge_made_with_the_branch_s_own_driver_does_not_carry(branch):
    branch.diverge({"cart.txt": "ours\n"} | UNION, {"cart.txt": "theirs\n"})
    branch.by_hand(MERGE)
    assert (await branch.describe()).updated_from == ()


async def test_what_was_merged_from_an_earlier_base_does_not_carry_to_one_without_it(branch):
    old = branch.diverge({"ours": "x"}, {"theirs": "x"})
    branch.origin.commit("other", {"unreviewed": "x"}, on="main")
    branch.origin.git("branch", "renamed", "other")
    branch.ticket.code.base = "other"
    work = branch.ticket.code.work = await branch.update()
    assert (work.updated_from, await branch.describe("renamed")) == ((old,), work)
    back = await branch.describe("main")
    assert (back.updated_from, len(back.files)) == ((), 2)
    assert back.base_tree != work.base_tree


@pytest.mark.parametrize("move", ["forward", "back"])
async def test_a_branch_that_moves_during_the_push_is_left_alone(branch, move):
    branch.diverge({"ours": "x"}, {"theirs": "x"})
    push, moved_to = Mirror.push, []

    async def late_push(*args, **more):
        commit = "commit --allow-empty -m More"
        moved_to.append(branch.by_hand(commit if move == "forward" else "reset --hard HEAD~"))
        return await push(*args, **more)

    with mock.patch.object(Mirror, "push", late_push):
        work = await branch.update()
    assert ([work.commit], [branch.origin.tip()], work.updated_from) == (moved_to, moved_to, ())


async def test_an_update_that_cannot_be_made_says_why(bench, branch):
    branch.diverge({"ours": "x"}, {"theirs": "x"})
    hook = bench.origin.path / "hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho Commits must be signed.; exit 1")
    hook.chmod(0o755)
    with pytest.raises(PushFailed, match="Commits must be signed"):
        await branch.update()
    unrelated = bench.origin.git("commit-tree", "-m", "Anew", "main^{tree}")
    bench.origin.git("update-ref", "refs/heads/main", unrelated)
    assert await branch.conflicts() == ()
    with pytest.raises(PushFailed, match="unrelated histories"):
        await branch.update()
    for name in (BRANCH, "main"):
        bench.origin.git("update-ref", "-d", f"refs/heads/{name}")
        with pytest.raises(PushFailed, match=f"{name} does not exist"):
            await branch.update()
    with (
        mock.patch.object(Mirror, "fetch", side_effect=GitUnavailable),
        pytest.raises(GitUnavailable),
    ):
        await branch.update()


async def test_a_folder_split_in_two_is_a_conflict(branch):
    branch.origin.commit("main", {"old/a": "a\n", "old/b": "b\n", "x/0": "", "y/0": ""})
    branch.diverge({"old/new": "new\n"}, {"theirs": "x"})
    branch.by_hand("mv old/a x/a", "mv old/b y/b", "commit -m Split", branch="main")
    assert await branch.conflicts() == (".",)


async def test_what_a_killed_merge_left_is_cleared(bench, branch):
    old = branch.diverge({"ours": "x"}, {"theirs": "x"})
    scratch = bench.mirror.with_suffix(".merge")
    (scratch / ".git").mkdir(parents=True)
    (scratch / ".git/index.lock").touch()
    assert (await branch.update()).updated_from == (old,)
    assert not scratch.exists()


async def test_a_branch_with_a_path_in_git_s_own_folder_is_not_merged(branch):
    origin, old = branch.origin, branch.diverge({"ours": "x"}, {"theirs": "x"})
    listing = (
        f"{origin.git('ls-tree', old)}\n040000 tree {origin.git('rev-parse', 'main:')}\t.git\n"
    )
    tree = subprocess.check_output(["git", "mktree"], cwd=origin.path, input=listing, text=True)
    rigged = origin.git("commit-tree", "-p", old, "-m", "Rig", tree.strip())
    origin.git("update-ref", f"refs/heads/{BRANCH}", rigged)
    branch.ticket.code.work = Work(commit=rigged)
    assert await branch.conflicts() == ()
    with pytest.raises(PushFailed, match="invalid path"):
        await branch.update()
    merge = origin.git("commit-tree", "-p", rigged, "-p", "main", "-m", "Merge", f"{old}:")
    origin.git("update-ref", f"refs/heads/{BRANCH}", merge)
    assert (await branch.describe()).updated_from == ()


@pytest.mark.parametrize(("edit", "carries"), [("true", True), ("touch extra", False)])
async def test_an_agent_s_merge_carries_only_if_it_is_unedited(bench, edit, carries):
    old = (await bench.deliver("touch ours")).code.work.commit
    bench.origin.commit("main", {"theirs": "x"})
    work = (await bench.rework(f"git merge --no-commit origin/main; {edit}")).code.work
    assert (work.commit, work.covers(old)) == (bench.origin.tip(), carries)
