"""The repositories that the App is, or was, installed on."""

import json
from datetime import datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from boardbot.config import policy_of
from boardbot.store import kv, pauses
from boardbot.store.database import Tx
from boardbot.store.tables import repositories
from boardbot.tickets.model.ticket import repository_of
from boardbot.tickets.pauses import Pause, Pauses
from boardbot.tickets.policy import Policy

OPERATOR_LAYER = "operator-layer"
_BY_ID = sa.select(repositories.c.data).where(repositories.c.id == sa.bindparam("id"))
_BY_NAME = sa.select(repositories.c.data).where(repositories.c.name == sa.bindparam("name"))


class Repository(BaseModel):
    id: int
    installation_id: int
    full_name: str
    default_branch: str = "main"
    private: bool = True
    personal: bool = False
    active: bool = True
    since: AwareDatetime  # older issues and events are ignored
    layer: dict[str, Any] = {}  # the last good `boardbot.yml`
    # The config is to be read again while these differ.
    config_wanted: int = 1
    config_read: int = 0
    config_problem: str = ""
    policy: Policy = Field(default=Policy(), exclude=True)
    pause: Pause | None = Field(default=None, exclude=True)  # its own, or the one on all

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def shared_config_name(self) -> str:
        return f"{self.owner}/.github"


def get(tx: Tx, repository_id: int) -> Repository | None:
    data = tx.execute(_BY_ID, {"id": repository_id}).scalar()
    return _with_policy(tx, Repository.model_validate_json(data)) if data else None


def require(tx: Tx, repository_id: int) -> Repository:
    repository = get(tx, repository_id)
    if repository is None:
        raise LookupError(f"repository {repository_id} is unknown")
    return repository


def policy_for(tx: Tx, ticket_id: str) -> Policy:
    return require(tx, repository_of(ticket_id)).policy


def want_config(tx: Tx, repository_id: int) -> None:
    repository = require(tx, repository_id)
    repository.config_wanted += 1
    save(tx, repository)


def set_since(tx: Tx, repository_id: int, since: datetime) -> Repository:
    repository = require(tx, repository_id)
    repository.since = since
    save(tx, repository)
    return repository


def named(tx: Tx, full_name: str) -> Repository | None:
    repository = _active_named(tx, full_name)
    return _with_policy(tx, repository) if repository else None


def every(tx: Tx) -> list[Repository]:
    rows = tx.execute(sa.select(repositories.c.data).order_by(repositories.c.name)).scalars()
    return [_with_policy(tx, Repository.model_validate_json(data)) for data in rows.all()]


def active(tx: Tx, installation_id: int | None = None) -> list[Repository]:
    return [r for r in every(tx) if r.active and installation_id in (None, r.installation_id)]


def save(tx: Tx, repository: Repository) -> None:
    name, data = repository.full_name.lower(), repository.model_dump_json()
    tx.put(repositories, {"id": repository.id, "name": name, "data": data})


def _active_named(tx: Tx, full_name: str) -> Repository | None:
    rows = tx.execute(_BY_NAME, {"name": full_name.lower()}).scalars().all()
    return next((r for r in map(Repository.model_validate_json, rows) if r.active), None)


def _with_policy(tx: Tx, repository: Repository) -> Repository:
    shared = _active_named(tx, repository.shared_config_name)
    operators, in_force = kv.read_each(tx, OPERATOR_LAYER, pauses.KEY)
    layers = [operators, shared.layer if shared else {}, repository.layer]
    repository.policy = _policy(json.dumps(layers))
    repository.pause = Pauses.model_validate(in_force).covering(repository.id)
    return repository


@lru_cache(maxsize=256)
def _policy(layers: str) -> Policy:
    return policy_of(*json.loads(layers))
