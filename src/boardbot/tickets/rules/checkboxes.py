"""boardbot's own comments: when they were posted, and boxes that people tick in them."""

from boardbot.tickets import notices
from boardbot.tickets.access import may_approve
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import Recheck
from boardbot.tickets.events import AskPosted, Box, CommentChanged
from boardbot.tickets.model import questions
from boardbot.tickets.model.checkpoints import Ask, Checkpoint, InputRequest, Verdict
from boardbot.tickets.rules import answers, inputs, work_repo
from boardbot.tickets.rules.commands import ANSWER

SUBMIT = Box()


def ask_posted(draft: Draft, event: AskPosted) -> None:
    for ask in answers.asks(draft.ticket):
        if ask.id == event.ask:
            ask.posted = event.posted


def comment_changed(draft: Draft, event: CommentChanged) -> None:
    """Take ticked boxes as answers. Any other edit of boardbot's comment is written over."""
    ticket = draft.ticket
    draft.emit(
        Recheck(what="comment", comment_id=event.comment_id, digest=event.digest, at=event.at)
    )
    posted = {ask.posted.comment_id: ask for ask in answers.asks(ticket) if ask.posted}
    ask = posted.get(event.comment_id)
    if not ask or not ask.questions or event.by.is_bot or not (event.ticked or event.unticked):
        return
    if not may_approve(event.by, ticket, draft.policy):
        if draft.by not in ticket.display.told_read_only:
            ticket.display.told_read_only.append(draft.by)
            draft.refuse(Refusal(notices.ReadOnly(who="approvers")), command=ANSWER.name)
    elif refusal := work_repo.barred(ticket, event):
        draft.refuse(refusal, command=ANSWER.name)
    elif ask.outcome is None:
        _tick(ask, event)
        is_button = isinstance(ask, InputRequest) and ask.kind == "approval"
        if SUBMIT in event.ticked or (is_button and event.ticked):
            _submit(draft, ask)
    elif ask.outcome.verdict is Verdict.WITHDRAWN:
        if SUBMIT in event.ticked:
            notice = notices.StaleAnswer() if ticket.checkpoint else notices.NothingWaiting()
            draft.refuse(Refusal(notice), command=ANSWER.name)
    elif ask.outcome.by != draft.by:
        draft.refuse(Refusal(notices.AlreadyAnswered(by=ask.outcome.by)), command=ANSWER.name)


def _tick(ask: Ask, event: CommentChanged) -> None:
    for number, question in enumerate(ask.questions, 1):
        if not question.options:
            continue
        boxes = {Box(question=number, option=i): o for i, o in enumerate(question.options, 1)}
        ticked = [option for box, option in boxes.items() if box in event.ticked]
        kept = [
            option
            for box, option in boxes.items()
            if option in ask.answers.get(number, ()) and box not in event.unticked
        ]
        chosen = ticked if question.kind == "one" and ticked else ticked + kept
        ask.answers[number] = tuple(option for option in question.options if option in chosen)


def _submit(draft: Draft, ask: Checkpoint | InputRequest) -> None:
    if faults := questions.incomplete(ask.questions, ask.answers):
        draft.refuse(answers.bad_answers(ask, tuple(faults)))
    elif isinstance(ask, Checkpoint):
        answers.submit(draft, ask)
        draft.mark_decided()
    else:
        inputs.submit(draft, ask)
