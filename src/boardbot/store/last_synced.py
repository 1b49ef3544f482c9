"""What boardbot last wrote to GitHub for a ticket. Only the ticket's sync job changes it."""

from typing import Self

from pydantic import AwareDatetime, BaseModel

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.tickets.pauses import Pause


class SyncedComment(BaseModel):
    id: int | None  # None once someone has deleted it
    written_at: AwareDatetime
    digest: str
    seen_at: AwareDatetime | None = None  # the last edit by someone else that was dealt with


class ArchivedComment(BaseModel):
    """The comment of an archived checkpoint, which needs no write unless someone changes it."""

    key: str
    comment: SyncedComment


class SyncedCard(BaseModel):
    board_id: str
    field_id: str
    item_id: str
    since: AwareDatetime  # when the card was added; earlier moves are ignored
    column: str | None = None
    moves: int = 0
    moving: bool = False  # a move was sent, so the card may have left `column`

    def is_in(self, column: str) -> bool:
        return self.column == column and not self.moving

    def being_moved(self) -> Self:
        return self.model_copy(update={"moving": True, "moves": self.moves + 1})

    def moved_to(self, column: str) -> Self:
        return self.model_copy(update={"column": column, "moving": False, "moves": self.moves + 1})


class PullText(BaseModel):
    """boardbot's parts of a pull request, as it wrote them."""

    title: str = ""
    description: str = ""
    status: str = ""


class SyncedPull(BaseModel):
    texts: list[PullText] = []  # GitHub has one of these: several while a write is unconfirmed
    digest: str = ""  # of the text that was last dealt with, whether or not all could be written
    is_held_as_draft: bool = False  # boardbot opened it as a draft, and has yet to mark it ready


class LastSynced(BaseModel):
    """What GitHub is known to show for a ticket. None means unknown: read or write it again."""

    labels: list[str] | None = []
    state: str | None = "open"
    card: SyncedCard | None = None
    comments: dict[str, SyncedComment] = {}
    headline: str = ""  # the part of the status comment whose change is written at once
    pause: Pause | None = None  # the one that the status comment gives as the reason to wait
    # Creations with an unknown outcome, by marker: each may still appear until its time.
    unclear: dict[str, AwareDatetime] = {}
    parts_sent: dict[int, int] = {}  # of a reply that takes several comments
    unlocked: bool = False  # a tool's lock was lifted for a comment, and has to be put back
    pull: SyncedPull = SyncedPull()
    pull_base: str | None = None  # the branch that the pull request was opened against
    queued: str | None = None  # the node id of a pull request that may be in a merge queue
    joining: bool = False  # our request to put it there has had no answer
    merge_request: str | None = None  # the id of our request to put it there, while that is pending


def get(tx: Tx, ticket_id: str) -> LastSynced:
    return kv.load(tx, f"shown:{ticket_id}", LastSynced)


def save(tx: Tx, ticket_id: str, synced: LastSynced) -> None:
    kv.save(tx, f"shown:{ticket_id}", synced)


def archive_comment(tx: Tx, ticket_id: str, key: str, comment: SyncedComment) -> None:
    kv.save(tx, f"shown:{ticket_id}:{comment.id}", ArchivedComment(key=key, comment=comment))


def archived_comment(tx: Tx, ticket_id: str, comment_id: int) -> dict[str, SyncedComment]:
    """The comment under its key, or nothing if no archived comment has this id."""
    if saved := kv.read(tx, f"shown:{ticket_id}:{comment_id}"):
        found = ArchivedComment.model_validate(saved)
        return {found.key: found.comment}
    return {}
