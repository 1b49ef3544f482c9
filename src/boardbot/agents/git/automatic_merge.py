"""The merge that git makes with no edits, worked out in a scratch repository.

`git merge-tree` would need git 2.38. The scratch repository borrows the mirror's objects, has no
settings or hooks but ours, and checks out only the files in conflict.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from boardbot.agents.git import merge_drivers
from boardbot.agents.git.checkout import remove
from boardbot.agents.git.command import Git, GitError, configured
from boardbot.agents.git.file_lock import file_lock
from boardbot.agents.git.mirror import Mirror

# It names no branch, since a name can hold a mention or an issue's number.
_MESSAGE = b"Merge the base branch\n"
_SETTINGS = {"core.sparseCheckout": "true", "core.symlinks": "false"}
_NO_CONVERSION = "* !diff !filter !text !eol !ident !working-tree-encoding\n"
_UNMERGED = re.compile(r"\d+ \w+ \d\t([^\0]+)\0")


class CannotMerge(GitError):
    """Git refuses to try the merge, as with unrelated histories or a path that is not safe."""


@dataclass(frozen=True)
class AutomaticMerge:
    git: Git  # the scratch repository, which alone has `tree`
    parents: tuple[str, str]
    tree: str  # with conflict markers, if any
    conflicts: tuple[str, ...]

    async def commit_to(self, mirror: Mirror) -> str:
        """Store the merge in the mirror as a commit, and return its id."""
        ours, theirs = self.parents
        written = await self.git("commit-tree", "-p", ours, "-p", theirs, self.tree, stdin=_MESSAGE)
        prefix, revisions = self.git.path / "new", f"{written}^{ours}\n^{theirs}\n".encode()
        name = await self.git("pack-objects", "--quiet", "--revs", str(prefix), stdin=revisions)
        pack = prefix.with_name(f"new-{name.strip()}.pack")
        await mirror.take_in(await asyncio.to_thread(pack.read_bytes))
        return written.strip()


@asynccontextmanager
async def automatic_merge(
    mirror: Mirror, ours: str, theirs: str, *, drivers_from: str
) -> AsyncIterator[AutomaticMerge]:
    """Merge `theirs` into `ours`, with the merge drivers that the commit `drivers_from` names."""
    folder = mirror.path.with_suffix(".merge")
    attributes = await merge_drivers.attributes(mirror.git, drivers_from, ours, theirs)
    async with file_lock(mirror.path.with_suffix(".merge-lock")) as held:
        await remove(folder)
        git = Git(folder / ".git", inherit=[held.descriptor])
        files = {
            "HEAD": ours,
            "refs/heads/base": theirs,  # the name is shown in conflict markers
            "objects/info/alternates": str(mirror.objects),
            "info/attributes": attributes + _NO_CONVERSION,
            "info/sparse-checkout": "!/*",
        }
        try:
            for name, text in files.items():
                (git.path / name).parent.mkdir(parents=True, exist_ok=True)
                (git.path / name).write_text(f"{text}\n", encoding="utf-8")
            yield AutomaticMerge(git, (ours, theirs), *await _merge(git))
        finally:
            await remove(folder)


async def _merge(git: Git) -> tuple[str, tuple[str, ...]]:
    env = configured(_SETTINGS)
    merged = await git.attempt("read-tree", "-m", "-u", "HEAD", env=env)
    if merged.code == 0:
        options = ("--quiet", "--strategy=ort", "--no-ff", "--no-stat", "--message=Merge")
        merged = await git.attempt("merge", *options, "base", env=env)
    if merged.code == 0:
        return (await git("rev-parse", "HEAD^{tree}")).strip(), ()
    if not (git.path / "MERGE_HEAD").exists():
        raise CannotMerge(f"Git cannot merge the base: {merged.stderr.strip()[-2000:]}")
    paths = _UNMERGED.findall(await git("ls-files", "--unmerged", "-z", env=env))
    # A folder that one side split in two is a conflict with no unmerged file.
    return (await git("rev-parse", "AUTO_MERGE")).strip(), tuple(dict.fromkeys(paths)) or (".",)
