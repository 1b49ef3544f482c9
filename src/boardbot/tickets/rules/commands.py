"""Every slash command, each defined once: its spelling, help, access, facts and handler.

The parser, the access checks, `/help` and the pages all read these definitions.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Flag, auto
from typing import Literal

from boardbot.tickets import notices, view
from boardbot.tickets.commands import Command
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Commanded
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose, Verdict
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.rules import (
    answers,
    branch,
    context,
    fields,
    inputs,
    inquiries,
    moves,
    review_threads,
    signoff,
    stages,
    subtasks,
    work_repo,
)
from boardbot.tickets.rules.types import chats, loops

COMMANDS: dict[str, "CommandSpec"] = {}  # by name, in the order of `/help`


class Fact(Flag):
    """What is fetched from GitHub before a command's handler runs."""

    NONE = 0
    BRANCH = auto()  # the branch's head, so that a sign-off covers the commit that was shown
    REQUEST = auto()  # what an agent would read: the text, or a read-only pull request
    THREADS = auto()  # the pull request's open review threads
    INCLUDED = auto()  # the comments and issues that the text names
    FIELDS = auto()  # the repositories and skills that the text's `KEY=VALUE` pairs lead to


@dataclass(frozen=True, eq=False)
class CommandSpec:
    """A slash command. Making one adds it to `COMMANDS`. The defaults apply every check."""

    name: str  # stored in the inbox, so it never changes
    handler: Callable[[Draft, Commanded, str], None]  # the string is the text after the name
    help: str
    _: KW_ONLY
    argument: str = ""  # as `/help` shows it
    access: Literal["both", "approver", "write", "either"] = "both"  # of approver and write
    checks_work_repo: bool = True  # the sender also needs write access where the agent works
    facts: Fact = Fact.BRANCH | Fact.REQUEST
    decides: bool = True  # one such command a comment, and it makes older actions late
    only_replies: bool = False  # so it works on subtasks and rejected tickets, with no reaction
    makes_ticket: bool = False  # on an issue or pull request that is not one yet
    if_empty: notices.Notice | None = None  # the reply to a missing argument, if one is required
    refuses_cancel: bool = False  # Prow's `/NAME cancel` means the opposite, so it must not run
    has_button: bool = False  # the ticket's page may send it, with a note as its text

    def __post_init__(self) -> None:
        COMMANDS[self.name] = self


def spec_of(command: Command) -> CommandSpec:
    return COMMANDS[command.name]


APPROVE = CommandSpec(
    "approve",
    answers.approve,
    "Let the run continue, or sign finished work off.",
    argument="[note]",
    access="approver",
    facts=Fact.BRANCH,
    refuses_cancel=True,
    has_button=True,
)
MERGE = CommandSpec(
    "merge",
    answers.merge,
    "Sign off, and merge the approved commit once GitHub allows it.",
    access="approver",
    facts=Fact.BRANCH,
    refuses_cancel=True,
    has_button=True,
)
UPDATE = CommandSpec(
    "update",
    branch.update,
    "Bring the branch up to date with its base, and have the agent resolve any conflict.",
    access="write",
    facts=Fact.BRANCH,
    decides=False,
    has_button=True,
)


def _request_changes(draft: Draft, event: Commanded, text: str) -> None:
    is_bare = not text.strip()
    if event.threads is not None:
        review_threads.forget_all_but(draft, event.threads)
    feedback = "See the open review threads." if is_bare and event.threads else text
    answers.request_changes(draft, event, feedback)
    review_threads.tell(draft, event.threads or (), again=is_bare)


REQUEST_CHANGES = CommandSpec(
    "request-changes",
    _request_changes,
    "Send the work back to the agent, with the open review threads, on the same pull request.",
    argument="FEEDBACK",
    access="approver",
    facts=Fact.REQUEST | Fact.THREADS,
    if_empty=notices.FeedbackRequired(),  # unless threads are open
    has_button=True,
)


def _reject(draft: Draft, event: Commanded, text: str) -> None:
    ticket = draft.ticket
    draft.require_current()
    if ticket.merged:
        raise Refusal(notices.AlreadyMerged())
    stages.settle(draft, Verdict.REJECTED, text)
    stages.enter(draft, Stage.DROPPED)
    inputs.withdraw_all(draft)
    ticket.review.rejection = draft.outcome(Verdict.REJECTED, text)
    ticket.display.has_status_comment = True
    draft.log(TimelineKind.REJECTED)


REJECT = CommandSpec(
    "reject",
    _reject,
    "End the ticket for good and close its pull request.",
    argument="[reason]",
    access="approver",
    checks_work_repo=False,
    facts=Fact.NONE,
    has_button=True,
)
ANSWER = CommandSpec(
    "answer",
    answers.answer,
    "Answer questions, one numbered line each.",
    argument="ANSWERS",
    access="approver",
    facts=Fact.NONE,
)
DENY = CommandSpec(
    "deny",
    answers.deny,
    "Refuse a Confirmation; the run goes on without.",
    argument="[reason]",
    access="approver",
    facts=Fact.NONE,
    has_button=True,
)
INPUT = CommandSpec(
    "input",
    inputs.answer,
    "Answer an entry of Input needed.",
    argument="ID CHOICE",
    access="approver",
    facts=Fact.NONE,
    decides=False,
)


