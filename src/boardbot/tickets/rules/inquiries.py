"""People's questions: taking one, giving it a slot, and posting its answer.

Nothing here touches the ticket's stage, checkpoint, code or run.
"""

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import Answer, React, Reply, StartAnswer
from boardbot.tickets.model.agent import NoteKind, Spend
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.inquiries import Inquiry
from boardbot.tickets.notices import Notice
from boardbot.tickets.rules import budget, work_repo
from boardbot.tickets.rules.types import chats

MAX_STARTS = 3


def ask(draft: Draft, event: e.Commanded, text: str) -> None:
    ticket, source = draft.ticket, event.source
    state, barred = ticket.inquiries, work_repo.barred(ticket, event)
    if not barred and text and not source.pull and chats.takes_messages(ticket):
        draft.tell_agent(NoteKind.COMMENT, text)
        _acknowledge(draft, source)
        if not draft.is_late():
            chats.message_received(draft)
        return
    if notice := barred.notice if barred else _objection(draft, event, text):
        raise Refusal(notice)
    state.inquiries_taken += 1
    state.unanswered.append(
        Inquiry(
            number=state.inquiries_taken,
            by=draft.by,
            at=draft.at,
            text=text,
            pull=source.pull,
            thread=source.thread,
            on_page=draft.on_page,
            request=None if ticket.request else event.text or ticket.text,
        )
    )
    _acknowledge(draft, source)


def _acknowledge(draft: Draft, source: e.Source) -> None:
    if not draft.on_page:  # which leaves no comment to react to
        draft.emit(React(source=source, accepted=True))


def _objection(draft: Draft, event: e.Commanded, text: str) -> Notice | None:
    ticket, limit = draft.ticket, draft.policy.limits.runs
    if not text:
        return notices.QuestionRequired()
    if ticket.inquiries.inquiries_taken >= limit:
        return notices.TooManyQuestions(limit=limit)
    if event.edited_by and not ticket.request:
        return notices.EditedSinceQuestion()
    return _over_spend(draft, Spend())


def _over_spend(draft: Draft, spent_today: Spend) -> Notice | None:
    if cause := budget.over_spend(draft, spent_today, for_run=False):
        daily = cause is Cause.DAILY_SPEND
        return notices.QuestionOverDailySpend() if daily else notices.QuestionOverTicketSpend()
    return None


def claimed(draft: Draft, event: e.InquiryClaimed) -> None:
    if (inquiry := draft.ticket.inquiries.waiting) is None:
        return
    if notice := _over_spend(draft, event.spent_today):
        _give_up(draft, notice)
    elif event.agent_paused_until:
        _give_up(draft, notices.QuestionAtUsageLimit())
    else:
        inquiry.has_slot = True
        draft.emit(StartAnswer())


def began(draft: Draft, event: e.RunBegan) -> None:
    inquiry = draft.ticket.inquiries.unanswered[0]
    inquiry.starts += 1
    if inquiry.starts > MAX_STARTS:
        detail = f"The service stopped {MAX_STARTS} times while it was being answered."
        _give_up(draft, notices.QuestionFailed(text=detail))


def spent(draft: Draft, event: e.Spent) -> None:
    draft.ticket.budget.spend += event.spend
    if notice := _over_spend(draft, event.spent_today):
        _give_up(draft, notice)


def ended(draft: Draft, event: e.RunEnded) -> None:
    draft.ticket.budget.spend += event.spend
    if event.paused_until:
        _give_up(draft, notices.QuestionAtUsageLimit())
    elif event.failure or not event.summary.strip():
        _give_up(draft, notices.QuestionFailed(text=event.detail or "The agent said nothing."))
    else:
        asked = _close(draft, event.summary)
        draft.emit(
            Answer(
                text=event.summary,
                to=asked.by,
                question=asked.text,
                pull=asked.pull,
                thread=asked.thread,
            )
        )


def _give_up(draft: Draft, notice: Notice) -> None:
    asked = _close(draft, "")
    reply = Reply.of(notice, to=asked.by, pull=asked.pull)
    draft.emit(reply.model_copy(update={"thread": asked.thread}))


def _close(draft: Draft, answer: str) -> Inquiry:
    """Take the first question off the list, and keep it for later turns to read."""
    inquiry = draft.ticket.inquiries.unanswered.pop(0)
    draft.by, draft.source = inquiry.by, e.Source(kind="page") if inquiry.on_page else None
    draft.tell_agent(NoteKind.INQUIRY, answer, about=inquiry.text)
    return inquiry
