"""Input needed: requests to people that belong to no run and move no card."""

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import ToolResult
from boardbot.tickets.events import Commanded, InputAsked
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import InputRequest, Verdict
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.rules import answers

MAX_OPEN = 20
MAX_EVER = 200


def input_asked(draft: Draft, event: InputAsked) -> None:
    add(draft, event.request)


def add(draft: Draft, request: InputRequest) -> None:
    ticket = draft.ticket
    asked = ToolResult(text=f"Asked as {request.id}. A later turn will hear the answer.")
    if any(known.id == request.id for known in ticket.review.inputs):
        draft.emit(asked)
    elif ticket.review.rejection:
        draft.emit(ToolResult(text="This ticket was rejected.", is_error=True))
    elif len(_open(draft)) >= MAX_OPEN or len(ticket.review.inputs) >= MAX_EVER:
        text = f"A ticket takes {MAX_OPEN} open input requests, and {MAX_EVER} in all."
        draft.emit(ToolResult(text=text, is_error=True))
    else:
        ticket.review.inputs.append(request.model_copy(deep=True))
        ticket.display.has_status_comment = True
        draft.log(TimelineKind.INPUT_ASKED, request.id)
        draft.emit(asked)


def answer(draft: Draft, event: Commanded, text: str) -> None:
    given, choice = [*text.split(maxsplit=1), "", ""][:2]
    wanted = given.strip("`#:,.").casefold()
    request = next((r for r in draft.ticket.review.inputs if r.id.casefold() == wanted), None)
    if request is None:
        open_ids = ", ".join(request.id for request in _open(draft))
        raise Refusal(notices.UnknownInput(given=given, open=open_ids))
    if request.outcome:
        raise Refusal(notices.AlreadyAnswered(by=request.outcome.by))
    answers.fill_in(draft, request, choice, event.answers)
    submit(draft, request)


def submit(draft: Draft, request: InputRequest) -> None:
    request.outcome = draft.outcome(Verdict.ANSWERED)
    draft.log(TimelineKind.INPUT_ANSWERED, request.id)
    draft.tell_agent(NoteKind.INPUT, answers.answers_as_text(request), request.text)


def withdraw_all(draft: Draft) -> None:
    for request in _open(draft):
        request.outcome = draft.outcome(Verdict.WITHDRAWN)


def _open(draft: Draft) -> list[InputRequest]:
    return [request for request in draft.ticket.review.inputs if request.outcome is None]
