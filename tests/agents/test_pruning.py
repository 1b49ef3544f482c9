"""Mirrors lose only what no checkout borrows and no ticket has yet to push."""

import os

import pytest

from tests.agents.bench import git

pytestmark = pytest.mark.slow

DAYS_30 = 30 * 24 * 3600


async def prune_a_year_later(bench):
    for path in bench.mirror.rglob("*"):
        os.utime(path, (1, path.stat().st_mtime - 365 * 24 * 3600))
    await bench.workspaces.prune(DAYS_30)


def holds(bench, commit):
    return "missing" not in git(bench.mirror, "cat-file", "--batch-check", stdin=commit.encode())


@pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
async def test_what_is_deleted_on_github_goes_unless_a_checkout_borrows_it(bench):
    gone, borrowed = (bench.origin.commit(name, {name: name}, on="main") for name in "ab")
    await bench.run(f"git branch mine {borrowed}; touch unpushed; exit 1")
    bench.origin.git("branch", "-D", "a", "b")
    await bench.workspaces.describe(await bench.ticket(), await bench.policy())
    await bench.workspaces.prune(DAYS_30)
    assert holds(bench, gone)
    (unused := bench.mirror / "lfs/objects/aa/bb/aabb").parent.mkdir(parents=True)
    unused.touch()
    await prune_a_year_later(bench)
    assert (holds(bench, gone), holds(bench, borrowed), unused.exists()) == (False, True, False)
    assert "borrowed" not in git(bench.mirror, "for-each-ref")
    await bench.deliver("git fsck --connectivity-only; git show mine:b >copy")
    assert {"unpushed", "copy"} <= bench.origin.files()


async def test_an_unused_mirror_goes_once_all_its_work_is_pushed(bench):
    ticket = await bench.run("touch work")
    await bench.workspaces.clean_up(ticket)
    await prune_a_year_later(bench)
    await bench.publish()
    await bench.workspaces.prune(DAYS_30)
    assert bench.mirror.exists()
    await prune_a_year_later(bench)
    assert not list(bench.mirror.parent.iterdir())
    await bench.rework("touch more")
    assert {"work", "more"} <= bench.origin.files()
