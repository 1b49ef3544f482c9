"""The `setup` and `verify` that `boardbot init` proposes, from a project's manifests."""

import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

MAX_BYTES = 2 * 1024 * 1024

Read = Callable[[str], bytes | None]
"""Returns a file of the project, up to one byte past `MAX_BYTES`, or None if there is none."""

_TEST_NAMES = ("test", "tests", "testing", "dev", "develop", "development")  # narrowest first
_TEST_REQUIREMENTS = (
    *("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt"),
    *("{}-requirements.txt", "{}_requirements.txt", "{}/requirements.txt"),
)
_PIP = ".venv/bin/pip install"


@dataclass
class Proposal:
    setup: list[str] = field(default_factory=list)
    verify: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Unreadable(Exception):
    pass


@dataclass(frozen=True)
class _Project:
    read: Read

    def has(self, *names: str) -> bool:
        return any(self.read(name) is not None for name in names)

    def text(self, name: str) -> str:
        data = (self.read(name) or b"")[:MAX_BYTES]
        is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell saves `pip freeze`
        return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")

    def parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        if (data := self.read(name)) is None:
            return {}
        if len(data) > MAX_BYTES:
            raise _Unreadable(f"{name} is larger than {MAX_BYTES // 2**20} MB")
        try:
            value = parse(self.text(name))
        except (ValueError, RecursionError, configparser.Error) as error:
            cause = " ".join(str(error).split())[:200]
            raise _Unreadable(f"{name} cannot be read ({cause})") from None
        if not isinstance(value, dict):
            raise _Unreadable(f"{name} does not hold an object")
        return value


def propose(read: Read) -> Proposal:
    """Commands for each language that has a manifest at the top of the project."""
    proposal = Proposal()
    for language in (_python, _node, _rust, _go):
        try:
            language(_Project(read), proposal)
        except _Unreadable as error:
            proposal.notes.append(f"{error}, so no commands are proposed for it.")
    if not (proposal.setup or proposal.notes):
        proposal.notes.append(
            "No manifest of uv, pip, npm, pnpm, yarn, cargo or go is at the top of this folder. "
            "Write `setup` and `verify` yourself."
        )
    return proposal


def _python(project: _Project, proposal: Proposal) -> None:
    manifest = project.parsed("pyproject.toml", tomllib.loads)
    extras = _table(manifest, "project", "optional-dependencies") or _setuptools_extras(project)
    groups = _table(manifest, "dependency-groups")
    extra, group = _for_tests(extras), _for_tests(groups)
    if project.has("uv.lock"):
        chosen = [*(["--extra", extra] if extra else []), *(["--group", group] if group else [])]
        proposal.setup.append(shlex.join(["uv", "sync", "--locked", *chosen]))
        has_pytest = 'name = "pytest"' in project.text("uv.lock")
        python = "uv run --no-sync python"
    else:
        if other := next(filter(project.has, ("poetry.lock", "pdm.lock", "Pipfile.lock")), None):
            proposal.notes.append(f"pip does not read {other}. You may prefer that file's tool.")
        files = _requirement_files(project)
        is_package = project.has("setup.py") or bool({"project", "build-system"} & set(manifest))
        wanted = [word for name in files for word in ("-r", name)]
        wanted += ["-e", f".[{extra}]" if extra else "."] if is_package else []
        wanted += ["--group", group] if group else []
        if not wanted:
            return
        listed = [*map(project.text, files), repr(extras.get(extra)), repr(groups.get(group))]
        has_pytest = any(map(_names_pytest, listed))
        if not has_pytest and _is_set_up_for_pytest(project, manifest):
            wanted, has_pytest = [*wanted, "pytest"], True
        proposal.setup.append("python3 -m venv .venv")  # the system's folders are read-only
        if group:
            proposal.setup.append(f"{_PIP} 'pip>=25.1'")  # the first with --group
        proposal.setup.append(f"{_PIP} {shlex.join(wanted)}")
        python = ".venv/bin/python"
    if has_pytest:
        proposal.verify.append(f"{python} -m pytest")
    elif project.has("manage.py"):
        proposal.verify.append(f"{python} manage.py test")
    elif project.has("tests/__init__.py", "test/__init__.py"):
        proposal.verify.append(f"{python} -m unittest")
    else:
        proposal.notes.append("No Python tests were found. Add their command to `verify`.")


