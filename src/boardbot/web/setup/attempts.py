"""The operator's trips to GitHub to create an App. They are stored, so as to outlast a restart."""

from datetime import datetime, timedelta
from hashlib import sha256

from pydantic import AwareDatetime, BaseModel

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.web.setup.manifest import Choices

LIFETIME = timedelta(hours=2)  # an hour on GitHub's page, and the hour that its code lasts
_MOST_KEPT = 20
_KEY = "set-up-attempts"


class Attempt(BaseModel):
    digest: str  # of the `state` that GitHub sends back
    at: AwareDatetime
    choices: Choices


class _Attempts(BaseModel):
    oldest_first: list[Attempt] = []


def add(tx: Tx, state: str, choices: Choices, now: datetime) -> None:
    kept = [*_stored(tx), Attempt(digest=_digest(state), at=now, choices=choices)]
    kv.save(tx, _KEY, _Attempts(oldest_first=kept[-_MOST_KEPT:]))


def latest(tx: Tx) -> Attempt | None:
    return next(reversed(_stored(tx)), None)


def find(tx: Tx, state: str, now: datetime) -> Attempt | None:
    in_time = (each for each in _stored(tx) if now - each.at < LIFETIME)
    return next((each for each in in_time if each.digest == _digest(state)), None)


def forget(tx: Tx) -> None:
    kv.delete(tx, _KEY)


def _stored(tx: Tx) -> list[Attempt]:
    return kv.load(tx, _KEY, _Attempts).oldest_first


def _digest(state: str) -> str:
    return sha256(state.encode()).hexdigest()
