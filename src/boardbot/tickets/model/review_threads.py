"""The review threads that a ticket's agent has been given, and its replies to them."""

from pydantic import BaseModel

from boardbot.tickets.model.values import Value


class ThreadText(Value):
    """A review thread as it was read for an agent."""

    id: int  # of its first comment
    node_id: str
    comments: tuple[int, ...]
    digest: str  # of what reviewers wrote in it
    text: str  # ready for a prompt
    writers_words: str = ""  # those of its comments that hold a link or an image


class ThreadReply(Value):
    text: str
    resolves: bool = False


class KnownThread(BaseModel):
    pull: int
    node_id: str
    comments: tuple[int, ...]
    digest: str
    note: int  # the position of the latest note that holds its text
    reply: ThreadReply | None = None  # held until the work is pushed
