"""What is paused: by people, GitHub's limits, agents' usage limits and the daily cap."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta

from boardbot.github.app import APP_KEY, installation_key, token_key
from boardbot.github.pacing import WRITES, Account
from boardbot.github.rate_limiter import POLLED_QUOTAS
from boardbot.health.model import Finding, Kind
from boardbot.lanes import Lane
from boardbot.settings import Settings
from boardbot.store import agent_pauses, kv, pauses, spend
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.tickets.model.agent import Budget
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.pauses import Pauses
from boardbot.tickets.rules.budget import spend_cap_reached


def of_people(tx: Tx, active: Collection[Repository]) -> Pauses:
    in_force = pauses.load(tx)
    return in_force.without(*in_force.repository_ids - {each.id for each in active})


def of_github(
    tx: Tx, settings: Settings, active: Collection[Repository], now: datetime
) -> Iterator[Finding]:
    accounts: dict[str, set[int]] = {APP_KEY: set()}
    if settings.projects_token:
        accounts[token_key(settings.projects_token)] = set()
    for repository in active:
        accounts.setdefault(installation_key(repository.installation_id), set()).add(repository.id)
    for key, ids in accounts.items():
        account = Account(kv.read(tx, key), now.timestamp(), settings.writes_per_minute)
        account.bring_to_now()
        for kind, seconds in _waits(account).items():
            if seconds > 0:
                until = now + timedelta(seconds=seconds)
                yield Finding(kind=kind, until=until, repository_ids=frozenset(ids))


def _waits(account: Account) -> dict[Kind, float]:
    paused = account.paused_for(WRITES, *POLLED_QUOTAS)
    low_until = account.entry.get("low_until", {})
    low = max(low_until.get(quota, 0.0) for quota in POLLED_QUOTAS) - account.now
    return {
        Kind.RATE_LIMIT: paused,
        Kind.QUOTA_LOW: low if low > paused + 1 else 0,  # a spent quota is reported once
        Kind.CONTENT_BUDGET: account.wait_for_the_hour(Lane.BULK),  # outsiders' is no pause
    }


def of_agents(tx: Tx, agents: Collection[str], now: datetime) -> Iterator[Finding]:
    for agent in agents:
        if until := agent_pauses.paused_until(tx, agent, now):
            yield Finding(kind=Kind.USAGE_LIMIT, until=until, subject=agent)


def of_spend(tx: Tx, active: Collection[Repository], now: datetime) -> Iterator[Finding]:
    today, unused = spend.on_day(tx, now), Budget()
    capped = frozenset(
        repository.id
        for repository in active
        if spend_cap_reached(unused, repository.policy.limits, today, for_run=True)
        is Cause.DAILY_SPEND
    )
    if capped:
        midnight = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        yield Finding(
            kind=Kind.DAILY_CAP, until=midnight + timedelta(days=1), repository_ids=capped
        )
