"""Review threads: passing them to the agent, and holding its replies until its work is pushed."""

from collections.abc import Sequence

from boardbot.tickets.draft import Draft
from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.review_threads import KnownThread, ThreadText

MAX_KNOWN = 200


def tell(draft: Draft, threads: Sequence[ThreadText], *, again: bool = False) -> None:
    """Give the agent each thread that has news. With `again`, also those that it has had."""
    ticket, known = draft.ticket, draft.ticket.review.threads
    for thread in threads:
        before = known.get(thread.id)
        if before and before.digest == thread.digest:
            before.comments = thread.comments
            if not again:
                continue
        known[thread.id] = KnownThread(
            node_id=thread.node_id,
            comments=thread.comments,
            digest=thread.digest,
            note=ticket.note_count,
            reply=before.reply if before else None,
        )
        ticket.agent.notes.append(
            Note(kind=NoteKind.THREAD, at=draft.at, by=draft.by, text=thread.text, thread=thread.id)
        )
    for oldest in sorted(known, key=lambda thread: known[thread].note)[:-MAX_KNOWN]:
        del known[oldest]


def forget_all_but(draft: Draft, threads: Sequence[ThreadText]) -> None:
    """Forget the threads that are no longer open, unless a reply waits for one."""
    review, still_open = draft.ticket.review, {thread.id for thread in threads}
    review.threads = {
        id: known for id, known in review.threads.items() if id in still_open or known.reply
    }