def _stop(draft: Draft, event: Commanded, text: str) -> None:
    ticket = draft.ticket
    draft.require_current()
    had_place, ticket.code.train = ticket.code.train is not None, None
    if ticket.code.merge:
        draft.log(TimelineKind.STOPPED)
        stages.ask_for_review(draft)
        return
    if had_place and ticket.stage is not Stage.RUNNING:
        draft.log(TimelineKind.STOPPED)
        signoff.finish_if_due(draft)
        return
    about_to_run = ticket.stage is Stage.QUEUED and (
        draft.policy.claims_from_queue or ticket.queue.released
    )
    if ticket.epic or (ticket.stage is not Stage.RUNNING and not about_to_run):
        raise Refusal(notices.NotRunning())
    text = "" if work_repo.barred(ticket, event) else text
    draft.log(TimelineKind.STOPPED)
    draft.tell_agent(NoteKind.STOPPED, text)
    subtasks.return_in_flight(draft)
    stages.ask(draft, Checkpoint(purpose=Purpose.STOPPED, text=text))


STOP = CommandSpec(
    "stop",
    _stop,
    "End the run now, keep its work and wait.",
    access="either",
    checks_work_repo=False,
    facts=Fact.NONE,
    has_button=True,
)


def _start(draft: Draft, event: Commanded, text: str) -> None:
    ticket = draft.ticket
    draft.require_current()
    if ticket.checkpoint:
        raise Refusal(notices.AnswerTheCheckpoint())
    is_idle_loop = view.next_tick(ticket) is not None
    if ticket.stage is Stage.RUNNING and not (ticket.queue.hold or ticket.epic or is_idle_loop):
        raise Refusal(notices.AlreadyThere())
    moves.check_may_start(draft, event)
    if ticket.loop and is_idle_loop:
        loops.begin_tick(draft, ticket.loop)
    else:
        draft.log(TimelineKind.MOVED, draft.policy.board.columns[Stage.RUNNING])
        stages.start(draft, event, Stage.RUNNING)
    if text:
        draft.tell_agent(NoteKind.COMMENT, text)


START = CommandSpec(
    "start",
    _start,
    "Hand the ticket to an agent.",
    access="write",
    checks_work_repo=False,  # the handler does, once the ticket's labels have set `repo`
    facts=Fact.REQUEST,
    makes_ticket=True,
    has_button=True,
)


def _park(draft: Draft, event: Commanded, text: str) -> None:
    draft.require_current()
    if draft.ticket.agent_running:
        raise Refusal(notices.AgentIsRunning())
    if draft.ticket.stage is Stage.PARKED and not moves.is_settling(draft.ticket):
        raise Refusal(notices.AlreadyThere())
    stages.park(draft)
    draft.log(TimelineKind.MOVED, draft.column)


PARK = CommandSpec(
    "park",
    _park,
    "Move the ticket to Backlog, if no agent is running.",
    access="write",
    checks_work_repo=False,
    facts=Fact.NONE,
    has_button=True,
)


def _set(draft: Draft, event: Commanded, text: str) -> None:
    settings = fields.from_command(text)
    column = settings.pop("column", None)
    layout = draft.policy.board
    target = None if column is None else fields.column(column, draft.policy)
    if settings:
        fields.assign(draft, event, settings)
    wants_plan = "mode" in settings and draft.ticket.fields.mode not in (None, Mode.AUTO)
    if wants_plan and not view.can_plan(draft.ticket):
        raise Refusal(notices.TypeHasNoPlans())
    if target and layout.columns[target] != draft.column:
        draft.require_current()
        moves.move(draft, event, target)


SET = CommandSpec(
    "set",
    _set,
    "Set a field of the ticket.",
    argument="KEY=VALUE",
    access="write",
    checks_work_repo=False,  # the handler does, against the fields that it leaves
    facts=Fact.BRANCH | Fact.REQUEST | Fact.FIELDS,
    decides=False,
)
INCLUDE = CommandSpec(
    "include",
    context.include,
    "Pass an outsider’s comment, as it stands now, to the agent’s next turn.",
    argument="COMMENT_URL",
    access="write",
    facts=Fact.INCLUDED,
    decides=False,
)
ADD_TO_BOARD = CommandSpec(
    "add-to-board",
    chats.add_to_board,
    "Put a chat on the board.",
    access="write",
    checks_work_repo=False,
    facts=Fact.NONE,
    decides=False,
)
ASK = CommandSpec(
    "ask",
    inquiries.ask,
    "Ask the agent about the ticket. It answers there, and changes nothing.",
    argument="QUESTION",
    access="write",
    checks_work_repo=False,  # the handler does
    facts=Fact.REQUEST,
    decides=False,
    only_replies=True,
)
STATUS = CommandSpec(
    "status",
    lambda draft, event, _: draft.reply(notices.Status(), event.source),
    "Say where the ticket stands.",
    access="either",
    checks_work_repo=False,
    facts=Fact.NONE,
    decides=False,
    only_replies=True,
)
HELP = CommandSpec(
    "help",
    lambda draft, event, _: draft.reply(notices.Help(), event.source),
    "List the commands.",
    access="either",
    checks_work_repo=False,
    facts=Fact.NONE,
    decides=False,
    only_replies=True,
)
