"""Agents that are paused because they reached their provider's usage limit."""

from datetime import datetime

from boardbot.store import kv
from boardbot.store.database import Tx


def pause(tx: Tx, agent: str, until: datetime) -> None:
    kv.save(tx, f"agent-pause:{agent}", {"until": until.isoformat()})


def paused_until(tx: Tx, agent: str, now: datetime) -> datetime | None:
    saved = kv.read(tx, f"agent-pause:{agent}").get("until")
    until = datetime.fromisoformat(saved) if saved else None
    return until if until and until > now else None
