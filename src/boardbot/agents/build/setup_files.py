"""Finds the files that `setup` reads and makes, and unpacks those that were kept.

This runs as a script in the sandbox, in the checkout, with its request on standard input. So a link
that an agent or a package left behind leads nowhere outside.
"""

import hashlib
import json
import mmap
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from typing import Any

_MANIFESTS = """
    *.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json npm-shrinkwrap.json package.json
    pyproject.toml setup.py setup.cfg Pipfile pylock*.toml *requirements*.txt *requirements/*
    constraints*.txt Cargo.toml go.mod go.sum go.work Gemfile composer.json pom.xml *.gradle
    *.gradle.kts
"""
_OTHER_INPUTS = """
    .npmrc .yarnrc* .pnpmfile.cjs pnpm-workspace.yaml uv.toml .cargo/config* patches/* *.prisma
    .python-version .nvmrc .node-version .tool-versions rust-toolchain* Makefile justfile
"""
_PROGRAMS = ("python3", "python", "uv", "node", "npm", "pnpm", "yarn", "cargo", "go")
# Only these folders of the home are shared. Tools keep their logins elsewhere.
_DOWNLOADS = """
    .cache/pip .cache/uv .local/share/uv/python .npm/_cacache .cache/pnpm .local/share/pnpm/store
    .cache/yarn .yarn/berry .cache/node .cache/node-gyp .cache/ms-playwright .cache/Cypress
    .cache/puppeteer .cargo/registry .cargo/git go/pkg .cache/go-build .m2/repository
    .gradle/caches .cache/pypoetry/cache .cache/pypoetry/artifacts
"""
_PNPM_STORE = ".pnpm-store"  # in the checkout, as pnpm cannot link from the home's mount
_NEEDLESS = re.compile(
    r"\.boardbot-[^/]*|\.npm/_(logs/.*|update-notifier.*)|\.cargo/\.[^/]*-cache[^/]*"
    r"|\.config/go/telemetry/.*|\.local/state/.*"
)
_IN_CHECKOUT, _IN_HOME = Path(".git/setup-done"), Path.home() / ".boardbot-setup"


def look(named: list[str]) -> dict[str, Any]:
    """Digests of the checkout's files, and the token of a `setup` whose results are all there."""
    manifest, other = _matcher(_MANIFESTS), _matcher(_OTHER_INPUTS)
    entries = _git("ls-files", "--stage")
    inputs, has_manifest = [], False
    for entry in entries:
        path = entry.partition("\t")[2]
        is_manifest = bool(manifest.match(path))
        has_manifest |= is_manifest
        if is_manifest or other.match(path) or path in named or entry.startswith("160000"):
            inputs.append(entry)
    for program in filter(None, map(shutil.which, _PROGRAMS)):
        inputs.append(f"{Path(program).resolve()} {Path(program).stat().st_mtime}")
    token = ""
    with suppress(OSError, ValueError):
        noted, made = json.loads(_IN_CHECKOUT.read_text())
        if noted == _IN_HOME.read_text() and all(map(os.path.lexists, made)) and _is_unchanged():
            token = noted
    digests = {"inputs": _digest(inputs), "tree": _digest(entries)}
    return digests | {"has_manifest": has_manifest, "token": token}


def mark(token: str) -> bool:
    """Record that `setup` is done, unless it changed tracked files: the next turn resets those."""
    if is_lasting := _is_unchanged():
        _IN_CHECKOUT.write_text(json.dumps([token, _made()]))
        _IN_HOME.write_text(token)
    return is_lasting


def survey(secrets: list[str], given: list[str]) -> dict[str, Any]:
    """What may be kept of a first `setup`, and why it cannot stand in for another, if it cannot."""
    home, needles = Path.home(), [os.fsencode(secret) for secret in secrets]
    place = os.fsencode(home.parent)  # which also holds the checkout
    obstacles = [] if _is_unchanged() else ["it changes tracked files"]
    downloads, links = [], []
    for folder in _DOWNLOADS.split():
        if (home / folder).is_dir() and (home / folder).resolve() == home / folder:
            files = list(_files(home / folder))
            if any(str(f.relative_to(home)) in given or _holds(f, needles) for f in files):
                obstacles.append(f"~/{folder} holds a secret or one of the operator's files")
            else:
                downloads.append(folder)
                links += [f for f in files if f.is_symlink() and _holds(f, [place])]
    for file in _files(home, but={home / folder for folder in _DOWNLOADS.split()}):
        if (name := str(file.relative_to(home))) not in given and not _NEEDLESS.fullmatch(name):
            obstacles.append(f"it writes ~/{name}")
    made, placed = _made(), []
    obstacles += [f"it fetches the submodule {Path(n).parent}" for n in made if n.endswith("/.git")]
    for file in (file for name in made for file in _files(Path(name))):
        if _holds(file, needles):
            obstacles.append(f"{file} holds a secret")
        elif file.suffix != ".pyc" and _holds(file, [place]):  # Python corrects those as it loads
            placed.append(str(file))
            if _holds(file, [b"\0"]):
                obstacles.append(f"the checkout's path is built into {file}")
    return {
        "obstacle": obstacles[0] if obstacles else "",
        "downloads": downloads,
        "links": [str(link.relative_to(home)) for link in links],
        "made": made,
        "placed": placed,
        "copies_source": _copies_source(placed),
    }


