"""Comments: who is obeyed, and the commands that are not answers."""

from collections.abc import Callable

from boardbot.tickets import view
from boardbot.tickets.access import is_approver, may_approve, may_move
from boardbot.tickets.commands import COMMANDS, Command
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import React
from boardbot.tickets.events import Commanded, Remarked
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint, Outcome, Purpose, Verdict
from boardbot.tickets.model.notices import Notice, TimelineKind
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.rules import answers, fields, inputs, moves, stages, subtasks, work_repo
from boardbot.tickets.rules.types import chats, loops

MAX_READ_ONLY_NOTES = 10  # a crowd on one issue gets reactions, not a reply each
_ALWAYS_HEARD = ("help", "status")
# The others only hold work back or report on it; `/set` is judged by the fields that it leaves.
_STEERING = ("approve", "merge", "request-changes", "answer", "deny", "input")


def remarked(draft: Draft, event: Remarked) -> None:
    if event.body.strip() and work_repo.reaches_agent(draft.ticket, event):
        draft.tell_agent(NoteKind.COMMENT, event.body)
        if not draft.is_late():
            chats.heard(draft)


def commanded(draft: Draft, event: Commanded) -> None:
    if event.by.is_bot:
        return
    name = event.commands[0].name if event.commands else ""
    try:
        _require_access(draft, event)
        if event.misreading:
            raise Refusal(event.misreading.notice, **event.misreading.about)
        # Fields first, so that `/start` above `/set` still starts with them.
        commands = sorted(dict.fromkeys(event.commands), key=lambda c: COMMANDS[c.name].decides)
        with draft.all_or_nothing():
            for command in commands:
                name = command.name
                _obey(draft, event, command)
    except Refusal as refusal:
        _refuse(draft, event, refusal, name)
        return
    if event.source.kind == "page":
        for command in event.commands:
            draft.reply(Notice.ANSWERED_ON_PAGE, command=command.name, text=command.text)
    elif any(command.name not in _ALWAYS_HEARD for command in event.commands):
        draft.emit(React(source=event.source, accepted=True))


def _require_access(draft: Draft, event: Commanded) -> None:
    writes, approver = may_move(event.by), is_approver(event.by, draft.policy)
    for command in event.commands:
        needs = COMMANDS[command.name].needs
        if needs == "write" and not writes:
            raise Refusal(Notice.READ_ONLY, who="write", command=command.name)
        if needs == "approver" and not approver:
            raise Refusal(Notice.READ_ONLY, who="approvers", command=command.name)
        if needs == "approver" and not may_approve(event.by, draft.ticket, draft.policy):
            raise Refusal(Notice.OWN_REQUEST, command=command.name)
    if not writes and not approver:
        raise Refusal(Notice.READ_ONLY, who="approvers")


def _refuse(draft: Draft, event: Commanded, refusal: Refusal, name: str) -> None:
    if event.implied and refusal.notice not in (Notice.BRANCH_MOVED, Notice.STALE_ANSWER):
        feedback = event.commands[0].text if name == "request-changes" else ""
        if feedback and work_repo.reaches_agent(draft.ticket, event):
            draft.tell_agent(NoteKind.COMMENT, feedback)
        # Whoever objects to work that is signed off must hear that the sign-off stands.
        if not (
            feedback and refusal.notice is Notice.ALREADY_ANSWERED and draft.ticket.review.sign_off
        ):
            return
    if refusal.notice is Notice.READ_ONLY and not may_move(event.by):
        told = draft.ticket.display.told_read_only
        if draft.by in told or len(told) >= MAX_READ_ONLY_NOTES:
            draft.emit(React(source=event.source, accepted=False))
            return
        told.append(draft.by)
    draft.refuse(refusal, event.source.pull, command=name)


def _obey(draft: Draft, event: Commanded, command: Command) -> None:
    if command.name not in _ALWAYS_HEARD:
        moves.require_open_top_level_ticket(draft)
    if command.name in _STEERING:
        work_repo.require_access(draft.ticket, event)
    _COMMANDS[command.name](draft, event, command.text)
    if COMMANDS[command.name].decides:
        draft.mark_decided()


