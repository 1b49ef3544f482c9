"""Runs `setup`, unless its results are in the checkout already, or in the repository's cache."""

import hashlib
import json
import re
import secrets
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache as remembered
from pathlib import Path
from typing import Any

from boardbot.agents.build import setup_files
from boardbot.agents.build.cache import Cache, CacheError, Entry
from boardbot.agents.build.commands import Failure, Shell
from boardbot.agents.build.installs import only_installs
from boardbot.agents.environment import credentials
from boardbot.agents.git.checkout import remove
from boardbot.agents.git.command import configured
from boardbot.agents.sandbox.processes import despite_cancellation
from boardbot.redaction import searched_forms
from boardbot.tickets.policy import Policy


async def run(shell: Shell, policy: Policy, *, is_the_base: bool) -> Failure | None:
    """`is_the_base` says that the checkout was just put at the base branch's head."""
    checkout, commands, environment = shell.checkout, policy.setup, shell.environment.setup
    is_new, checkout.is_new = checkout.is_new, False
    if not commands:
        return None
    named = re.findall(r"(?:\./)?([\w.@+/-]+)", "\n".join(commands))
    try:
        found = await _in_sandbox(shell, "look", named=named)
    except CacheError:  # an agent broke the checkout, and has yet to repair it
        _record(shell).unlink(missing_ok=True)
        return await shell.run(commands, environment=environment)
    inputs = [commands, found["inputs"], dict(environment.variables), dict(environment.files)]
    inputs += checkout.start_point.submodules  # one may have been out of reach last time
    key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]
    with suppress(FileNotFoundError):
        if _record(shell).read_text() == f"{key} {found['token']}":
            shell.said("notice", "`setup` is skipped: nothing that it depends on has changed.\n")
            return None
        _record(shell).unlink()
    setup = _Setup(shell, commands, key, found["tree"], found["has_manifest"])
    if failure := await setup.carry_out(is_new, is_the_base):
        return failure
    with suppress(CacheError):
        token = secrets.token_hex()
        if setup.has_manifest and await _in_sandbox(shell, "mark", token=token):
            _record(shell).write_text(f"{key} {token}")
    return None


@dataclass(frozen=True)
class _Setup:
    shell: Shell
    commands: tuple[str, ...]
    key: str  # of the commands, the lock files, the environment and the programs
    tree: str  # of every tracked file
    has_manifest: bool  # without one, nothing tells when `setup` has to run again

    async def carry_out(self, is_new: bool, is_the_base: bool) -> Failure | None:
        cache, branch = self.shell.cache, self.shell.checkout.start_point.base_branch
        if cache is None:
            return await self._run(None)
        found = cache.find(self.key, self._name_at_tree)
        if not found and is_new and is_the_base and branch in cache.branches:
            async with cache.filling(self.key):  # tickets that start together wait for the first
                if not (found := cache.find(self.key, self._name_at_tree)):
                    return await self._fill(cache)
        if found and is_new and self._suffices(found[1]) and await self._unpack(*found, whole=True):
            self.shell.said("notice", "`setup` is skipped: its results came from the cache.\n")
            return None
        return await self._run(found or cache.newest())

    def _suffices(self, entry: Entry) -> bool:
        given = self.shell.environment.setup
        has_own_login = given.own_secrets or given.own_files
        return not (entry.obstacle or (has_own_login and entry.is_rebuilt_by_uv))

    @property
    def _name_at_tree(self) -> str:
        return f"{self.key}-{self.tree[:32]}"

    async def _run(self, downloads: tuple[Path, Entry] | None) -> Failure | None:
        if downloads:
            await self._unpack(*downloads, whole=False)
        return await self.shell.run(self.commands, environment=self.shell.environment.setup)

    async def _fill(self, cache: Cache) -> Failure | None:
        checkout, passed = self.shell.checkout, False
        try:
            if failure := await self._run(cache.newest()):
                return failure
            passed = True
        finally:
            if not passed:  # so the next try is in a new checkout too, and may fill the cache
                await despite_cancellation(remove(checkout.path, checkout.home))
        try:
            await self._keep(cache)
        except (CacheError, OSError, ValueError) as error:
            self.shell.said("notice", f"Nothing of this `setup` is cached: {error}.\n")
        return None

    async def _keep(self, cache: Cache) -> None:
        shell, given = self.shell, list(self.shell.environment.setup.files)
        found = await _in_sandbox(shell, "survey", secrets=self._secrets(), given=given)
        copies_source = found.pop("copies_source")
        entry = Entry(place=str(shell.checkout.home.resolve().parent), **found)
        if not self.has_manifest:
            entry.obstacle = "the repository has no lock file or manifest"
        if entry.obstacle:
            entry.made, entry.placed = [], []
            shell.said("notice", f"Only the downloads of `setup` are cached: {entry.obstacle}.\n")
        is_plain = not copies_source and only_installs(self.commands, entry.made)
        name = self.key if entry.obstacle or is_plain else self._name_at_tree
        await cache.keep(name, entry, shell.checkout.sandbox())

    async def _unpack(self, folder: Path, entry: Entry, *, whole: bool) -> bool:
        request = {"folder": str(folder), "entry": entry.model_dump(), "whole": whole}
        try:
            await _in_sandbox(self.shell, "unpack", folder, **request)
        except CacheError as error:
            self.shell.said("notice", f"The cache could not be unpacked: {error}\n")
            if whole:  # into a new checkout, so the entry itself is at fault
                await remove(folder)
            return False
        return True

    def _secrets(self) -> list[str]:
        environment, redact = self.shell.environment.setup, self.shell.redact
        values, files = environment.variables.values(), environment.files
        inside = (each for text in (*values, *files.values()) for each in credentials.inside(text))
        known = [text for text in (*values, *inside) if redact(text) != text]
        own_files = filter(None, (files[name].strip() for name in environment.own_files))
        return sorted({*own_files, *(form for text in known for form in searched_forms(text))})


def _record(shell: Shell) -> Path:
    """The last `setup`'s key. It is made from secrets, so it lies where no agent can read it."""
    return shell.checkout.path.with_name("setup-done")


async def _in_sandbox(shell: Shell, function: str, *readable: Path, **request: object) -> Any:
    argv = [sys.executable, "-I", "-S", "-c", _script(), function]
    sandbox = shell.checkout.sandbox(readable=readable)
    ran = await sandbox.run(argv, configured(), json.dumps(request).encode())
    try:
        return json.loads(ran.stdout)
    except ValueError:
        raise CacheError(ran.stderr.strip()[-300:] or "it makes too many paths to list") from None


@remembered
def _script() -> str:
    return Path(setup_files.__file__).read_text()
