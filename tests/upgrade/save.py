"""Save this version's state, in the middle of its work, for every later version to open."""

import asyncio
import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.faults.postgres import private_cluster
from tests.stories.scripted_agent import EDIT, Busy, calls
from tests.stories.team import assemble
from tests.upgrade import catalogue, standin_state, team_day

FIXTURES = Path(__file__).with_name("fixtures")
TICKETS = ("in review", "asking", "held", "running", "queued")
DUMP = "postgresql.sql"
_FORGET_SECRETS = "DELETE FROM records WHERE key LIKE 'secret:%'"


async def _get_busy(team, database_url):
    await team.start(max_concurrent_runs=1, database_url=database_url)
    team.agent.will(
        EDIT,
        calls("request_confirmation", "echo asked > asked.txt", action="Drop the old table"),
        "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml",
        Busy(),
    )
    issues = [await team.writer.opens(title.capitalize()) for title in TICKETS]
    columns = ["In Review", "Pending Action", "Pending Action", "In Progress", "To Do"]
    assert [issue.column for issue in issues] == columns
    running = await team.ticket(issues[3])
    (team.settings["data_dir"] / "workspaces" / running.id / "checkout/half.txt").write_text("half")
    return {}


def _copy(team, target, reported):
    """As a power cut would leave it."""
    data = team.settings["data_dir"]
    shutil.copytree(data, target / "data", ignore=shutil.ignore_patterns("boardbot.db*"))
    shutil.copytree(team.github.world.root, target / "github")
    if url := team.settings["database_url"]:
        subprocess.run(["psql", "-qXc", _FORGET_SECRETS, url], check=True)
        subprocess.run(["pg_dump", "--no-owner", "-f", target / DUMP, url], check=True)
    else:
        with (
            contextlib.closing(sqlite3.connect(data / "boardbot.db")) as live,
            contextlib.closing(sqlite3.connect(target / "data/boardbot.db")) as copy,
        ):
            live.backup(copy)
            copy.executescript(f"{_FORGET_SECRETS}; VACUUM")
    for alternates in target.glob("data/workspaces/*/checkout/.git/objects/info/alternates"):
        alternates.write_text(alternates.read_text().replace(str(data), "/moved"))
    state = {"now": team.clock().isoformat(), "github": standin_state.dump(team.github.world)}
    (target / "state.json").write_text(json.dumps(state | reported))


def _anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


async def save(path, fill, database_url=None):
    """`fill` makes the tickets, and returns what else `state.json` is to hold."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        async with assemble(folder / "live") as team:
            reported = await fill(team, database_url)
            _copy(team, folder / "saved", reported)
            await team.stop()  # with its work unfinished
        for file in (folder / "saved").rglob("*"):
            content = file.read_bytes() if file.is_file() else b""
            for private in (str(folder), str(Path.cwd()), "PRIVATE KEY"):
                assert private.encode() not in content, f"{file} holds {private}"
        with tarfile.open(path, "w:xz") as archive:
            for part in sorted((folder / "saved").iterdir()):
                archive.add(part, part.name, filter=_anonymous)
    print(f"Saved {path}")


if __name__ == "__main__":
    release = version("boardbot")
    if (FIXTURES / f"{release}.tar.xz").exists():
        sys.exit(f"Version {release} has its fixtures. Raise the version in pyproject.toml first.")
    for kind, fill in (("", _get_busy), ("-catalogue", catalogue.fill), ("-team", team_day.fill)):
        asyncio.run(save(FIXTURES / f"{release}{kind}.tar.xz", fill))
        with private_cluster() as cluster:
            asyncio.run(save(FIXTURES / f"{release}{kind}-postgresql.tar.xz", fill, cluster.url))