def _start(draft: Draft, event: Commanded, text: str) -> None:
    ticket = draft.ticket
    draft.require_current()
    if ticket.checkpoint:
        raise Refusal(Notice.ANSWER_THE_CHECKPOINT)
    is_idle_loop = view.next_tick(ticket) is not None
    if ticket.stage is Stage.RUNNING and not (ticket.queue.hold or ticket.epic or is_idle_loop):
        raise Refusal(Notice.ALREADY_THERE)
    moves.check_may_start(draft, event)
    if ticket.loop and is_idle_loop:
        loops.begin_tick(draft, ticket.loop)
    else:
        draft.log(TimelineKind.MOVED, draft.policy.board.columns[Stage.RUNNING])
        stages.start(draft, event, Stage.RUNNING)
    if text:
        draft.tell_agent(NoteKind.COMMENT, text)


def _park(draft: Draft, event: Commanded, text: str) -> None:
    draft.require_current()
    if draft.ticket.agent_running:
        raise Refusal(Notice.AGENT_IS_RUNNING)
    if draft.ticket.stage is Stage.PARKED and not moves.is_settling(draft.ticket):
        raise Refusal(Notice.ALREADY_THERE)
    stages.park(draft)
    draft.log(TimelineKind.MOVED, draft.column)


def _stop(draft: Draft, event: Commanded, text: str) -> None:
    ticket = draft.ticket
    draft.require_current()
    if ticket.code.merge:
        draft.log(TimelineKind.STOPPED)
        stages.ask_for_review(draft)
        return
    about_to_run = ticket.stage is Stage.QUEUED and (
        draft.policy.claims_from_queue or ticket.queue.released
    )
    if ticket.epic or (ticket.stage is not Stage.RUNNING and not about_to_run):
        raise Refusal(Notice.NOT_RUNNING)
    text = "" if work_repo.barred(ticket, event) else text
    draft.log(TimelineKind.STOPPED)
    draft.tell_agent(NoteKind.STOPPED, text)
    subtasks.return_in_flight(draft)
    stages.ask(draft, Checkpoint(purpose=Purpose.STOPPED, text=text))


def _reject(draft: Draft, event: Commanded, text: str) -> None:
    ticket = draft.ticket
    draft.require_current()
    if ticket.merged:
        raise Refusal(Notice.ALREADY_MERGED)
    stages.settle(draft, Verdict.REJECTED, text)
    stages.enter(draft, Stage.DROPPED)
    inputs.withdraw_all(draft)
    ticket.review.rejection = Outcome(verdict=Verdict.REJECTED, by=draft.by, note=text, at=draft.at)
    ticket.display.has_status_comment = True
    draft.log(TimelineKind.REJECTED)


def _set(draft: Draft, event: Commanded, text: str) -> None:
    settings = fields.from_command(text)
    column = settings.pop("column", None)
    layout = draft.policy.board
    target = None if column is None else fields.column(column, draft.policy)
    if settings:
        fields.assign(draft, event, settings)
    wants_plan = "mode" in settings and draft.ticket.fields.mode not in (None, Mode.AUTO)
    if wants_plan and not view.can_plan(draft.ticket):
        raise Refusal(Notice.TYPE_HAS_NO_PLANS)
    if target and layout.columns[target] != draft.column:
        draft.require_current()
        moves.move(draft, event, target)


_COMMANDS: dict[str, Callable[[Draft, Commanded, str], None]] = {
    "approve": answers.approve,
    "merge": answers.merge,
    "request-changes": answers.request_changes,
    "answer": answers.answer,
    "deny": answers.deny,
    "input": inputs.answer,
    "reject": _reject,
    "stop": _stop,
    "start": _start,
    "park": _park,
    "set": _set,
    "add-to-board": chats.add_to_board,
    "status": lambda draft, event, _: draft.reply(Notice.STATUS, event.source.pull),
    "help": lambda draft, event, _: draft.reply(Notice.HELP, event.source.pull),
}
