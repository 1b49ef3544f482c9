"""The operator's settings, from the environment or `.env`."""

import difflib
import json
import os
import re
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from boardbot.errors import OperatorError

ENV_FILE = Path(".env")
_ENCODING = "utf-8-sig"
_PREFIX = "BOARDBOT_"
_APP_SETTINGS = ("app_id", "private_key", "webhook_secret", "client_id", "client_secret")
_APP_ADDRESSES = ("github_url", "github_api_url")


def web_url(value: str) -> str:
    try:
        HttpUrl(value)
    except ValidationError:
        raise ValueError("should be a URL that starts with http:// or https://") from None
    return value.rstrip("/")


def _exact_url(value: str) -> str:
    """A URL that is called as it is, so that a slash at its end stays."""
    web_url(value)
    # `HttpUrl` would mend these, as a browser does.
    if not re.fullmatch(r"https?://[^/\\\s][^\\\s]*", value, re.I) or not value.isprintable():
        raise ValueError("should be one URL with no spaces, that starts with http:// or https://")
    return value


def _full_path(path: Path) -> Path:
    try:
        return path.expanduser().resolve()
    except RuntimeError:  # ~NAME of no user, or a loop of links
        raise ValueError("should be a path that can be followed") from None


Url = Annotated[str, AfterValidator(web_url)]
FullPath = Annotated[Path, AfterValidator(_full_path)]
Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_file=ENV_FILE,
        env_file_encoding=_ENCODING,
        env_ignore_empty=True,
        extra="ignore",
        validate_default=True,
    )

    app_id: str | None = None
    private_key: str | None = Field(default=None, repr=False)
    private_key_path: FullPath | None = None
    webhook_secret: str | None = Field(default=None, repr=False)
    client_id: str | None = None
    client_secret: str | None = Field(default=None, repr=False)
    github_url: Url = "https://github.com"
    github_api_url: Url | None = None
    public_url: Url | None = None
    data_dir: FullPath = Path("boardbot-data")
    database_url: str | None = Field(default=None, repr=False)
    agent: Annotated[str | None, Lower] = None
    agent_command: str | None = None
    agents_file: FullPath | None = None
    environments_file: FullPath | None = None
    sandbox: Annotated[Literal["bubblewrap", "none"], Lower] = "bubblewrap"
    network: Annotated[Literal["open", "restricted"], Lower] = "open"
    toolchains: str = ""
    max_concurrent_runs: int = Field(default=4, ge=1)
    run_memory_mb: int | None = Field(default=None, ge=1, le=2**30)
    run_processes: int | None = Field(default=None, ge=1, le=2**22)  # the most that Linux allows
    run_disk_mb: int | None = Field(default=None, ge=1, le=2**30)
    writes_per_minute: int = Field(default=60, ge=0)
    reconcile_seconds: float = Field(default=60, gt=0, le=365 * 24 * 3600)
    retention_days: float = Field(default=30, ge=7, le=36500)  # GitHub redelivers for up to seven
    projects_token: str | None = Field(default=None, repr=False)
    api_token: str | None = Field(default=None, repr=False)
    notify_url: Annotated[str, AfterValidator(_exact_url)] | None = Field(default=None, repr=False)
    notify_secret: str | None = Field(default=None, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, values: dict[str, Any]) -> dict[str, Any]:
        tidy = {k: v.strip() if isinstance(v, str) else v for k, v in values.items()}
        return {key: value for key, value in tidy.items() if value != ""}

    @property
    def api_url(self) -> str:
        if self.github_api_url:
            return self.github_api_url
        scheme, host = self.github_url.split("://", 1)
        if host.lower() == "github.com" or host.lower().endswith(".ghe.com"):
            return f"{scheme}://api.{host}"
        return f"{self.github_url}/api/v3"

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir / 'boardbot.db'}"

    @property
    def app_file(self) -> Path:
        """The file in which set-up saves the App that it created."""
        return self.data_dir / "app.json"

    @property
    def names_an_app(self) -> bool:
        """Whether any App setting is given: set-up must not make a second App if one is missing."""
        return any(getattr(self, name) for name in (*_APP_SETTINGS, "private_key_path"))

    @property
    def toolchain_paths(self) -> list[Path]:
        parts = (part.strip() for part in self.toolchains.split(os.pathsep))
        # Unlike Path.expanduser, this does not raise for an unknown user.
        return [Path(os.path.expanduser(part)) for part in parts if part]  # noqa: PTH111

    @property
    def private_paths(self) -> list[Path]:
        """The files and folders that the sandbox hides from agents."""
        database = (self.database_url or "").partition("sqlite:///")[2]
        files = [f"{database}{ending}" for ending in ("", "-wal", "-shm")] if database else []
        named = (self.private_key_path, self.agents_file, self.environments_file)
        paths = [self.data_dir, ENV_FILE, *named, *files]
        return [Path(path).resolve() for path in paths if path]

    @cached_property
    def key(self) -> str | None:
        """The App's private key, as PEM."""
        if self.private_key:
            return _checked_key(self.private_key.replace("\\n", "\n"), "BOARDBOT_PRIVATE_KEY")
        if self.private_key_path is None:
            return None
        name = "BOARDBOT_PRIVATE_KEY_PATH"
        try:
            return _checked_key(self.private_key_path.read_text(_ENCODING, "replace"), name)
        except OSError as error:
            raise OperatorError(
                f"{name}: cannot read {self.private_key_path} ({error.strerror}). "
                "Point it at the App's .pem file."
            ) from None

    @property
    def secrets(self) -> list[str]:
        app = (self.key, self.webhook_secret, self.client_id, self.client_secret)
        tokens = (self.projects_token, self.api_token)
        return [value for value in (*app, *tokens, self.notify_url, self.notify_secret) if value]


