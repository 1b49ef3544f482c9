"""Review threads: passing them to the agent, and holding its replies until its work is pushed."""

from collections.abc import Sequence

from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import AnswerThread, ToolResult
from boardbot.tickets.events import ThreadAnswered
from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.review_threads import KnownThread, ThreadReply, ThreadText

MAX_KNOWN = 200


def tell(draft: Draft, threads: Sequence[ThreadText], *, again: bool = False) -> None:
    """Give the agent each thread that has news. With `again`, also those that it has had."""
    ticket, known = draft.ticket, draft.ticket.review.threads
    given = ticket.agent.run.notes_upto if ticket.agent.run else ticket.agent.notes_heard
    for thread in threads:
        assert ticket.code.pull
        before = known.get(thread.id)
        if before and before.digest == thread.digest:
            before.comments = thread.comments
            if not again or before.note >= given:
                continue
        known[thread.id] = KnownThread(
            pull=ticket.code.pull.number,
            node_id=thread.node_id,
            comments=thread.comments,
            digest=thread.digest,
            note=ticket.note_count,
            reply=_leaving_open(before.reply) if before and before.reply else None,
        )
        ticket.agent.notes.append(
            Note(
                kind=NoteKind.THREAD,
                at=draft.at,
                by=draft.by,
                text=thread.text,
                thread=thread.id,
                writers_words=thread.writers_words,
            )
        )
    for oldest in sorted(known, key=lambda thread: known[thread].note)[:-MAX_KNOWN]:
        del known[oldest]


def forget_all_but(draft: Draft, threads: Sequence[ThreadText]) -> None:
    """Forget the threads that are no longer open, unless a reply waits for one."""
    review, still_open = draft.ticket.review, {thread.id for thread in threads}
    review.threads = {
        id: known for id, known in review.threads.items() if id in still_open or known.reply
    }


def thread_answered(draft: Draft, event: ThreadAnswered) -> None:
    run, threads = draft.ticket.agent.run, draft.ticket.review.threads
    assert run
    known = threads.get(event.thread)
    if known is None:
        listed = ", ".join(map(str, threads)) or "none"
        text = f"There is no open thread {event.thread}. The open threads: {listed}."
        draft.emit(ToolResult(text=text, is_error=True))
        return
    # A run fixes nothing if it cannot write, and nothing that was said after it began.
    may_resolve = run.writes and known.note < run.notes_upto
    known.reply = event.reply if may_resolve else _leaving_open(event.reply)
    draft.emit(ToolResult(text="Recorded. It is posted once your work is pushed."))


def send_replies(draft: Draft) -> None:
    """Release the held replies, now that the pull request has the work that they speak of."""
    threads = draft.ticket.review.threads
    for id, known in list(threads.items()):
        if reply := known.reply:
            draft.emit(
                AnswerThread(
                    pull=known.pull,
                    thread=id,
                    node_id=known.node_id,
                    heard=known.comments,
                    reply=reply,
                )
            )
            known.reply = None
            if reply.resolves:
                del threads[id]


def drop_replies(draft: Draft) -> None:
    for known in draft.ticket.review.threads.values():
        known.reply = None


def _leaving_open(reply: ThreadReply) -> ThreadReply:
    return ThreadReply(text=reply.text)