def unpack(folder: str, entry: dict[str, Any], whole: bool) -> None:
    """Unpack the downloads that are lacking and, if `whole`, what `setup` made."""
    lacking = [name for name in entry["downloads"] if not os.path.lexists(Path.home() / name)]
    links = [link for link in entry["links"] if link.startswith(tuple(lacking))]
    made = [n for n in entry["made"] if whole or (n == _PNPM_STORE and not os.path.lexists(n))]
    for archive, root, names, placed in (
        ("home.tar", Path.home(), lacking, links),
        ("checkout.tar", Path.cwd(), made, entry["placed"] if whole else []),
    ):
        if not names:
            continue
        chosen = [] if whole and names is made else [f"./{name}" for name in names]
        try:
            subprocess.run(["tar", "-xof", f"{folder}/{archive}", *chosen], cwd=root, check=True)
            for name in placed:
                _relocate(root / name, entry["place"], str(Path.home().parent))
        except (OSError, subprocess.CalledProcessError):
            subprocess.run(["rm", "-rf", "--", *names], cwd=root)
            raise


def _relocate(file: Path, old: str, new: str) -> None:
    if file.is_symlink():
        target = str(file.readlink()).replace(old, new)
        file.unlink()
        file.symlink_to(target)
    else:
        content, mode = file.read_bytes(), file.stat().st_mode
        file.unlink()  # it may be read-only, or have a second name
        file.write_bytes(content.replace(os.fsencode(old), os.fsencode(new)))
        file.chmod(mode)


def _files(top: Path, but: frozenset[Path] | set[Path] = frozenset()) -> Iterator[Path]:
    """Everything but folders, following no link."""
    pending = [top]
    while pending:
        path = pending.pop()
        if path.is_symlink() or not path.is_dir():
            yield path
        elif path not in but:
            pending += path.iterdir()


def _holds(file: Path, needles: list[bytes]) -> bool:
    if not needles:
        return False
    if file.is_symlink():
        return any(needle in os.fsencode(file.readlink()) for needle in needles)
    if not (file.is_file() and file.stat().st_size):
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as content:
        return any(content.find(needle) >= 0 for needle in needles)


def _made(folder: Path = Path()) -> list[str]:
    """The untracked paths, those in submodules too, and the `.git` of one that `setup` fetched."""
    listing = ("-C", str(folder), "ls-files")
    made = [str(folder / name) for name in _git(*listing, "--others", "--directory")]
    for entry in _git(*listing, "--stage"):
        if entry.startswith("160000"):
            submodule = folder / entry.partition("\t")[2]
            if (submodule / ".git/objects/info/alternates").exists():  # boardbot placed it
                made += _made(submodule)
            elif (submodule / ".git").exists():
                made.append(str(submodule / ".git"))
    return made


def _copies_source(placed: list[str]) -> bool:
    """Whether a package may be a copy of a folder of the repository, rather than a link to it."""
    origins = (Path(name) for name in placed if name.endswith(".dist-info/direct_url.json"))
    manifests = (Path(name) for name in _git("ls-files") if Path(name).name == "package.json")
    return any(
        not _holds(origin, [b'"editable":true', b'"editable": true']) for origin in origins
    ) or any(_holds(manifest, [b'"file:', b'"injected"']) for manifest in manifests)


def _is_unchanged() -> bool:
    return not _git("diff", "--name-only", "--ignore-submodules=none")


def _git(*arguments: str) -> list[str]:
    output = subprocess.run(["git", *arguments, "-z"], stdout=subprocess.PIPE, check=True).stdout
    return os.fsdecode(output).split("\0")[:-1]


def _matcher(patterns: str) -> re.Pattern[str]:
    return re.compile(f"(?:.*/)?(?:{'|'.join(map(translate, patterns.split()))})")


def _digest(lines: list[str]) -> str:
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()


if __name__ == "__main__":
    try:
        print(json.dumps(globals()[sys.argv[1]](**json.load(sys.stdin))))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