def _setuptools_extras(project: _Project) -> dict[str, Any]:
    def parse(text: str) -> dict[str, Any]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return {name: dict(section) for name, section in parser.items()}

    # setup.py is a program, and is not run: only extras that are written out are found.
    written = project.text("setup.py").partition("extras_require")[2]
    in_program = dict(re.findall(r"""["'](\w+)["']\s*:\s*(\[[^\]]{0,2000}|\w+)""", written))
    return _table(project.parsed("setup.cfg", parse), "options.extras_require") or in_program


def _for_tests(lists: dict[str, Any]) -> str:
    """The name of the extra or dependency group that the tests need, if there is one."""
    usual = [name for wanted in _TEST_NAMES for name in lists if name.lower() == wanted]
    with_pytest = [name for name in (*usual, *lists) if _names_pytest(repr(lists[name]))]
    return next((name for name in (*with_pytest, *usual) if re.fullmatch(r"\w[\w.-]*", name)), "")


def _requirement_files(project: _Project) -> list[str]:
    main = filter(project.has, ("requirements.txt", "requirements/base.txt"))
    names = (pattern.format(name) for name in _TEST_NAMES for pattern in _TEST_REQUIREMENTS)
    return [name for name in (next(main, ""), next(filter(project.has, names), "")) if name]


def _names_pytest(requirements: str) -> bool:
    return re.search(r"""(^|['"]|\\n)[ \t]*pytest\b""", requirements, re.I | re.M) is not None


def _is_set_up_for_pytest(project: _Project, manifest: dict[str, Any]) -> bool:
    return (
        "pytest" in _table(manifest, "tool")
        or project.has("pytest.ini", "conftest.py", "tests/conftest.py")
        or any(
            "pytest" in project.text(name) for name in ("tox.ini", "setup.cfg", "pyproject.toml")
        )
    )


def _node(project: _Project, proposal: Proposal) -> None:
    if not project.has("package.json"):
        return
    manifest = project.parsed("package.json", json.loads)
    named, _, version = str(manifest.get("packageManager", "")).partition("@")
    locks = {
        "pnpm": project.has("pnpm-lock.yaml"),
        "yarn": project.has("yarn.lock"),
        "npm": project.has("package-lock.json", "npm-shrinkwrap.json"),
    }
    tool = named if named in locks else next(filter(locks.__getitem__, locks), "npm")
    is_modern_yarn = "__metadata:" in project.text("yarn.lock") or version[:2] not in ("", "1.")
    if not locks[tool]:
        install = "install --no-package-lock" if tool == "npm" else "install"
    elif tool == "npm":
        install = "ci"
    elif tool == "yarn" and is_modern_yarn:
        install = "install --immutable"
    else:
        install = "install --frozen-lockfile"
    if tool == "yarn" and not is_modern_yarn:  # as root it would use /tmp, which is not kept
        install += " --cache-folder ~/.cache/yarn"
    proposal.setup.append(f"{tool} {install}")
    test = _table(manifest, "scripts").get("test")
    if isinstance(test, str) and test.strip() and "no test specified" not in test:
        proposal.verify.append(f"CI=true {tool} test")  # or some runners watch for ever
    else:
        proposal.notes.append("package.json has no test script. Add a command to `verify`.")


def _rust(project: _Project, proposal: Proposal) -> None:
    if project.has("Cargo.toml"):
        manifest = project.parsed("Cargo.toml", tomllib.loads)
        locked = " --locked" if project.has("Cargo.lock") else ""
        workspace = " --workspace" if "workspace" in manifest else ""
        proposal.setup.append(f"cargo fetch{locked}")
        proposal.verify.append(f"cargo test{locked}{workspace}")


def _go(project: _Project, proposal: Proposal) -> None:
    if project.has("go.mod"):
        proposal.setup.append("go mod download")
        proposal.verify.append("go test ./...")


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
