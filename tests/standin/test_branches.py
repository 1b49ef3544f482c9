"""Retargeting, deleted branches, updating a branch, and what GitHub finds mergeable."""

import pytest

from tests.standin.rig import SHOP


async def stack(rig):
    """Open pull request 1 from `lower` into `main`, and 2 from `upper` into `lower`."""
    lower = await rig.app.propose("lower")
    await rig.app.post("git/refs", ref="refs/heads/upper", sha=lower["head"]["sha"])
    rig.github.commit({"upper.txt": "1"}, branch="upper")
    await rig.app.post("pulls", title="upper", head="upper", base="lower", body="Closes #3")
    await rig.events()
    return lower["head"]["sha"]


async def retargetings(rig):
    edits = [each.payload for each in await rig.deliveries() if each.name == "pull_request.edited"]
    return [(e["number"], e["changes"]["base"]["ref"]["from"], e["sender"]["login"]) for e in edits]


async def states(rig):
    return [(await rig.app.get(f"pulls/{number}"))["state"] for number in (1, 2)]


async def git(rig, *args):
    code, output = await rig.git(*args)
    assert code == 0, output


async def test_a_merged_branch_is_deleted_and_pull_requests_into_it_take_its_base(rig):
    rig.github.delete_branches_on_merge()
    assert (await rig.app.get(SHOP))["delete_branch_on_merge"]
    await stack(rig)
    await rig.app.do("PUT", "pulls/1/merge", merge_method="squash")
    assert await retargetings(rig) == [(2, "lower", "boardbot[bot]")]
    assert [each["number"] for each in await rig.app.get("pulls?base=main")] == [2]
    assert await rig.app.get("pulls?base=lower") == []
    assert await rig.app.status("DELETE", "git/refs/heads/lower") == 422


async def test_a_merge_into_another_branch_closes_no_issue(rig):
    await stack(rig)
    await rig.writer.open()
    await rig.app.do("PUT", "pulls/2/merge")
    assert (await rig.app.get("issues/3"))["state"] == "open"


async def test_a_renamed_branch_keeps_pull_requests_into_it_and_closes_its_own(rig):
    await stack(rig)
    rig.github.protect()
    rig.github.rename_branch("main", "trunk")
    assert await retargetings(rig) == [(1, "main", "admin")]
    assert (await rig.app.get(SHOP))["default_branch"] == "trunk"
    assert (await rig.app.get("branches/trunk"))["protected"]
    refs = (await rig.git("ls-remote", "--symref", rig.app.remote()))[1]
    assert "ref: refs/heads/trunk" in refs
    assert "refs/heads/main" not in refs
    rig.github.rename_branch("lower", "first", by="write")
    assert await retargetings(rig) == [(2, "lower", "write")]
    assert await states(rig) == ["closed", "open"]


@pytest.mark.parametrize("by_git", [False, True])
async def test_deleting_a_branch_closes_both_sides_until_it_is_restored(rig, by_git):
    sha = await stack(rig)
    if by_git:
        await git(rig, "init")
        await git(rig, "push", rig.writer.remote(), ":lower")
    else:
        await rig.app.do("DELETE", "git/refs/heads/lower")
    assert await states(rig) == ["closed", "closed"]
    for number in (1, 2):
        assert await rig.app.status("PATCH", f"pulls/{number}", state="open") == 422
    await rig.writer.post("git/refs", ref="refs/heads/lower", sha=sha)
    for number in (1, 2):
        await rig.app.do("PATCH", f"pulls/{number}", state="open")
    assert await states(rig) == ["open", "open"]


async def test_updating_a_branch_merges_the_base_into_it(rig):
    head, path = (await rig.app.propose())["head"]["sha"], "pulls/1/update-branch"
    assert await rig.writer.status("PUT", path) == 422
    base = rig.github.commit({"other.txt": "1"})
    assert await rig.writer.status("PUT", path, expected_head_sha=base) == 422
    assert await rig.writer.status("PUT", path, expected_head_sha=head) == 202
    assert (await rig.events())[-1] == "pull_request.synchronize"
    parents = (await rig.app.get("commits/feature"))["parents"]
    assert [each["sha"] for each in parents] == [head, base]
    rig.github.commit({"feature.txt": "clash\n"})
    assert "conflict" in (await rig.writer.send("PUT", path)).json()["message"]


async def test_merge_drivers_are_ignored_and_a_resolved_conflict_cannot_be_rebased(rig):
    rig.github.commit({".gitattributes": "news.txt merge=union\n", "news.txt": "old\n"})
    await rig.app.propose(files={"news.txt": "old\nours\n"})
    rig.github.commit({"news.txt": "old\ntheirs\n"})
    assert (await rig.app.get("pulls/1"))["mergeable"] is False
    await git(rig, "clone", "--branch=feature", rig.writer.remote(), ".")
    await git(rig, "merge", "origin/main")
    await git(rig, "push")
    assert (await rig.app.get("pulls/1"))["mergeable"] is True
    refused = await rig.app.send("PUT", "pulls/1/merge", merge_method="rebase")
    assert refused.json()["message"] == "This branch can't be rebased"
    await rig.app.do("PUT", "pulls/1/merge", merge_method="squash")


async def test_a_rebase_never_loses_edits_made_in_a_merge_commit(rig):
    await rig.app.propose()
    rig.github.commit({"other.txt": "1"})
    await git(rig, "clone", "--branch=feature", rig.writer.remote(), ".")
    await git(rig, "merge", "--no-commit", "origin/main")
    (rig.folder / "work/other.txt").write_text("2")
    await git(rig, "commit", "-am", "Merge main")
    await git(rig, "push")
    assert await rig.app.status("PUT", "pulls/1/merge", merge_method="rebase") == 405


@pytest.mark.parametrize(
    ("ours", "theirs", "merges"),
    [
        ("Abcde", "abCde", True),
        ("Abcde", "aBcde", False),
        ("abXcde", "abYcde", False),
        ("aBcde", "aBcdE", True),
        ("bcde", "abcdeX", True),
    ],
)
async def test_edits_to_one_file_merge_as_in_git(rig, ours, theirs, merges):
    def file(letters):
        return {"docs/list.txt": "".join(f"{each}\n" for each in letters)}

    rig.github.commit(file("abcde"))
    await rig.app.propose(files=file(ours))
    rig.github.commit(file(theirs))
    await git(rig, "clone", rig.writer.remote(), ".")
    assert ((await rig.git("merge", "origin/feature"))[0] == 0) is merges
    assert await rig.app.status("PUT", "pulls/1/merge") == (200 if merges else 405)
    if merges:
        tree = (await rig.app.get("commits/main"))["commit"]["tree"]["sha"]
        assert tree == (await rig.git("rev-parse", "HEAD^{tree}"))[1].strip()


async def test_mergeability_can_be_unknown_after_every_change(rig):
    rig.github.faults.lazy_mergeable = True
    await rig.app.propose()
    for branch in ("feature", "main"):
        rig.github.commit({f"on-{branch}.txt": "1"}, branch=branch)
        assert [(await rig.app.get("pulls/1"))["mergeable"] for _ in range(2)] == [None, True]
