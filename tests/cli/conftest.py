import asyncio
import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from boardbot.cli.main import main
from tests.stories.conftest import *  # noqa: F403


@dataclass
class Ran:
    code: int
    out: str


@pytest.fixture
def operator(idle_team, tmp_path, monkeypatch):
    """Runs `boardbot ARGUMENTS` with the team's settings, in a thread of this process."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("BOARDBOT_")]:
        monkeypatch.delenv(name)

    def run():
        with (
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(out),
            pytest.raises(SystemExit) as exit,
        ):
            main()
        return Ran(exit.value.code, out.getvalue())

    async def runs(*arguments, **settings):
        for name, value in (idle_team.settings | settings).items():
            monkeypatch.setenv(f"BOARDBOT_{name.upper()}", str("" if value is None else value))
        monkeypatch.setattr(sys, "argv", ["boardbot", *arguments])
        return await asyncio.to_thread(run)

    return runs
