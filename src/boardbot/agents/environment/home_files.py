"""Puts the operator's files in a ticket's home, and takes out what a step must not leave.

This runs as a script in the sandbox, in the checkout, with its request on standard input.
"""

import json
import mmap
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

RECORD = ".boardbot-files"  # the paths that were last written
_BEGAN = ".boardbot-step"  # outlasts a crash, so that the next try looks as far back


def place(home: Path, files: dict[str, str]) -> None:
    """Write these files, and remove those of an earlier step or an earlier environments file."""
    with suppress(OSError, ValueError):
        for name in set((home / RECORD).read_text().splitlines()).difference(files):
            _remove(home / name)
    _remove(home / RECORD)
    if files:
        _write(home / RECORD, "\n".join(files))
    for name, text in files.items():
        path = home / name  # a service may be reading it, so one that is right is left alone
        if not (path.is_file() and path.read_bytes() == text.encode()):
            _write(path, text)


def mask(folder: Path, secrets: list[bytes], since: int) -> None:
    """Overwrite the secrets in each file changed since then. Lengths stay, for binary files."""
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                about = path.lstat()
                if stat.S_ISREG(about.st_mode) and about.st_size and about.st_ctime_ns >= since:
                    _mask_file(path, stat.S_IMODE(about.st_mode), secrets)


def _mask_file(path: Path, mode: int, secrets: list[bytes]) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        if all(content.find(secret) < 0 for secret in secrets):
            return
    path.chmod(mode | stat.S_IWUSR)
    with path.open("r+b") as writable, mmap.mmap(writable.fileno(), 0) as content:
        for secret in secrets:
            at = 0
            while (at := content.find(secret, at)) >= 0:
                content[at : at + len(secret)] = b"x" * len(secret)
                at += len(secret)
    path.chmod(mode)


def _write(path: Path, text: str) -> None:
    _remove(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)  # ssh, libpq and Python's netrc refuse a file that others can read
    path.write_text(text, "utf-8")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _main() -> None:
    request, home = json.load(sys.stdin), Path.home()
    began = home / _BEGAN
    if "files" in request:
        place(home, request["files"])
        if request["watch"] and not began.is_file():
            _write(began, "")
        return
    for name in request["remove"]:
        _remove(home / name)
    if request["secrets"] and began.is_file():
        secrets = sorted((text.encode() for text in request["secrets"]), key=len, reverse=True)
        for folder in (home, Path.cwd()):
            mask(folder, secrets, began.stat().st_mtime_ns)
        began.unlink()


if __name__ == "__main__":
    try:
        _main()
    except OSError as error:
        sys.exit(str(error))
