"""Each repository's open epics and their sub-issues' numbers, to find a sub-issue's epic."""

from boardbot.store import kv
from boardbot.store.database import Tx


def watched(tx: Tx, repository_id: int) -> dict[str, list[int]]:
    return kv.read(tx, f"epics:{repository_id}")


def watch(tx: Tx, repository_id: int, ticket_id: str, sub_issues: list[int]) -> None:
    epics = watched(tx, repository_id)
    if epics.get(ticket_id) != sub_issues:
        kv.save(tx, f"epics:{repository_id}", epics | {ticket_id: sub_issues})


def forget(tx: Tx, repository_id: int, ticket_id: str) -> None:
    epics = watched(tx, repository_id)
    if epics.pop(ticket_id, None) is not None:
        kv.save(tx, f"epics:{repository_id}", epics)
