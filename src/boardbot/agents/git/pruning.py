"""Removes from the mirrors what nothing has needed for a long time."""

import asyncio
import re
import time
from pathlib import Path

import structlog

from boardbot.agents.git import lfs
from boardbot.agents.git.checkout import Checkout, remove
from boardbot.agents.git.command import Git, GitError, checked, configured
from boardbot.agents.git.mirror import Mirror

log = structlog.get_logger()

_EVERY_SECONDS = 7 * 24 * 3600
_ASKING_SECONDS = 60
_BORROWED = "refs/borrowed/"


async def prune_mirrors(data_dir: Path, checkouts: list[Checkout], unused_seconds: float) -> None:
    """`checkouts` are the tickets' checkouts on this machine."""
    before = time.time() - unused_seconds
    for path in data_dir.glob("mirrors/[0-9]*.git"):
        borrowers = [checkout for checkout in checkouts if checkout.mirror.path == path]
        try:
            await _prune(Mirror(data_dir, int(path.stem)), borrowers, before)
        except (GitError, OSError, ValueError) as error:  # go on with the others
            log.warning("mirror_not_pruned", mirror=str(path), error=repr(error))


async def _prune(mirror: Mirror, borrowers: list[Checkout], before: float) -> None:
    pruned = mirror.path / "pruned"
    async with mirror.locked() as git:
        unpushed = [at for ref, at in (await mirror.refs()).items() if "refs/boardbot/" in ref]
        if not (borrowers or unpushed) and _modified(mirror.used) < before:
            await _remove(mirror)
            return
        if _modified(pruned) > time.time() - _EVERY_SECONDS:
            return
        await _collect_garbage(git, borrowers, before)
        needed = {
            p.file(mirror) for at in unpushed for p in await lfs.unpushed_pointers(mirror, at)
        }
        await asyncio.to_thread(_remove_old_files, mirror.lfs_objects, needed, before)
        pruned.touch()
    in_use = {key for checkout in borrowers for key in checkout.start_point.submodules}
    for key in {path.stem for path in mirror.path.glob("submodules/*.git")} - in_use:
        submodule = mirror.of_submodule(key)
        async with submodule.locked():
            if _modified(submodule.used) < before:
                await _remove(submodule)


async def _collect_garbage(git: Git, borrowers: list[Checkout], before: float) -> None:
    """Refs hold what the checkouts borrow for as long as this takes."""
    commits = {commit for checkout in borrowers for commit in await _borrowed(checkout)}
    listing = await git("cat-file", "--batch-check", stdin="\n".join(commits).encode())
    held = re.findall(r"^(\w+) (?:commit|tag) ", listing, re.MULTILINE)
    try:
        updates = "".join(f"update {_BORROWED}{at} {at}\n" for at in held)
        await git("update-ref", "--stdin", stdin=updates.encode())
        expiry = f"--prune={int(before)} +0000"
        await git("gc", "--quiet", expiry, env=configured({"gc.cruftPacks": "true"}))
    finally:
        deletions = await git("for-each-ref", "--format=delete %(refname)", _BORROWED)
        await git("update-ref", "--stdin", stdin=deletions.encode())


async def _borrowed(checkout: Checkout) -> list[str]:
    """The commits that a checkout started from, and those of its own branches, tags and stashes."""
    at = checkout.start_point
    commits = [commit for commit in (at.start, at.base, at.pushed, at.shown) if commit]
    if checkout.path.exists():
        argv = ["git", "rev-list", "--all", "--reflog", f"^{at.base}"]
        async with asyncio.timeout(_ASKING_SECONDS):
            listed = checked(await checkout.sandbox(read_only=True).run(argv, configured()))
        commits += re.findall(r"^[0-9a-f]{40}$", listed.stdout, re.MULTILINE)
    return commits


async def _remove(mirror: Mirror) -> None:
    aside = mirror.path.with_suffix(".removed")  # half a mirror would pass for a whole one
    await remove(aside)
    await remove(mirror.path.rename(aside))


def _remove_old_files(folder: Path, needed: set[Path], before: float) -> None:
    for file in set(folder.glob("*/*/*")) - needed:
        if max(file.stat().st_atime, file.stat().st_mtime) < before:
            file.unlink()


def _modified(marker: Path) -> float:
    """A marker that an earlier release did not write counts from now."""
    if not marker.exists():
        marker.touch()
    return marker.stat().st_mtime
