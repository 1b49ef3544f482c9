"""The refs in a mirror that hold tickets' unpushed commits."""

from collections.abc import Mapping
from hashlib import sha256

from boardbot.agents.git.mirror import Mirror
from boardbot.agents.git.pack_store import PackStore
from boardbot.tickets.model.ticket import Ticket, make_ticket_id

_OVERTAKEN = "overtaken-"


def unpushed_ref(ticket_id: str, branch: str, base_branch: str) -> str:
    digest = sha256(f"{branch} {base_branch}".encode()).hexdigest()[:16]
    return f"{_prefix(ticket_id)}{digest}"


def overtaken_ref(ticket_id: str, turn: str) -> str:
    return f"{_prefix(ticket_id)}{_OVERTAKEN}{turn}"


async def inherit(ticket: Ticket, mirror: Mirror, pack_store: PackStore | None, ref: str) -> None:
    """Move the commits of a loop's tick from the loop's ref to the ticket that carries them."""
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
        if theirs := next((name for name in _refs_of(loop, refs) if refs[name] == tip), None):
            await mirror.keep(ref, refs.get(ref, tip))
            await mirror.forget(theirs)


async def forget_copies(ticket_id: str, mirror: Mirror, refs: Mapping[str, str]) -> None:
    """Delete a ticket's refs from the mirror. With a pack store they are only a cache."""
    for ref in _refs_of(ticket_id, refs):
        await mirror.forget(ref)


def _refs_of(ticket_id: str, refs: Mapping[str, str]) -> list[str]:
    return [ref for ref in refs if ref.startswith(_prefix(ticket_id)) and _OVERTAKEN not in ref]


def _prefix(ticket_id: str) -> str:
    return f"refs/boardbot/{ticket_id}/"
