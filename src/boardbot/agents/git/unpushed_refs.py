"""The refs in a mirror that hold tickets' unpushed commits."""

from collections.abc import Mapping
from hashlib import sha256

from boardbot.agents.git.mirror import Mirror
from boardbot.agents.git.pack_store import PackStore
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.code import PendingPush
from boardbot.tickets.model.ticket import Ticket, make_ticket_id

_OVERTAKEN = "overtaken-"


def unpushed_ref(ticket_id: str, branch: str, chosen_base: str | None) -> str:
    """The ref for a branch's work. Choosing a base with `/set` starts the work again.

    Release 0.1.0 put the base's name in every ref, chosen or not.
    """
    digest = sha256(f"{branch} {chosen_base or ''}".encode()).hexdigest()[:16]
    return f"{_prefix(ticket_id)}{digest}"


def overtaken_ref(ticket_id: str, turn: str) -> str:
    return f"{_prefix(ticket_id)}{_OVERTAKEN}{turn}"


async def gather(
    ticket: Ticket, mirror: Mirror, pack_store: PackStore | None, base: str, last: str | None = None
) -> str:
    """Return the ticket's ref, after moving its work there from wherever it was kept.

    That may be `last`, a ref that release 0.1.0 named, or the ref of the loop that made the work.
    """
    assert ticket.code.branch
    ref = unpushed_ref(ticket.id, ticket.code.branch, ticket.fields.base)
    refs = await mirror.refs() if mirror.path.exists() and not pack_store else {}
    earlier = [last, unpushed_ref(ticket.id, ticket.code.branch, base)]
    tips = [
        await pack_store.tip(name) if pack_store else refs.get(name)
        for name in dict.fromkeys(earlier)
        if name and name != ref
    ]
    # If the base's old name is not known, the commit that was last shown identifies the work.
    shown: list[Checkpoint | PendingPush] = [*ticket.review.checkpoints]
    shown += [ticket.code.pending_push] if ticket.code.pending_push else []
    if (ticket.open_pull or ticket.code.pending_push) and shown and shown[-1].work:
        tips.append(shown[-1].work.commit)
    sources = [(ticket.id, tip) for tip in tips if tip]
    if ticket.family.from_loop is not None and shown and shown[0].work:
        loop = make_ticket_id(ticket.issue.repository_id, ticket.family.from_loop)
        sources.append((loop, shown[0].work.commit))
    for owner, tip in sources:
        if pack_store:
            await pack_store.hand_down(owner, tip, ticket.id, ref)
        elif old := next((n for n in _refs_of(owner, refs) if n != ref and refs[n] == tip), None):
            await mirror.keep(ref, refs.setdefault(ref, tip))
            await mirror.forget(old)
    return ref


async def forget_copies(ticket_id: str, mirror: Mirror, refs: Mapping[str, str]) -> None:
    """Delete a ticket's refs from the mirror. With a pack store they are only a cache."""
    for ref in _refs_of(ticket_id, refs):
        await mirror.forget(ref)


def _refs_of(ticket_id: str, refs: Mapping[str, str]) -> list[str]:
    return [ref for ref in refs if ref.startswith(_prefix(ticket_id)) and _OVERTAKEN not in ref]


def _prefix(ticket_id: str) -> str:
    return f"refs/boardbot/{ticket_id}/"
