"""Turning files that were committed whole on Git LFS paths into pointers."""

import asyncio
import re
from dataclasses import replace
from tempfile import TemporaryDirectory

from boardbot.agents.git import history, lfs
from boardbot.agents.git.command import Git, configured
from boardbot.agents.git.mirror import Mirror

_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"  # git-lfs stores this as it is
_NEW_FILE = re.compile(r"^:+(?:\d+ )+(100\d{3}) (?:\w{40} )+(\w{40}) [A-Z]+\t(.+)$", re.MULTILINE)


async def with_pointers(mirror: Mirror, base: str, start: str, tip: str) -> str:
    """Rewrite the commits after `start` where they need it, and return the new tip."""
    git, commits = mirror.git, await history.unpushed(mirror.git, tip, [start])
    written: set[tuple[str, str]] = set()  # by these commits, as blobs and paths
    pointers: dict[str, str] = {}  # by the blob that each stands for
    trees: dict[str, str] = {}
    with TemporaryDirectory(prefix="boardbot-index-") as folder:
        # Quoted paths keep the bytes that are not UTF-8.
        env = configured({"core.quotePath": "true"}) | {"GIT_INDEX_FILE": f"{folder}/index"}
        for commit in commits:
            own = await git("diff-tree", "-r", "-c", "--root", commit.id, env=env)
            written |= {(blob, path) for _, blob, path in _NEW_FILE.findall(own)}
            changed = _NEW_FILE.findall(await git("diff-tree", "-r", base, commit.id, env=env))
            files = {path: (mode, blob) for mode, blob, path in changed if (blob, path) in written}
            await git("read-tree", commit.id, env=env)
            paths = "".join(f"{path}\n" for path in files).encode()
            answers = await git("check-attr", "--cached", "--stdin", "filter", stdin=paths, env=env)
            on_lfs = re.findall(r"^(.+): filter: lfs$", answers, re.MULTILINE)
            blobs = {files[path][1]: path for path in on_lfs}
            raw = blobs.keys() - (await lfs.read_pointers(git, blobs)).keys() - {_EMPTY_BLOB}
            for blob in raw - pointers.keys():
                pointers[blob] = await _store(mirror, blob)
            if entries := "".join(
                f"{files[path][0]} {pointers[files[path][1]]}\t{path}\n"
                for path in on_lfs
                if files[path][1] in raw
            ):
                await git("update-index", "--index-info", stdin=entries.encode(), env=env)
                trees[commit.id] = (await git("write-tree", env=env)).strip()
    if not trees:
        return tip
    rewritten = await history.rewrite(
        git, commits, lambda c: replace(c, tree=trees.get(c.id, c.tree))
    )
    return rewritten[-1].id


async def _store(mirror: Mirror, blob: str) -> str:
    """Make a blob an LFS object, and return the blob of its pointer."""
    with lfs.draft(mirror) as file:
        name = await Git(mirror.path, folder=file.parent)("unpack-file", blob)
        pointer = await asyncio.to_thread(lfs.keep, mirror, file.with_name(name.strip()))
    return (await mirror.git("hash-object", "-w", "--stdin", stdin=pointer.text.encode())).strip()
