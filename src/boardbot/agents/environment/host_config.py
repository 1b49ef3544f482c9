"""Reads the host's settings for pip, uv and npm, from their files and then their variables."""

import configparser
import os
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

Environ = Mapping[str, str]
ETC = Path("/etc")


def pip(environ: Environ) -> dict[str, str]:
    """The options of `pip install`, by their long names."""
    named = environ.get("PIP_CONFIG_FILE", "")
    files = [
        *(folder / "pip/pip.conf" for folder in _system_folders(environ)),
        ETC / "pip.conf",
        *_in_home(environ, ".pip/pip.conf"),
        *_in_user_folder(environ, "pip/pip.conf"),
        *(prefix / "pip.conf" for prefix in _prefixes(environ, "python3")),
        *([Path(named)] if named else []),
    ]
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for file in files if named != os.devnull else ():
        parser = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error):
            parser.read_string(_read(file))
            for name in filter(parser.has_section, sections):
                sections[name] |= {_dashed(key): value for key, value in parser.items(name)}
    return sections["global"] | sections["install"] | _prefixed(environ, "PIP_")


def npm(environ: Environ) -> dict[str, str]:
    """npm's settings. The values of a list such as `ca[]` are on a line each."""
    given = _prefixed(environ, "npm_config_")
    prefixes = [Path(given["prefix"])] if "prefix" in given else _prefixes(environ, "node")
    shared = [ETC / "npmrc", *(prefix / "etc/npmrc" for prefix in prefixes)]
    files = [
        *([Path(given["globalconfig"])] if "globalconfig" in given else shared),
        *([Path(given["userconfig"])] if "userconfig" in given else _in_home(environ, ".npmrc")),
    ]
    settings: dict[str, str] = {}
    for file in files:
        for key, value in re.findall(r"(?m)^[ \t]*([^\s#;=]+)[ \t]*=(.*)$", _read(file)):
            value = re.split(r"\s[#;]", value)[0].strip().strip("\"'").replace("\\n", "\n")
            if key.endswith("[]"):
                key = key.removesuffix("[]")
                value = f"{settings.get(key, '')}\n{value}"
            settings[key] = value
    return settings | given


def uv(environ: Environ) -> list[dict[str, Any]]:
    """uv's settings, in layers. The first has the most weight."""
    indexes = [
        *(_uv_index(word) for word in environ.get("UV_INDEX", "").split()),
        *(_uv_index(w) | {"default": True} for w in environ.get("UV_DEFAULT_INDEX", "").split()),
    ]
    layers: list[dict[str, Any]] = [
        {
            "index": indexes,
            "index-url": environ.get("UV_INDEX_URL"),
            "extra-index-url": environ.get("UV_EXTRA_INDEX_URL", "").split(),
            "allow-insecure-host": environ.get("UV_INSECURE_HOST", "").split(),
            "index-strategy": environ.get("UV_INDEX_STRATEGY"),
            "python-install-mirror": environ.get("UV_PYTHON_INSTALL_MIRROR"),
        }
    ]
    system = [folder / "uv/uv.toml" for folder in (*_system_folders(environ), ETC)]
    files = [*_in_user_folder(environ, "uv/uv.toml"), *[f for f in system if _read(f)][:1]]
    if named := environ.get("UV_CONFIG_FILE"):
        files = [Path(named)]
    elif environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        files = []
    for file in files:
        with suppress(tomllib.TOMLDecodeError):
            layers.append(tomllib.loads(_read(file)))
    return layers


def _uv_index(word: str) -> dict[str, Any]:
    named = re.fullmatch(r"([\w.-]+)=(.+)", word)
    return {"name": named[1], "url": named[2]} if named else {"url": word}


def _prefixed(environ: Environ, prefix: str) -> dict[str, str]:
    return {
        _dashed(name[len(prefix) :]): value.strip()
        for name, value in sorted(environ.items())
        if name.lower().startswith(prefix.lower()) and value.strip()
    }


def _dashed(name: str) -> str:
    return name.lower().replace("_", "-")


def _in_home(environ: Environ, name: str) -> list[Path]:
    return [Path(environ["HOME"], name)] if environ.get("HOME") else []


def _in_user_folder(environ: Environ, name: str) -> list[Path]:
    folder = environ.get("XDG_CONFIG_HOME")
    return [Path(folder, name)] if folder else _in_home(environ, f".config/{name}")


def _system_folders(environ: Environ) -> list[Path]:
    names = environ.get("XDG_CONFIG_DIRS", "").split(":")
    return [Path(name) for name in names if name] or [ETC / "xdg"]


def _prefixes(environ: Environ, program: str) -> Iterator[Path]:
    """Where a program is installed: behind its link, and where the link is."""
    if found := shutil.which(program, path=environ.get("PATH", "")):
        yield from dict.fromkeys(
            path.parent.parent for path in (Path(found).resolve(), Path(found))
        )


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", "replace")
    except OSError:
        return ""
