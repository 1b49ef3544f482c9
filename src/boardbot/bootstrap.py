"""Opens the data folder, database and GitHub client, with a one-line error for each fault.

The job queue and the GitHub client are slow to import, so only what opens them does.
"""

import contextlib
import fcntl
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from boardbot.clock import Clock, system_clock
from boardbot.errors import OperatorError
from boardbot.settings import Settings
from boardbot.store.database import (
    CannotOpen,
    Database,
    InvalidUrl,
    NewerSchema,
    opening_errors,
    sqlite_file,
)

if TYPE_CHECKING:
    from boardbot.github import Credentials, GitHubApp
    from boardbot.ticket_service import TicketService


def require_git() -> None:
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    except OSError:
        said = ""
    if [int(number) for number in re.findall(r"\d+", said)] < [2, 34]:
        raise OperatorError(f"Install git 2.34 or later: PATH has {said.strip() or 'none'}.")


def _make_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OperatorError(
            f"Cannot create {settings.data_dir} ({error.strerror}). Set BOARDBOT_DATA_DIR."
        ) from None


@contextlib.contextmanager
def sole_use(settings: Settings) -> Iterator[None]:
    """Lock the data folder and SQLite file: a second process would restart this one's runs."""
    _make_data_dir(settings)
    folder = settings.data_dir
    with contextlib.ExitStack() as locks:
        fix = "give this one its own BOARDBOT_DATA_DIR"
        locks.enter_context(_locked(folder / "lock", folder, "BOARDBOT_DATA_DIR", fix))
        if (file := sqlite_file(settings.database)) and file.parent.is_dir():
            # Not the file itself: closing it would drop SQLite's own locks.
            lock = file.with_name(f"{file.name}.lock")
            fix = "have both use PostgreSQL"
            locks.enter_context(_locked(lock, file, "BOARDBOT_DATABASE_URL", fix))
        yield


@contextlib.contextmanager
def _locked(path: Path, what: Path, setting: str, fix: str) -> Iterator[None]:
    try:
        lock = path.open("w")
    except OSError as error:
        cause = f"Cannot write in {path.parent} ({error.strerror})."
        raise OperatorError(f"{cause} Set {setting}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OperatorError(f"Another boardbot is using {what}. Stop it, or {fix}.") from None
        yield


def is_served(settings: Settings) -> bool:
    """Whether a service is using the data folder."""
    try:
        with sole_use(settings):
            return False
    except OperatorError:
        return True


def has_database(settings: Settings) -> bool:
    return settings.database_url is not None or (settings.data_dir / "boardbot.db").exists()


def already_used(settings: Settings) -> Settings:
    """Require an existing database, so that a command run in the wrong folder creates none."""
    if not has_database(settings):
        raise OperatorError(
            f"There is no database in {settings.data_dir}. "
            "Set BOARDBOT_DATA_DIR to the service's, or run `boardbot serve` first."
        )
    return settings


@contextlib.contextmanager
def borrow_ticket_service(settings: Settings) -> Iterator["TicketService"]:
    """Open the service's database, or a temporary one if there is none yet."""
    with contextlib.ExitStack() as stack:
        if not has_database(settings):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="boardbot-"))
            settings = settings.model_copy(update={"data_dir": Path(folder)})
        yield stack.enter_context(open_ticket_service(settings))


@contextlib.contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """Open the database, and migrate it."""
    _make_data_dir(settings)
    with contextlib.ExitStack() as stack:
        with _database_faults():
            database = stack.enter_context(contextlib.closing(Database(settings.database)))
            database.migrate()
        yield database


@contextlib.contextmanager
def open_ticket_service(
    settings: Settings, clock: Clock = system_clock
) -> Iterator["TicketService"]:
    """Open the database and the job queue, and migrate both."""
    from boardbot.jobs.queue import Queue
    from boardbot.ticket_service import TicketService

    with open_database(settings) as database, contextlib.ExitStack() as stack:
        with _database_faults():
            queue = stack.enter_context(contextlib.closing(Queue(database)))
            queue.migrate()
        yield TicketService(database, queue, clock)


@contextlib.contextmanager
def _database_faults() -> Iterator[None]:
    try:
        with opening_errors():
            yield
    except InvalidUrl:
        raise OperatorError(
            "BOARDBOT_DATABASE_URL should be sqlite:///PATH or postgresql://USER@HOST/NAME."
        ) from None
    except CannotOpen as cause:
        raise OperatorError(
            f"Cannot open the database ({cause}). "
            "Check BOARDBOT_DATABASE_URL and BOARDBOT_DATA_DIR."
        ) from None
    except NewerSchema:
        raise OperatorError("A newer boardbot wrote this database. Upgrade boardbot.") from None


def credentials(settings: Settings) -> "Credentials":
    from boardbot.github import Credentials

    if not settings.app_id:
        raise OperatorError("Set BOARDBOT_APP_ID to the id on the GitHub App's settings page.")
    if not settings.key:
        raise OperatorError("Set BOARDBOT_PRIVATE_KEY_PATH to the GitHub App's .pem file.")
    return Credentials(settings.app_id, settings.key)


def open_github(settings: Settings, ticket_service: "TicketService") -> "GitHubApp":
    from boardbot.github import GitHubApp

    return GitHubApp(
        credentials(settings),
        settings.api_url,
        records=ticket_service.records,
        writes_per_minute=settings.writes_per_minute,
        clock=ticket_service.clock,
    )
