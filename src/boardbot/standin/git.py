"""One bare repository, through the git program.

Calls block. They take milliseconds, and blocking keeps each API call atomic.
"""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

NO_COMMIT = "0" * 40
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_STATUSES = {"A": "added", "D": "removed", "R": "renamed", "T": "changed"}


@dataclass(frozen=True)
class Signature:
    name: str
    email: str
    date: datetime


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: Signature
    committer: Signature
    message: str


@dataclass(frozen=True)
class Change:
    path: str
    status: str
    blob: str
    patch: str
    previous_path: str | None

    def count(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.patch.split("\n"))


@dataclass(frozen=True)
class Entry:
    path: str
    kind: str
    sha: str
    size: int


def environment() -> dict[str, str]:
    """The environment for git, without the settings of whoever started the stand-in."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_LITERAL_PATHSPECS": "1",
    }


class Git:
    def __init__(self, path: Path) -> None:
        self.path = path
        # Keyed by commit ids, so never stale.
        self._logs: dict[tuple[str, ...], list[Commit]] = {}
        self._diffs: dict[tuple[str, str], list[Change]] = {}
        self._bases: dict[tuple[str, str], str | None] = {}
        self._merges: dict[tuple[str, str, str], str | None] = {}

    def run(
        self, *args: str, stdin: bytes = b"", cwd: str | None = None, **variables: str
    ) -> bytes:
        return subprocess.run(
            ["git", *args],
            input=stdin,
            cwd=cwd or self.path,
            env=environment() | {"GIT_DIR": str(self.path)} | variables,
            capture_output=True,
            check=True,
        ).stdout

    def text(self, *args: str) -> str:
        return self.run(*args).decode(errors="replace").removesuffix("\n")

    def attempt(self, *args: str) -> str | None:
        try:
            return self.text(*args)
        except (subprocess.CalledProcessError, ValueError):
            return None

    def create(self, default_branch: str) -> None:
        self.path.mkdir(parents=True)
        self.run("init", "--bare", "--template=", f"--initial-branch={default_branch}")

    def fetch(self, source: Path, refspec: str) -> None:
        self.run("fetch", "--quiet", "--no-tags", "--no-auto-gc", str(source), refspec)

    def branches(self) -> dict[str, str]:
        lines = self.text("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in lines.split("\n") if line)

    def resolve(self, ref: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")

    def move(self, ref: str, new: str, old: str) -> bool:
        return self.attempt("update-ref", ref, new, old) is not None

    def merge_base(self, one: str, other: str) -> str | None:
        if (one, other) not in self._bases:
            self._bases[one, other] = self.attempt("merge-base", one, other)
        return self._bases[one, other]

    def commit(self, sha: str) -> Commit:
        return self.log("-1", sha)[0]

    def log(self, *revisions: str) -> list[Commit]:
        """List commits, oldest first. `revisions` name commits by id."""
        if revisions not in self._logs:
            layout = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%cn%n%ce%n%cI%n%B"
            records = self.text("log", "-z", "--reverse", "--topo-order", layout, *revisions, "--")
            self._logs[revisions] = [_commit(each) for each in records.split("\0") if each]
        return self._logs[revisions]

    def changes_of(self, commit: Commit) -> list[Change]:
        return self.diff(commit.parents[0] if commit.parents else _EMPTY_TREE, commit.sha)

    def changes_since_fork(self, base: str, head: str) -> list[Change]:
        return self.diff(self.merge_base(base, head) or _EMPTY_TREE, head)

    def diff(self, old: str, new: str) -> list[Change]:
        if (old, new) not in self._diffs:
            output = self.text("diff-tree", "-r", "-M", "-z", "--raw", "--patch", old, new)
            self._diffs[old, new] = _changes(output)
        return self._diffs[old, new]

    def entries(self, sha: str, path: str) -> list[Entry]:
        """The entry at `path`, or its children if `path` is empty or ends in a slash."""
        listing = self.attempt("ls-tree", "-z", "-l", sha, "--", path or ".") or ""
        entries = []
        for line in filter(None, listing.split("\0")):
            details, _, name = line.partition("\t")
            _, kind, blob, size = details.split()
            entries.append(Entry(name, kind, blob, int(size) if size.isdigit() else 0))
        return entries

    def write(
        self, parent: str | None, files: Mapping[str, bytes | None], message: str, who: Signature
    ) -> str:
        """Write a commit that no branch points at yet. A file of None is deleted."""
        stream = [
            b"commit refs/scratch\nmark :1\n",
            f"committer {who.name} <{who.email}> {int(who.date.timestamp())} +0000\n".encode(),
            _data(message.encode()),
            f"from {parent}\n".encode() if parent else b"",
        ]
        for path, content in files.items():
            name = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            if content is None:
                stream.append(f'D "{name}"\n'.encode())
            else:
                stream += [f'M 100644 inline "{name}"\n'.encode(), _data(content)]
        stream.append(f"\nget-mark :1\nreset refs/scratch\nfrom {NO_COMMIT}\n".encode())
        return self.run("fast-import", "--quiet", stdin=b"".join(stream)).decode().strip()

    def commit_tree(
        self, tree: str, parents: list[str], message: str, author: Signature, committer: Signature
    ) -> str:
        variables = {}
        for role, who in (("AUTHOR", author), ("COMMITTER", committer)):
            variables[f"GIT_{role}_NAME"] = who.name
            variables[f"GIT_{role}_EMAIL"] = who.email
            variables[f"GIT_{role}_DATE"] = who.date.isoformat()
        flags = [flag for parent in parents for flag in ("-p", parent)]
        sha = self.run("commit-tree", tree, *flags, stdin=message.encode(), **variables)
        return sha.decode().strip()

    def merged_tree(self, ancestor: str, ours: str, theirs: str) -> str | None:
        """The tree of a three-way merge, or None on a conflict."""
        if ancestor == ours:
            return self.commit(theirs).tree
        if (ancestor, ours, theirs) not in self._merges:
            self._merges[ancestor, ours, theirs] = self._merge(ancestor, ours, theirs)
        return self._merges[ancestor, ours, theirs]

    def _merge(self, *commits: str) -> str | None:
        # `merge-tree` would be shorter, but needs a newer git than many machines have.
        with TemporaryDirectory(dir=self.path) as work:
            scratch = {"GIT_WORK_TREE": work, "GIT_INDEX_FILE": f"{work}/.git-index"}

            def run(*args: str) -> bytes:
                return self.run(*args, stdin=b"", cwd=work, **scratch)

            try:
                run("read-tree", "-i", "-m", "--aggressive", *commits)
                run("merge-index", "git-merge-one-file", "-a")
                return run("write-tree").decode().strip()
            except subprocess.CalledProcessError:
                return None


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _commit(record: str) -> Commit:
    sha, tree, parents, *people, message = record.split("\n", 9)
    author, committer = (
        Signature(name, email, datetime.fromisoformat(date))
        for name, email, date in (people[:3], people[3:])
    )
    return Commit(sha, tree, tuple(parents.split()), author, committer, message.rstrip("\n"))


def _changes(output: str) -> list[Change]:
    raw, _, patch = output.partition("\0\0")
    patches = iter(f"\n{patch}".split("\ndiff --git ")[1:])
    words = iter(raw.split("\0") if raw else ())
    changes = []
    for details in words:
        *_, blob, status = details.split()
        previous = next(words) if status[0] == "R" else None
        if status == "T":
            next(patches)  # git shows a change of type as a deletion and then an addition
        _, marker, hunks = next(patches).partition("\n@@")
        kind = _STATUSES.get(status[0], "modified")
        changes.append(Change(next(words), kind, blob, marker[1:] + hunks, previous))
    return changes
