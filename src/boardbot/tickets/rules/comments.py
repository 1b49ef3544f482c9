"""Comments: passing remarks to the agent, and checking and running slash commands."""

from boardbot.tickets import notices
from boardbot.tickets.access import is_approver, is_review_bot, may_approve, may_move
from boardbot.tickets.commands import Command
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import React, Reply
from boardbot.tickets.events import Commanded, Remarked, Source
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.ticket import FormResult
from boardbot.tickets.rules import context, moves, review_threads, reviews, streaks, work_repo
from boardbot.tickets.rules.commands import ANSWER, ASK, REQUEST_CHANGES, STOP, spec_of
from boardbot.tickets.rules.types import chats

MAX_READ_ONLY_NOTES = 10  # a crowd on one issue gets reactions, not a reply each
MAX_FORM_RESULTS = 10
_TOO_LATE = (notices.AlreadyAnswered, notices.NothingWaiting)


def remarked(draft: Draft, event: Remarked) -> None:
    is_bot = is_review_bot(event.by, draft.policy) and not draft.ticket.review.rejection
    if not is_bot and not work_repo.reaches_agent(draft.ticket, event):
        context.remark_left_out(draft, event)
        return
    if event.body.strip():
        draft.tell_agent(NoteKind.BOT if is_bot else NoteKind.COMMENT, event.body)
        is_message = not is_bot and not draft.is_late() and chats.takes_messages(draft.ticket)
        if is_message and streaks.admit(draft, event.source):
            chats.message_received(draft)
    review_threads.tell(draft, event.threads)


def commanded(draft: Draft, event: Commanded) -> None:
    if event.by.is_bot:
        return
    # A page is no program, and people without access have a lower limit of their own.
    is_known = may_move(event.by) or is_approver(event.by, draft.policy)
    is_counted = is_known and event.source.kind != "page"
    is_stop = [spec_of(command) for command in event.commands] == [STOP]
    if is_counted and not (event.implied or is_stop or streaks.admit(draft, event.source)):
        return
    _try_each(draft, event)
    if is_counted:
        streaks.limit_replies(draft, event.source)


def _try_each(draft: Draft, event: Commanded) -> None:
    asks = tuple(command for command in event.commands if spec_of(command) is ASK)
    if asks and (others := tuple(c for c in event.commands if c not in asks)):
        # A question stands, whatever becomes of the commands beside it.
        _try(draft, event.model_copy(update={"commands": others}))
        _try(draft, event.model_copy(update={"commands": asks, "implied": False}))
    else:
        _try(draft, event)


def _try(draft: Draft, event: Commanded) -> None:
    name = event.commands[0].name if event.commands else ""
    try:
        _require_access(draft, event)
        if event.misreading:
            draft.emit(Reply.to_misreading(event.misreading, to=draft.by, source=event.source))
            return
        if event.source.approves and may_approve(event.by, draft.ticket, draft.policy):
            reviews.note_opinion(draft, event.source, approves=True)
        # Fields first, so that `/start` above `/set` still starts with them.
        commands = sorted(dict.fromkeys(event.commands), key=lambda c: spec_of(c).decides)
        with draft.all_or_nothing():
            for command in commands:
                name = command.name
                _run(draft, event, command)
    except Refusal as refusal:
        _refuse(draft, event, refusal, name)
        _record_form(draft, event.source, refusal.notice)
        return
    if draft.on_page:
        _record_form(draft, event.source)
        for command in event.commands:
            asked = event.source.checkpoint if spec_of(command) is ANSWER else None
            draft.reply(
                notices.AnsweredOnPage(command=command.name, text=command.text, checkpoint_id=asked)
            )
    elif not all(spec_of(command).only_replies for command in event.commands):
        draft.emit(React(source=event.source, accepted=True))


def _record_form(draft: Draft, source: Source, refusal: notices.Notice | None = None) -> None:
    if not source.form:
        return
    result = FormResult(form=source.form)
    if refusal:
        result = FormResult(
            form=source.form, refusal=refusal.kind, about=refusal.stored_parameters()
        )
    display = draft.ticket.display
    display.form_results = [*display.form_results, result][-MAX_FORM_RESULTS:]


def _require_access(draft: Draft, event: Commanded) -> None:
    writes, approver = may_move(event.by), is_approver(event.by, draft.policy)
    for command in event.commands:
        access = spec_of(command).access
        if access in ("write", "both") and not writes:
            raise Refusal(notices.ReadOnly(who="write", command=command.name))
        if access in ("approver", "both"):
            if not approver:
                raise Refusal(notices.ReadOnly(who="approvers", command=command.name))
            if not may_approve(event.by, draft.ticket, draft.policy):
                raise Refusal(notices.OwnRequest(command=command.name))
    if not writes and not approver:
        raise Refusal(notices.ReadOnly(who="approvers"))


def _refuse(draft: Draft, event: Commanded, refusal: Refusal, name: str) -> None:
    if (
        name == REQUEST_CHANGES.name
        and draft.ticket.merged
        and isinstance(refusal.notice, _TOO_LATE)
    ):
        refusal = Refusal(notices.ObjectionAfterMerge())
    elif event.implied and not isinstance(
        refusal.notice, notices.BranchMoved | notices.StaleAnswer
    ):
        feedback = event.commands[0].text if name == REQUEST_CHANGES.name else ""
        if feedback and work_repo.reaches_agent(draft.ticket, event):
            draft.tell_agent(NoteKind.COMMENT, feedback)
        return
    if isinstance(refusal.notice, notices.ReadOnly) and not may_move(event.by):
        told = draft.ticket.display.told_read_only
        if draft.by in told or len(told) >= MAX_READ_ONLY_NOTES:
            draft.emit(React(source=event.source, accepted=False))
            return
        told.append(draft.by)
    draft.refuse(refusal, event.source, command=name)


def _run(draft: Draft, event: Commanded, command: Command) -> None:
    spec = spec_of(command)
    if not spec.only_replies:
        moves.require_open_top_level_ticket(draft)
    if spec.checks_work_repo:
        work_repo.require_access(draft.ticket, event)
    spec.handler(draft, event, command.text)
    if spec.decides:
        draft.mark_decided()
