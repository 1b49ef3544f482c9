import glob
import shutil
import uuid

import pytest
import sqlalchemy as sa

from boardbot.store.database import open_engine
from tests.faults.postgres import private_cluster
from tests.needs import require


@pytest.fixture(scope="module")
def postgres():
    debian = glob.glob("/usr/lib/postgresql/*/bin/initdb")  # noqa: PTH207
    require(debian or shutil.which("initdb"), "PostgreSQL's server programs")
    with private_cluster() as cluster:
        yield cluster


@pytest.fixture
def database_url(postgres):
    """An empty database, not yet migrated."""
    name, engine = f"test_{uuid.uuid4().hex}", open_engine(postgres.url)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    engine.dispose()
    return sa.make_url(postgres.url).set(database=name).render_as_string()
