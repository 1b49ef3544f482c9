"""How an agent is defined: the format of the presets and of the operator's file."""

import re
import shlex
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import yaml
from jinja2 import Environment, TemplateSyntaxError
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
)

from boardbot.tickets.hosts import HostPattern
from boardbot.tickets.model.values import Value
from boardbot.tickets.policy import Listed, Names

COMMAND_AGENT = "command"
TEMPLATES = Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
_PROVIDER_SETTING = re.compile(
    r"base_?url|apiKeyHelper|USE_(BEDROCK|VERTEX|FOUNDRY)", re.IGNORECASE
)
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")


class CatalogError(Exception):
    """The operator's agents are wrongly defined. The message is one line."""


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


def _not_our_own(name: str) -> str:
    if name.startswith("BOARDBOT_"):
        raise ValueError(f"{name} is one of boardbot's own settings, which no agent gets")
    return name


def _within_home(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError("must be a path within the agent's home")
    return path


def _template(text: str) -> str:
    try:
        TEMPLATES.from_string(text)
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno}: {error.message}") from error
    return text


def _flag_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]
Inherited = Annotated[tuple[Annotated[Variable, AfterValidator(_not_our_own)], ...], Listed]
Fixed = dict[Variable, Annotated[str, BeforeValidator(_flag_as_text)]]
Host = Annotated[str, AfterValidator(lambda text: str(HostPattern.parse(text)))]
HomePath = Annotated[str, AfterValidator(_within_home)]


class Route(Value):
    """One way for an agent to reach its model through the gateway."""

    model_config = ConfigDict(extra="forbid")

    when: Inherited = ()  # all of them must be switched on
    keys: Inherited = Field(min_length=1)  # the agent finds a token in place of each that is set
    address: Annotated[Variable, AfterValidator(_not_our_own)]  # and the gateway's address here
    address_format: Literal["url", "opencode"] = "url"
    default_address: Annotated[str, AfterValidator(_template)] = ""
    headers: Inherited = ()  # each holds `NAME: VALUE` lines, which only the gateway gets
    signing: Literal["aws", "google"] | None = None  # with the host's cloud login, and no key
    pass_env: Inherited = ()
    env: Fixed = {}


def _as_routes(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value or []


class Definition(Value):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    protocol: Literal["acp", "command"]
    command: Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(_words)]
    flags: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()  # kept if `command` is replaced
    install: str = ""
    login: str = ""
    credentials: Inherited = ()  # one of them must be set
    needs: Inherited = ()  # all of them must be set
    pass_env: Inherited = ()
    env: Fixed = {}
    gateway: Annotated[tuple[Route, ...], BeforeValidator(_as_routes)] = ()  # the first that fits
    direct_with: Inherited = ()  # variables with which it cannot use the gateway
    withheld: Inherited = ()  # other logins, which it is not given while it uses the gateway
    hosts: Annotated[tuple[Host, ...], Names] = ()  # those that it reaches without the gateway
    files: dict[HomePath, Annotated[str, AfterValidator(_template)]] = {}
    readable: Annotated[tuple[Path, ...], Listed] = ()
    loads: Annotated[tuple[str, ...], Listed] = ()  # the instruction files that it reads unasked
    model_flag: str = ""
    session_mode: str = ""
    session_meta: dict[str, JsonValue] = {}
    save_seconds: float = Field(default=0, ge=0, le=60)
    error_meta: dict[str, JsonValue] = {}
    error_pattern: re.Pattern[str] | None = None


def load(agents_file: Path | None, command: str | None) -> dict[str, Definition]:
    """Load the presets, overridden by the operator's file and then by the operator's command."""
    entries = dict(_presets())
    for name, entry in (_read(agents_file) if agents_file else {}).items():
        preset = entries.get(name, {})
        entries[name] = preset | entry
        for key in ("env", "files"):
            if isinstance(entry.get(key), dict):
                entries[name][key] = preset.get(key, {}) | entry[key]
        if _may_name_a_provider(preset, entry):
            entries[name]["gateway"] = entry.get("gateway")
    if command:
        extras = entries.get(COMMAND_AGENT, {})
        entries[COMMAND_AGENT] = {"protocol": "command", **extras, "command": _split(command)}
    elif COMMAND_AGENT in entries and "command" not in entries[COMMAND_AGENT]:
        raise CatalogError(f"{agents_file}: `{COMMAND_AGENT}` needs BOARDBOT_AGENT_COMMAND.")
    return {name: _validated(name, entry, agents_file) for name, entry in entries.items()}


@cache
def _presets() -> dict[str, dict[str, Any]]:
    return dict(yaml.safe_load(files(__package__).joinpath("presets.yml").read_text("utf-8")))


def _may_name_a_provider(preset: dict[str, Any], entry: dict[str, Any]) -> bool:
    """Whether the operator's files may send the agent past the gateway, with only its token."""
    own = entry["files"] if isinstance(entry.get("files"), dict) else {}
    return any(
        path in preset.get("files", ()) or _PROVIDER_SETTING.search(str(text))
        for path, text in own.items()
    )


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise CatalogError(f"BOARDBOT_AGENT_COMMAND cannot be split into words: {error}.") from None
    if not words:
        raise CatalogError("BOARDBOT_AGENT_COMMAND is blank: name a program, or unset it.")
    return words


def _read(path: Path) -> dict[str, dict[str, Any]]:
    try:
        entries = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise CatalogError(f"Cannot read BOARDBOT_AGENTS_FILE {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CatalogError(f"{path}, line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise CatalogError(f"{path} is not YAML text.") from None
    if not isinstance(entries, dict):
        raise CatalogError(f"{path} must map each agent's name to its definition.")
    for name, entry in entries.items():
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise CatalogError(f"{path}: the name {name!r} must be one lower-case word.")
        if not isinstance(entry, dict):
            raise CatalogError(f"{path}: {name} must hold keys such as `protocol` and `command`.")
    return entries


def _validated(name: str, entry: dict[str, Any], source: Path | None) -> Definition:
    try:
        return Definition.model_validate(entry)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        problem = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            keys = (Route if len(fault["loc"]) > 1 else Definition).model_fields
            problem = f"no such key; the keys are {', '.join(keys)}"
        where = ".".join(map(str, (name, *fault["loc"])))
        raise CatalogError(" ".join(f"{source}: {where}: {problem}.".split())) from None
