"""The handlers of the commands that answer a checkpoint."""

from functools import partial

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Commanded, Source
from boardbot.tickets.model import questions
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import (
    Ask,
    Cause,
    Checkpoint,
    InputRequest,
    Purpose,
    Verdict,
)
from boardbot.tickets.model.code import PendingPush
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Mode, Stage, Work
from boardbot.tickets.rules import budget, fields, pulls, reviews, signoff, stages


def approve(draft: Draft, event: Commanded, note: str) -> None:
    ticket = draft.ticket
    if reviews.is_approval_of_work(ticket, event):
        reviews.approve_in_review(draft, event, note)
        return
    _require_pull_not_closed(ticket)
    if ticket.review.sign_off:
        if event.moved_to and not ticket.merged:
            raise signoff.branch_moved(draft, event.moved_to)
        raise Refusal(notices.AlreadyAnswered(by=ticket.review.sign_off.by))
    if ticket.stage is Stage.REVIEW and not ticket.checkpoint:
        draft.require_current()
        signoff.sign_off(draft, event, note)  # a review that a person set by hand
        return
    checkpoint = _addressed(draft, event, approving=True)
    if event.implied and checkpoint.purpose not in (Purpose.REVIEW, Purpose.INTERIM):
        raise Refusal(notices.NotFinished())
    if checkpoint.purpose is Purpose.REVIEW:
        signoff.sign_off(draft, event, note)
    elif checkpoint.cause is Cause.MERGE_FAILED:
        signoff.require_shown(draft, event)
        stages.settle(draft, Verdict.APPROVED, note)
        signoff.sign_off(draft, event, note, merge=True)
    elif checkpoint.purpose is Purpose.INTERIM and event.moved_to:
        refusal = Refusal(notices.BranchMoved(commit=event.moved_to.commit))
        raise refusal.followed_by(partial(_show_again, draft, checkpoint, event.moved_to))
    else:
        if checkpoint.request and not ticket.request:
            fields.adopt_request(draft, event, checkpoint.request)
        stages.settle(draft, Verdict.APPROVED, note)
        _go_ahead(draft, checkpoint, note)


def _show_again(draft: Draft, checkpoint: Checkpoint, work: Work) -> None:
    draft.ticket.code.work = work
    stages.ask(draft, checkpoint.model_copy(update={"work": work}))


def merge(draft: Draft, event: Commanded, note: str) -> None:
    ticket = draft.ticket
    if ticket.merged:
        raise Refusal(notices.AlreadyMerged())
    if reviews.is_approval_of_work(ticket, event):
        reviews.approve_in_review(draft, event, note, merge=True)
        return
    if ticket.code.merge:
        raise Refusal(notices.AlreadyMerging())
    _require_pull_not_closed(ticket)
    if ticket.checkpoint or ticket.stage not in (Stage.REVIEW, Stage.DONE):
        checkpoint = _addressed(draft, event, approving=True)
        if checkpoint.purpose is not Purpose.REVIEW and checkpoint.cause is not Cause.MERGE_FAILED:
            raise Refusal(notices.NotFinished())
    if not ticket.open_pull:
        raise Refusal(notices.NothingToMerge())
    signoff.require_shown(draft, event)
    if ticket.stage is Stage.WAITING:
        stages.settle(draft, Verdict.APPROVED, note)
    signoff.sign_off(draft, event, note, merge=True)


def _require_pull_not_closed(ticket: Ticket) -> None:
    pull = ticket.code.pull
    if pull and pull.state == "closed" and ticket.stage is Stage.DROPPED:
        raise Refusal(pulls.closed_notice(pull))


def request_changes(draft: Draft, event: Commanded, feedback: str) -> None:
    ticket = draft.ticket
    if not feedback.strip():
        raise Refusal(notices.FeedbackRequired())
    checkpoint = ticket.checkpoint
    if not reviews.takes_any_objection(ticket):
        if checkpoint or ticket.stage is not Stage.REVIEW:
            _addressed(draft, event)
        else:  # a review that a person set by hand
            draft.require_current()
    reviews.hear_objection(draft, event, feedback)
    is_unseen = checkpoint and not _was_seen(checkpoint, event)
    if ticket.stage is Stage.RUNNING or (ticket.stage is Stage.WAITING and is_unseen):
        return  # it answers nothing, and the next run hears it
    if ticket.request or ticket.epic:
        stages.settle(draft, Verdict.CHANGES_REQUESTED, feedback)
        stages.enter(draft, Stage.RUNNING)
    else:  # the feedback is kept, but it vouches for no text
        stages.ask_to_confirm_text(draft, event)


def deny(draft: Draft, event: Commanded, reason: str) -> None:
    checkpoint = _addressed(draft, event)
    if checkpoint.kind != "confirmation":
        raise Refusal(notices.NotAConfirmation())
    stages.settle(draft, Verdict.DENIED, reason)
    if checkpoint.purpose is Purpose.EDITED_REQUEST:
        stages.park(draft)
        return
    draft.tell_agent(NoteKind.DENIED, reason, _subject(checkpoint))
    stages.enter(draft, Stage.RUNNING)


def answer(draft: Draft, event: Commanded, text: str) -> None:
    checkpoint = _addressed(draft, event)
    if checkpoint.kind != "questions":
        raise Refusal(notices.NotQuestions())
    fill_in(draft, checkpoint, text, event.answers)
    submit(draft, checkpoint)


