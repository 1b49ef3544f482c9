"""Puts a saved archive in place of a story's empty data folder, database and stand-in."""

import json
import shutil
import subprocess
from datetime import datetime

from tests.upgrade import standin_state
from tests.upgrade.save import DUMP


def restore(archive, team, folder, request):
    """Returns the archive's `state.json`. The service is not started."""
    for name in ("data", "github"):
        shutil.rmtree(folder / name, ignore_errors=True)
    subprocess.run(["tar", "-xf", archive, "--no-same-owner"], cwd=folder, check=True)
    url = request.getfixturevalue("database_url") if "postgresql" in archive.name else None
    if url:
        load = ["psql", "-qX", "-v", "ON_ERROR_STOP=1", "-f", folder / DUMP, url]
        subprocess.run(load, check=True)
    team.settings["database_url"] = url
    state = json.loads((folder / "state.json").read_text())
    standin_state.load(team.github.world, state["github"])
    team.repo = team.github.world.repo("acme/shop")
    team.clock.advance((datetime.fromisoformat(state["now"]) - team.clock()).total_seconds())
    return state
