"""`boardbot init`: write a repository's config and issue forms."""

import asyncio
import contextlib
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import typer

from boardbot.bootstrap import borrow_ticket_service, credentials, open_github, require_git
from boardbot.cli.as_app import clashing_labels, find_repository
from boardbot.config.build_commands import MAX_BYTES, Proposal, propose
from boardbot.config.starter import issue_forms, starter_config
from boardbot.errors import OperatorError
from boardbot.github import GitHubError
from boardbot.logs import configure_logging
from boardbot.redaction import Redactor
from boardbot.settings import load_settings
from boardbot.tickets.policy import Policy

PROFILES = ("developer", "maintainer", "explorer")
PREFIX = "bot:"


def init(
    folder: Path, layout: str, auto_start: bool | None, profile: str | None, prefix: str | None
) -> None:
    asks = sys.stdin.isatty()
    layout = _one_of("--layout", layout, ("seven", "five"))
    if auto_start is None:
        question = "Should a new issue from someone with write access start an agent by itself?"
        auto_start = asks and typer.confirm(question, default=False)
    while profile is None:
        question = f"Profile ({', '.join(PROFILES)}; an explorer gets a plan first)"
        typed = typer.prompt(question, PROFILES[0]).strip().lower() if asks else PROFILES[0]
        profile = typed if typed in PROFILES else None
    profile = _one_of("--profile", profile, PROFILES)
    if prefix is None:
        prefix = _prefix_for(folder, asks)
    if len(prefix) > 30:
        raise OperatorError("--label-prefix may be 30 characters at most.")
    proposal = propose(partial(_read, folder))
    config = starter_config(
        layout=layout,
        auto_start=auto_start,
        profile=profile,
        label_prefix=prefix,
        setup=proposal.setup,
        verify=proposal.verify,
    )
    forms = {f"ISSUE_TEMPLATE/{name}": text for name, text in issue_forms().items()}
    for name, text in ({"boardbot.yml": config} | forms).items():
        _write(folder / ".github" / name, text)
    _explain(proposal)
    print("Commit these to the default branch.")


def _read(folder: Path, name: str) -> bytes | None:
    try:
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                return file.read(MAX_BYTES + 1)
    except OSError as error:
        print(f"Note: cannot read {name} ({error.strerror}).")
    return None


def _explain(proposal: Proposal) -> None:
    for key, commands in (("setup", proposal.setup), ("verify", proposal.verify)):
        for command in commands:
            print(f"Proposed for `{key}`: {command}")
    for note in proposal.notes:
        print(f"Note: {note}")
    for program in dict.fromkeys(command.split()[0] for command in proposal.setup):
        if "/" not in program and not shutil.which(program):
            print(
                f"Note: {program} is not installed here. The machine that runs boardbot needs it."
            )


def _one_of(option: str, typed: str, valid: tuple[str, ...]) -> str:
    if typed.strip().lower() not in valid:
        raise OperatorError(f"{option} should be one of {', '.join(valid)}, not {typed!r}.")
    return typed.strip().lower()


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        if not path.exists():
            raise OperatorError(f"Cannot write {path} ({error.strerror}).") from None
        print(f"Kept   {path}")
    else:
        print(f"Wrote  {path}")


def _prefix_for(folder: Path, asks: bool) -> str:
    try:
        clashes = _clashes(folder)
    except (OperatorError, GitHubError) as error:
        print(f"Labels were not checked for clashes; `boardbot doctor` does that. ({error})")
        return ""
    if not clashes:
        return ""
    print(f"The repository already uses {', '.join(clashes)}, which boardbot would read as moves.")
    return (
        PREFIX if not asks or typer.confirm(f"Put boardbot's labels under {PREFIX}?", True) else ""
    )


def _clashes(folder: Path) -> list[str]:
    require_git()
    command = ["git", "-C", str(folder), "remote", "get-url", "origin"]
    origin = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    found = re.search(r"[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin)
    if found is None:
        raise OperatorError("This folder has no `origin` remote.")
    settings = load_settings()
    configure_logging(Redactor(settings.secrets))
    credentials(settings)

    async def look() -> list[str]:
        async with contextlib.aclosing(open_github(settings, ticket_service)) as github:
            repository = await find_repository(github, ticket_service, found[1])
            api = github.installation(repository.installation_id).repository(repository.full_name)
            return [name async for name in clashing_labels(api, Policy())]

    with borrow_ticket_service(settings) as ticket_service:
        return asyncio.run(look())
