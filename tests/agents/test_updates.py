"""Merging the base into a branch, and what a sign-off carries over."""

import shutil

import pytest

from boardbot.agents.git.workspace_manager import MergeConflicts
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.values import Work
from tests.agents.bench import BRANCH, SECRET, git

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
