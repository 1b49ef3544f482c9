"""The refs under which a mirror keeps tickets' work, while some of it is not on GitHub."""

from collections.abc import Mapping
from hashlib import sha256

from boardbot.agents.git.mirror import Mirror
from boardbot.agents.git.pack_store import PackStore
from boardbot.tickets.model.ticket import Ticket, make_ticket_id

_OVERTAKEN = "overtaken-"


def kept_ref(key: str, branch: str, base_branch: str) -> str:
    line = sha256(f"{branch} {base_branch}".encode()).hexdigest()[:16]
    return f"{_prefix(key)}{line}"


def overtaken_ref(key: str, turn: str) -> str:
    return f"{_prefix(key)}{_OVERTAKEN}{turn}"


async def inherit(ticket: Ticket, mirror: Mirror, pack_store: PackStore | None, ref: str) -> None:
    """A tick's commits are kept in its loop's name. Move them to the ticket that carries them."""
    if ticket.family.from_loop is None:
        return
    first = ticket.review.checkpoints[0] if ticket.review.checkpoints else ticket.code.pending_push
    if first is None or first.work is None:
        return
    loop, tip = (
        make_ticket_id(ticket.issue.repository_id, ticket.family.from_loop),
        first.work.commit,
    )
    if pack_store:
        await pack_store.hand_down(loop, tip, ticket.id, ref)
    elif await mirror.has(tip):
        refs = await mirror.refs()
        if theirs := next((name for name in _of(loop, refs) if refs[name] == tip), None):
            await mirror.keep(ref, refs.get(ref, tip))
            await mirror.forget(theirs)


async def forget_copies(key: str, mirror: Mirror, refs: Mapping[str, str]) -> None:
    """With a depot a mirror's refs are only copies, which no push from elsewhere would remove."""
    for ref in _of(key, refs):
        await mirror.forget(ref)


def _of(key: str, refs: Mapping[str, str]) -> list[str]:
    return [ref for ref in refs if ref.startswith(_prefix(key)) and _OVERTAKEN not in ref]


def _prefix(key: str) -> str:
    return f"refs/boardbot/{key}/"