def load_settings() -> Settings:
    _check_env_file()
    try:
        settings = Settings()
        if saved := _saved_app(settings):
            settings = Settings(**saved)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        problem = problem.partition(", unable to parse")[0]
        name = f"{_PREFIX}{str(first['loc'][0]).upper()}"
        is_shown = Settings.model_fields[str(first["loc"][0])].repr  # else it is a secret
        given = f", not {first['input']!r}" if is_shown else ""
        raise OperatorError(f"{name} {problem}{given}.") from None
    if settings.agent and settings.agent_command and settings.agent != "command":
        raise OperatorError("Set BOARDBOT_AGENT or BOARDBOT_AGENT_COMMAND, not both.")
    if settings.network == "restricted" and settings.sandbox == "none":
        raise OperatorError(
            "BOARDBOT_NETWORK=restricted needs the sandbox. Unset BOARDBOT_SANDBOX, or set "
            "BOARDBOT_NETWORK=open."
        )
    return settings


def _check_env_file() -> None:
    """Refuse a `.env` line that dotenv cannot read, and would skip in silence."""
    if not ENV_FILE.is_file():
        return
    try:
        with ENV_FILE.open(encoding=_ENCODING) as file:
            bad = next((each.original for each in parse_stream(file) if each.error), None)
    except UnicodeDecodeError:
        raise OperatorError(f"{ENV_FILE} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise OperatorError(f"Cannot read {ENV_FILE} ({error.strerror}).") from None
    if bad:
        blank_lines = bad.string.removesuffix(bad.string.lstrip()).count("\n")
        raise OperatorError(
            f"Line {bad.line + blank_lines} of {ENV_FILE} cannot be read. Write NAME=value, "
            "with quotes around a value of several lines."
        )


def unknown_settings() -> list[str]:
    """A warning for each unknown `BOARDBOT_` variable. Other tools may share the prefix."""
    known = [name.upper() for name in Settings.model_fields]
    given = {name.upper() for name in environment()}
    ours = {name.removeprefix(_PREFIX) for name in given if name.startswith(_PREFIX)}
    sentences = []
    for name in sorted(ours.difference(known)):
        near = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
        hint = f" Did you mean {_PREFIX}{near[0]}?" if near else ""
        sentences.append(f"{_PREFIX}{name} is not a setting, and is ignored.{hint}")
    return sentences


def save_app(settings: Settings, credentials: dict[str, str | None]) -> None:
    """Save the App's credentials atomically, in a file that only its owner can read."""
    saved = credentials | settings.model_dump(include=set(_APP_ADDRESSES))
    saved["network"] = "restricted"  # the default for new installations
    descriptor, draft = tempfile.mkstemp(dir=settings.data_dir, prefix=".app-")  # mode 600
    try:
        with os.fdopen(descriptor, "w") as file:
            json.dump(saved, file, indent=2)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(settings.app_file)
    finally:
        Path(draft).unlink(missing_ok=True)


def _saved_app(given: Settings) -> dict[str, Any]:
    """The settings that set-up saved, without those that the environment sets."""
    try:
        saved = json.loads(given.app_file.read_text(_ENCODING))
        app_id = saved["app_id"]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise OperatorError(f"Cannot read {given.app_file} ({error.strerror}).") from None
    except (ValueError, TypeError, KeyError):
        raise OperatorError(
            f"{given.app_file} is damaged. Restore it, or delete it to set up a new App."
        ) from None
    if given.app_id not in (None, app_id):
        return {}  # two Apps' credentials must not mix
    overridden = set(given.model_fields_set)
    if given.private_key_path:
        overridden.add("private_key")
    if "github_url" in overridden:
        overridden.add("github_api_url")
    if given.sandbox == "none":
        overridden.add("network")
    names = {*_APP_SETTINGS, *_APP_ADDRESSES, "network"} - overridden
    return {name: saved[name] for name in names if saved.get(name)}


def environment() -> dict[str, str]:
    """The variables of `.env`, overridden by the environment. Agents' credentials come from it."""
    layers = (dotenv_values(ENV_FILE, encoding=_ENCODING), os.environ)
    return {name: value for layer in layers for name, value in layer.items() if value}


def _checked_key(pem: str, name: str) -> str:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        # Only the form is checked here: GitHub judges the key itself.
        key = load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise OperatorError(
            f"{name} is not an RSA private key. Use the whole .pem file from the App's settings."
        )
    return pem
