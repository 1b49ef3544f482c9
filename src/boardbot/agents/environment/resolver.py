"""Works out a run's environment from the host, `boardbot.yml` and the operator's entries."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from boardbot.agents.environment import host
from boardbot.agents.environment.entries import Entry
from boardbot.agents.environment.values import Environment, RunEnvironment
from boardbot.redaction import searched_forms

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Each of these could load code into an agent's own process, or give it another config.
_STEERS_A_PROGRAM = re.compile(
    r"(LD|DYLD|BUN|XDG|OPENSSL|GLOBAL_AGENT|OTEL)_\w+|NODE_(OPTIONS|PATH)|BASH_ENV"
    r"|SSLKEYLOGFILE|HOSTALIASES|LOCALDOMAIN|RES_OPTIONS|GCONV_PATH"
)
_HARMLESS_NODE_OPTIONS = re.compile(
    r"(\s*--(max[-_](old|semi)[-_]space[-_]size=\d+|experimental-vm-modules|no-warnings"
    r"|enable-source-maps|no-deprecation|openssl-legacy-provider))*\s*"
)


class Environments:
    """`environ` is the host's environment, and `folder` takes what sandboxes see of the host."""

    def __init__(
        self, environ: Mapping[str, str], folder: Path, entries: Sequence[Entry] = ()
    ) -> None:
        self._environ = environ
        self._folder = folder
        self._entries = entries

    @property
    def secrets(self) -> set[str]:
        return _secret_texts(self._entries)

    def for_run(
        self,
        repository: str,
        env: Mapping[str, str],
        *,
        config_of: str | None = None,
        fork: bool = False,
        board_url: str = "",
    ) -> RunEnvironment:
        """The environment for work on a repository's code, given the `env` of its config.

        `config_of` is the repository that holds the config, if that is another one.
        """
        on_host = host.prepare(self._environ, self._folder)
        matching = [entry for entry in self._entries if entry.matches(repository)]
        # Whoever writes the commands can read the secrets.
        entries = [entry for entry in matching if entry.matches(config_of or repository)]
        notes = []
        if len(entries) < len(matching):
            notes.append(f"Entries for {repository} that do not match {config_of} are left out.")
        has_secrets = any(entry.secrets or entry.files for entry in entries)
        if fork and has_secrets:
            notes.append("The operator's secrets and files are left out of a fork's pull request.")
            entries = [replace(entry, secrets={}, files={}) for entry in entries]
        if on_host.left_out and not has_secrets:
            notes.append(
                f"The host's credentials are left out: {', '.join(on_host.left_out)}. "
                "The operator can list them in BOARDBOT_ENVIRONMENTS_FILE."
            )
        shared = [entry for entry in entries if not entry.only_setup]
        merged = partial(_merged, on_host, [*_LOOPBACK, urlsplit(board_url).hostname or "::1"])
        setup, verify = merged(env, entries), merged(env, shared)
        own_secrets = _secret_texts(entries) - _secret_texts(shared)
        setup = replace(
            setup,
            own_files=tuple(n for n, text in setup.files.items() if verify.files.get(n) != text),
            own_secrets=tuple(form for text in own_secrets for form in searched_forms(text)),
        )
        safe = {name: value for name, value in env.items() if not _steers(name, value)}
        if unsafe := sorted(env.keys() - safe.keys()):
            notes.append(f"The agent is not given {', '.join(unsafe)} from `env`.")
        agent = replace(merged(safe, shared), files=verify.files)
        return RunEnvironment(setup, agent, verify, fork and has_secrets, tuple(notes))


def _steers(name: str, value: str) -> bool:
    if name == "NODE_OPTIONS" and _HARMLESS_NODE_OPTIONS.fullmatch(value):
        return False
    return bool(_STEERS_A_PROGRAM.fullmatch(name))


def _merged(
    on_host: host.Host, local: Sequence[str], env: Mapping[str, str], entries: Sequence[Entry]
) -> Environment:
    operator: dict[str, str] = {}
    files: dict[str, str] = {}
    for entry in entries:
        operator |= _in_both_cases({**entry.env, **entry.secrets})
        files |= entry.files
    variables = {**_in_both_cases(on_host.variables), **env, **operator}
    if any(variables.get(name) for name in host.PROXIES if name != "NO_PROXY"):
        variables.setdefault("NODE_USE_ENV_PROXY", "1")  # for Node's own `fetch`
    if variables.get("NO_PROXY") != "*":  # the board tools and services are on loopback
        direct = [*variables.get("NO_PROXY", "").replace(",", " ").split(), *local]
        variables |= _in_both_cases({"NO_PROXY": ",".join(dict.fromkeys(direct))})
    filled = {
        name: re.sub(r"\$\{(\w+)\}", lambda found: operator.get(found[1], found[0]), text)
        for name, text in files.items()
    }
    return Environment(variables, filled, (on_host.folder,))


def _in_both_cases(variables: Mapping[str, str]) -> dict[str, str]:
    """Tools disagree on the letter case of the proxy's variables. Lower case wins, as in curl."""
    both = dict(variables)
    for name in host.PROXIES:
        if (value := variables.get(name.lower(), variables.get(name))) is not None:
            both[name] = both[name.lower()] = value
    return both


def _secret_texts(entries: Sequence[Entry]) -> set[str]:
    return {text for entry in entries for text in entry.secret_texts}
