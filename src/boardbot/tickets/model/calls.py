"""Telling people that a checkpoint waits for them."""

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.model.values import Value


class Called(Value):
    """Who was told of a checkpoint. A name is a login, or `ORG/TEAM`."""

    requested: tuple[str, ...] = ()  # by a request for review
    mentioned: tuple[str, ...] = ()
    unreachable: tuple[str, ...] = ()  # those of `reviewers` who could be told in neither way
    as_admins: bool = False  # nobody else was found
    last_seen: dict[str, str] = {}  # the commit that each earlier reviewer last looked at

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.requested, *self.mentioned)


class Call(BaseModel):
    """The duty to tell someone of a checkpoint, once."""

    since: AwareDatetime
    called: Called | None = None  # None until that is done
    mentions: bool = False  # whether the checkpoint's comment is to carry the mentions
    remind_at: AwareDatetime | None = None
