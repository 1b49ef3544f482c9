import shutil

import pytest

from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.jobs.queue import Queue
from boardbot.store.database import Database
from tests.agents.bench import Bench, Origin
from tests.needs import require


@pytest.fixture(scope="session")
def bench_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    (folder / "data").mkdir()
    database = Database(f"sqlite:///{folder}/data/boardbot.db")
    queue = Queue(database)
    database.migrate()
    queue.migrate()
    queue.close()
    database.close()
    Origin(folder).create()
    return folder


@pytest.fixture(scope="session")
def bubblewrap():
    require(Sandbox("bubblewrap", hidden=[]).problem() is None, "bubblewrap")
    return "bubblewrap"


@pytest.fixture
def sandbox_kind(request):
    """Git behaves the same without a sandbox, and starts sooner. Tests of isolation ask for one."""
    kind = getattr(request, "param", "none")
    return kind if kind == "none" else request.getfixturevalue(kind)


@pytest.fixture
async def bench(bench_template, tmp_path, sandbox_kind):
    shutil.copytree(bench_template, tmp_path, dirs_exist_ok=True)
    database = Database(f"sqlite:///{tmp_path}/data/boardbot.db")
    queue = Queue(database)
    sandbox = Sandbox(sandbox_kind, hidden=[tmp_path / "data"])
    bench = Bench(tmp_path, database, queue, sandbox)
    await bench.configure()
    await bench.open()
    yield bench
    queue.close()
    database.close()
