"""The merge drivers that a base branch names, in a form that overrules any other branch's."""

import re
from tempfile import TemporaryDirectory

from boardbot.agents.git.command import Git, configured

# Any other driver is a program named in git's settings, which a repository does not carry.
_BUILT_IN = {"union": "merge=union", "binary": "-merge", "unset": "-merge"}
_GLOB = re.compile(r"\\\\|[*?\[]")


async def attributes(git: Git, base: str, first: str, *others: str) -> str:
    """An `info/attributes` file with the drivers of `base`, for merging the other commits."""
    with TemporaryDirectory(prefix="boardbot-index-") as folder:
        # Quoted paths keep the bytes that are not UTF-8.
        env = configured({"core.quotePath": "true"}) | {"GIT_INDEX_FILE": f"{folder}/index"}
        paths = [await git("diff-tree", "-r", "--name-only", first, c, env=env) for c in others]
        await git("read-tree", base, env=env)
        answers = await git(
            "check-attr", "--cached", "--stdin", "merge", stdin="".join(paths).encode(), env=env
        )
    lines = ["* !merge !conflict-marker-size"]
    for answer in answers.splitlines():
        path, _, driver = answer.rpartition(": merge: ")
        if driver in _BUILT_IN:
            lines.append(f"{_pattern(path)} {_BUILT_IN[driver]}")
    return "".join(f"{line}\n" for line in lines)


def _pattern(path: str) -> str:
    """The quoted pattern that matches only this path, which git may have quoted already."""
    literal = _GLOB.sub(r"\\\\\g<0>", path[1:-1] if path.startswith('"') else path)
    return f'"/{literal}"'