def submit(draft: Draft, checkpoint: Checkpoint) -> None:
    stages.settle(draft, Verdict.ANSWERED)
    draft.tell_agent(NoteKind.ANSWERS, answers_as_text(checkpoint))
    stages.enter(draft, Stage.RUNNING)


def asks(ticket: Ticket) -> list[Checkpoint | InputRequest]:
    return [*ticket.review.checkpoints, *ticket.review.inputs]


def fill_in(
    draft: Draft, ask: Checkpoint | InputRequest, text: str, form: questions.Answers | None
) -> None:
    """Keep every good answer, and refuse with whatever is wrong or still missing.

    A page's `form` is taken whole or not at all, and is never read as text.
    """
    if form is not None:
        if faults := questions.incomplete(ask.questions, form):
            raise bad_answers(ask, tuple(faults))
        ask.answers = dict(form)
        return
    reading = questions.read_answers(ask.questions, text, ask.answers)
    ask.answers |= reading.answers
    wrong = {fault.number for fault in reading.faults}
    missing = [f for f in questions.incomplete(ask.questions, ask.answers) if f.number not in wrong]

    def keep() -> None:
        next(a for a in asks(draft.ticket) if a.id == ask.id).answers = ask.answers

    if reading.faults or missing:
        raise bad_answers(ask, (*reading.faults, *missing)).followed_by(keep)


def bad_answers(ask: Checkpoint | InputRequest, faults: tuple[questions.Fault, ...]) -> Refusal:
    input_id = ask.id if isinstance(ask, InputRequest) else None
    return Refusal(notices.BadAnswers(faults=faults, id=input_id))


def answers_as_text(ask: Ask) -> str:
    lines = []
    for number, question in enumerate(ask.questions, 1):
        given = ", ".join(ask.answers.get(number) or ["(none)"])
        lines += [f"{number}. {question.text}", f"   Answer: {given}"]
        if "\n" in given:  # or a list in it would read as further questions
            lines.append(f"   (End of the answer to question {number}.)")
    return "\n".join(lines)


def _addressed(draft: Draft, event: Commanded, *, approving: bool = False) -> Checkpoint:
    """The open checkpoint, provided that this command can have been meant for it."""
    ticket = draft.ticket
    seen = [c for c in ticket.review.checkpoints if _was_seen(c, event)]
    outcome = seen[-1].outcome if seen else None
    checkpoint = ticket.checkpoint
    if checkpoint and seen and outcome is None:
        reviewed = event.source.commit
        is_shown = checkpoint.work is None or checkpoint.work.covers(reviewed)
        if approving and reviewed and not is_shown and not event.moved_to:
            raise Refusal(notices.StaleAnswer())
        return checkpoint
    if outcome and outcome.by and outcome.verdict is not Verdict.WITHDRAWN:
        raise Refusal(notices.AlreadyAnswered(by=outcome.by))
    if checkpoint:
        raise Refusal(notices.StaleAnswer())
    raise Refusal(notices.AgentIsRunning() if ticket.agent_running else notices.NothingWaiting())


def _was_seen(checkpoint: Checkpoint, event: Commanded) -> bool:
    source: Source = event.source
    if source.kind == "page":
        return source.checkpoint == checkpoint.id
    if checkpoint.posted is None:
        return False
    if source.kind == "comment":  # ids rise with time, and tell apart what one second cannot
        return source.id > checkpoint.posted.comment_id
    return event.at >= checkpoint.posted.at


def _go_ahead(draft: Draft, checkpoint: Checkpoint, note: str) -> None:
    ticket = draft.ticket
    if checkpoint.purpose is Purpose.DISCARD:
        stages.drop(draft)
        return
    stages.enter(draft, Stage.RUNNING)
    if checkpoint.held and checkpoint.work:
        ticket.code.pending_push = PendingPush(work=checkpoint.work, then=checkpoint.held)
        return
    ticket.request = ticket.request or checkpoint.request
    if checkpoint.purpose is Purpose.PLAN:
        ticket.agent.plan = checkpoint.plan
        ticket.fields = ticket.fields.model_copy(update={"mode": Mode.AUTO})
        draft.tell_agent(NoteKind.PLAN_APPROVED, note)
        return
    if checkpoint.mode:
        ticket.fields = ticket.fields.model_copy(update={"mode": checkpoint.mode})
    if checkpoint.tool:
        ticket.agent.allowed_tools.append(checkpoint.tool)
    if checkpoint.cause:
        budget.grant(draft, checkpoint.cause)
    kind = NoteKind.UNBLOCKED if checkpoint.cause else NoteKind.APPROVED
    draft.tell_agent(kind, note, _subject(checkpoint))


def _subject(checkpoint: Checkpoint) -> str:
    """What was decided, for the agent."""
    match checkpoint.purpose:
        case Purpose.QUESTIONS:
            return f"use your own judgement where no answer is given\n{answers_as_text(checkpoint)}"
        case Purpose.TOOL if checkpoint.tool:
            return f"the tool call {checkpoint.tool.title} {checkpoint.tool.detail}"
        case Purpose.MODE:
            return f"switching to the mode {checkpoint.mode}"
        case Purpose.PUSH:
            return f"pushing your changes to {', '.join(checkpoint.paths) or 'the branch'}"
        case Purpose.DISCARD:
            return "discarding this ticket"
        case Purpose.ACTION | Purpose.INTERIM:
            return checkpoint.text
    return "carrying on with the request"
