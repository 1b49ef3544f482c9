"""Git outside the sandbox, for the repositories that no agent can write to."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from boardbot.agents.sandbox import processes
from boardbot.agents.sandbox.bubblewrap import GIT_IDENTITY
from boardbot.agents.sandbox.processes import Finished, OnOutput

_TIMEOUT_SECONDS = 30 * 60
_MAX_OUTPUT = 64 * 1024 * 1024
_INHERITED = """
    PATH TMPDIR GIT_EXEC_PATH http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY
    ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO GIT_SSL_CAPATH
    GIT_PROXY_SSL_CAINFO
"""
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_HOST_FAULTS = {
    "The disk that holds boardbot's data folder is full.": "No space left on device|Disk quota exc",
    "boardbot's machine is short of memory or file handles.": "Cannot allocate mem|many open files",
    "The sandbox cannot start on boardbot's machine.": "^bwrap: ",
}


class GitError(Exception):
    """A git command failed."""


class GitUnavailable(GitError):
    """The network or the server failed: the same call may work later."""


class GitHostFault(GitUnavailable):
    """The cause is on boardbot's machine: neither the agent nor GitHub can put it right."""


class GitRefused(GitError):
    """The server refused the call, and will again until someone changes something."""


def configured(settings: Mapping[str, str] = {}) -> dict[str, str]:
    """The variables that make git use our settings and none of the user's or the system's."""
    env = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0"}
    settings = {**_SETTINGS, **settings}
    for index, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    env["GIT_ATTR_NOSYSTEM"] = "1"
    return env | {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_NO_REPLACE_OBJECTS": "1"}


class Git:
    def __init__(self, path: Path, inherit: Sequence[int] = (), folder: Path | None = None) -> None:
        self.path = path
        self._inherit = inherit
        self._folder = folder or path.parent  # where git runs

    async def __call__(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        return checked(await self.attempt(*args, stdin=stdin, env=env)).stdout

    async def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] = {},
        on_output: OnOutput | None = None,
        errors: str = "replace",
    ) -> Finished:
        """Run a command that may fail. With `on_output`, its output may be of any length."""
        environment = {
            **{name: os.environ[name] for name in _INHERITED.split() if name in os.environ},
            **configured(),
            **GIT_IDENTITY,
            "GIT_DIR": str(self.path),
            "GIT_ALLOC_LIMIT": "1g",  # a small pack can unfold into a huge file
            "HOME": str(self.path),  # curl would read the operator's .netrc
            "LC_ALL": "C",  # failures are told apart by their wording
            **env,
        }
        spawning = processes.spawn(
            ["git", *args],
            environment,
            self._folder,
            limit=processes.TAIL_BYTES,
            inherit=self._inherit,
        )
        keep = processes.TAIL_BYTES if on_output else _MAX_OUTPUT
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                finished = await processes.finish(
                    spawning, stdin, on_output, keep=keep, errors=errors
                )
        except TimeoutError:
            raise GitUnavailable(f"git {args[0]} did not finish in time.") from None
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise GitHostFault("boardbot's machine has no git: install it.") from None
        if not on_output and len(finished.stdout.encode()) >= keep:
            # A list of paths with its start cut off would hide a protected one.
            raise GitError(f"The output of git {args[0]} is too large.")
        return finished

    async def is_ancestor(self, older: str, newer: str) -> bool:
        if older == newer:
            return True
        return (await self.attempt("merge-base", "--is-ancestor", older, newer)).code == 0

    async def has(self, commit: str) -> bool:
        return (await self.attempt("cat-file", "-e", f"{commit}^{{commit}}")).code == 0


def checked(finished: Finished) -> Finished:
    if finished.code:
        text = finished.stderr.strip()[-2000:] or f"git exited with {finished.code}."
        raise host_fault(text) or GitError(text)
    return finished


def host_fault(text: str, more: Mapping[str, str] = {}) -> GitHostFault | None:
    """The fault of this machine that git's output shows. `more` maps other accounts to patterns."""
    own = re.sub(r"(?m)^remote: .*", "", text)
    for account, pattern in {**_HOST_FAULTS, **more}.items():
        if re.search(pattern, own, re.IGNORECASE | re.MULTILINE):
            return GitHostFault(f"{account}\n\n{text}")
    return None
