"""A fresh database for each story, copied from one that is already migrated."""

import atexit
import contextlib
import os
import tempfile
import uuid
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from boardbot.jobs.queue import Queue
from boardbot.store.database import Database, open_engine

POSTGRES = os.environ.get("BOARDBOT_TEST_DATABASE_URL")


@contextlib.contextmanager
def fresh_database(data_dir):
    """Gives the `database_url` setting: None for SQLite in the data folder."""
    if not POSTGRES:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir / "boardbot.db").write_bytes(_sqlite_template())
        yield None
        return
    name = _create(f"TEMPLATE {_postgres_template()}")
    try:
        yield _url(name)
    finally:
        _drop(name)


def _migrate(url):
    with contextlib.closing(Database(url)) as database:
        database.migrate()
        with contextlib.closing(Queue(database)) as queue:
            queue.migrate()


@cache
def _sqlite_template():
    with tempfile.TemporaryDirectory() as folder:
        _migrate(f"sqlite:///{folder}/template.db")
        return Path(folder, "template.db").read_bytes()


@cache
def _postgres_template():
    name = _create()
    atexit.register(_drop, name)
    _migrate(_url(name))
    return name


def _url(name):
    return sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)


def _create(options=""):
    name = f"boardbot_test_{uuid.uuid4().hex}"
    _administer(f"CREATE DATABASE {name} {options}")
    return name


def _drop(name):
    _administer(f"DROP DATABASE {name} WITH (FORCE)")


def _administer(statement):
    engine = open_engine(POSTGRES)
    with engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(statement)
    engine.dispose()
