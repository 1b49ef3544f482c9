"""Each repository's open epics, with their sub-issues' numbers, so that a change finds them."""

from boardbot.store import kv
from boardbot.store.database import Tx


def watched(tx: Tx, repository_id: int) -> dict[str, list[int]]:
    return kv.read(tx, f"epics:{repository_id}")


def watch(tx: Tx, repository_id: int, key: str, parts: list[int]) -> None:
    epics = watched(tx, repository_id)
    if epics.get(key) != parts:
        kv.save(tx, f"epics:{repository_id}", epics | {key: parts})


def forget(tx: Tx, repository_id: int, key: str) -> None:
    epics = watched(tx, repository_id)
    if epics.pop(key, None) is not None:
        kv.save(tx, f"epics:{repository_id}", epics)
