"""What agents spent on each UTC day."""

from datetime import UTC, datetime

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.tickets.model.agent import Spend


def on_day(tx: Tx, now: datetime) -> Spend:
    return kv.load(tx, _key(now), Spend)


def add(tx: Tx, now: datetime, amount: Spend) -> Spend:
    """Add to the day's total, and return the new total."""
    total = on_day(tx, now) + amount
    kv.save(tx, _key(now), total)
    return total


def _key(now: datetime) -> str:
    return f"spend:{now.astimezone(UTC).date()}"
