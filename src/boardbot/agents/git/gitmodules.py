"""Reading `.gitmodules` and `.lfsconfig`, whose addresses anyone may have written."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from boardbot.agents.git.command import Git

_ADDRESS = re.compile(
    r"(?:(?:https?|git|ssh|git\+ssh)://(?:[^/@]*@)?(?P<host>[\w.-]+)(?::\d+)?/"
    r"|(?:[\w.-]+@)?(?P<scp_host>[\w.-]+):/?)(?P<path>[\w./-]+)",
    re.ASCII,
)
_FULL_NAME = re.compile(r"(\w[\w-]*/(?!\.\.?(?:\.git)?/*$)[\w.-]+?)(?:\.git)?/*", re.ASCII)


@dataclass(frozen=True)
class Submodule:
    name: str
    path: str
    url: str


async def settings(git: Git, commit: str, file: str) -> dict[str, str]:
    """The settings in a commit's file. None of them, if it is missing or malformed."""
    read = await git.attempt("config", "--no-includes", "--blob", f"{commit}:{file}", "-lz")
    entries = (entry.partition("\n") for entry in read.stdout.split("\0") if not read.code)
    return {key: value for key, _, value in entries}


async def declared(git: Git, commit: str) -> dict[str, Submodule]:
    """A commit's submodules, by path."""
    found = await settings(git, commit, ".gitmodules")
    names = [match[1] for key in found if (match := re.fullmatch(r"submodule\.(.+)\.path", key))]
    submodules = (
        Submodule(name, found[f"submodule.{name}.path"], found.get(f"submodule.{name}.url", ""))
        for name in names
    )
    return {submodule.path: submodule for submodule in submodules}


def repository_at(address: str, beside: str) -> str | None:
    """The `owner/name` that an address names, if it is on the host of the repository `beside`."""
    root, owner, name = beside.rsplit("/", 2)
    address, host = address.strip(), urlsplit(root).hostname
    if address.startswith(("./", "../")):
        path = posixpath.normpath(f"{owner}/{name}/{address}")
    elif (parts := _ADDRESS.fullmatch(address)) and (
        (parts["host"] or parts["scp_host"]).lower() in (host, f"www.{host}", f"ssh.{host}")
    ):
        path = parts["path"]
    else:
        return None
    found = _FULL_NAME.fullmatch(path)
    return found[1].lower() if found else None


def url_of(full_name: str, beside: str) -> str:
    return f"{beside.rsplit('/', 2)[0]}/{full_name}.git"
