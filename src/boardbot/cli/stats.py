"""`boardbot stats`."""

import asyncio
import json
import sys

from rich.console import Console

from boardbot.bootstrap import already_used, open_database
from boardbot.clock import system_clock
from boardbot.errors import OperatorError
from boardbot.settings import load_settings
from boardbot.stats.query import BadQuery, read_query
from boardbot.stats.report import report
from boardbot.stats.terminal import render

_UNWRAPPED = 1000  # columns: in a pipe, a row is a line


def show_stats(repo: str | None, since: str | None, by: str | None, as_json: bool) -> None:
    now = system_clock()
    try:
        query = read_query(repo, since, by, now)
        with open_database(already_used(load_settings())) as database:
            found = asyncio.run(report(database, query, now))
    except BadQuery as fault:
        option = "" if fault.parameter == "repo" else f"--{fault.parameter} "
        raise OperatorError(f"{option}{fault}") from None
    if as_json:
        print(json.dumps(found.model_dump(mode="json"), indent=2))
    else:
        console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
        with console.capture() as output:
            console.print(render(found, console.width))
        print(*map(str.rstrip, output.get().splitlines()), sep="\n")
