"""Every reply that boardbot posts: its stored kind, its words and its typed parameters.

In `words`, a name in braces is one of the notice's parameters, or a phrase that
`messages.replies` makes, such as {column}. A command in backticks gets the repository's prefix.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, dataclass_transform

from pydantic import Field

from boardbot.tickets.model.questions import Fault

NOTICES: dict[str, type["Notice"]] = {}
NoticeKind = Annotated[str, Field(json_schema_extra=lambda schema: schema.update(enum=[*NOTICES]))]

_STAYS = "The ticket stays in {column}."
_MEND = "Edit the issue, then say `/start`."
_CRON = (
    "five fields (minute, hour, day, month, weekday), such as `0 9 * * mon-fri`, "
    "or `@hourly`, `@daily`, `@weekly`, `@monthly` or `@yearly`"
)
_NAME = "the name of one of the repository’s skills or slash commands, or `repo-report`"


@dataclass_transform(kw_only_default=True)
class Notice:
    """The content of a reply. A subclass is a dataclass; its kind and field names are stored."""

    kind: ClassVar[str]
    words: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        if kind in NOTICES:
            raise TypeError(f"Two notices have the kind {kind}")
        cls.kind, NOTICES[kind] = kind, dataclass(kw_only=True)(cls)

    def stored_parameters(self) -> dict[str, str]:
        return {name: str(v) for name, v in vars(self).items() if isinstance(v, str | int)}


# A refused label, drag, close or reopening


class MoveNeedsWrite(Notice, kind="move_needs_write"):
    words = f"Moving a ticket takes write access. {_STAYS} {{next}}"


class MoveNeedsApprover(Notice, kind="move_needs_approver"):
    words = f"Moving a ticket to Done signs it off, which is for {{approvers}}. {_STAYS} {{next}}"


class MoveWhileRunning(Notice, kind="move_while_running"):
    words = f"An agent is working on this. {_STAYS} Say `/stop` first."


class MoveWhileWaiting(Notice, kind="move_while_waiting"):
    words = f"A checkpoint is waiting for an answer. {_STAYS}{{choices}}"


class MoveNotByHand(Notice, kind="move_not_by_hand"):
    words = f"On this board, cards are not moved to {{wanted}} by hand. {_STAYS} {{next}}"
    wanted: str


class MoveUnknownColumn(Notice, kind="move_unknown_column"):
    words = f"{{wanted}} is not one of boardbot’s columns: {{columns}}. {_STAYS} {{next}}"
    wanted: str


class PutBacksPaused(Notice, kind="put_backs_paused"):
    words = (
        "Something keeps moving this ticket, perhaps another automation, so boardbot stops putting "
        "it back for {minutes} minutes. Its labels and card may be wrong until then: `/status` "
        "says where it stands."
    )
    minutes: int


class WorkflowKeepsClosing(Notice, kind="workflow_keeps_closing"):
    words = (
        "The board’s “Auto-close issue” workflow keeps closing this issue, so boardbot has stopped "
        "reopening it. The ticket is still in {where}. Set that workflow to Done, or switch it off."
    )
    where: str


# A refused move or command


class RejectedIsFinal(Notice, kind="rejected_is_final"):
    words = "This ticket was rejected, which is final. To try again, {fresh}."


class OnTheParent(Notice, kind="on_the_parent"):
    words = "This is a subtask. Comment on #{parent}, where its decisions are made."
    parent: int


class BranchMoved(Notice, kind="branch_moved"):
    words = (
        "The branch has moved to {commit} since it was shown, so nothing was approved or merged. "
        "Look at the new checkpoint, then say `/approve` or `/merge` again."
    )
    commit: str


class StaleAnswer(Notice, kind="stale_answer"):
    words = (
        "That came before the latest checkpoint, or was about an older commit, so it decides "
        "nothing. Read {checkpoint}, then answer again.{choices}"
    )


# A refused command


class ReadOnly(Notice, kind="read_only"):
    words = "{command} is for {who}, so this is read-only for you. Nothing changed."
    who: Literal["write", "approvers"]
    command: str | None = None


class OwnRequest(Notice, kind="own_request"):
    words = (
        "Here, a ticket’s author cannot answer for it (`exclude_requester`). "
        "{command} is for {approvers}."
    )
    command: str


class NothingWaiting(Notice, kind="nothing_waiting"):
    words = "No checkpoint is waiting, so {command} did nothing. {status_line}"


class AlreadyAnswered(Notice, kind="already_answered"):
    words = "{settled}, and the first answer wins. `/status` says what is next."
    by: str


class AgentIsRunning(Notice, kind="agent_is_running"):
    words = (
        "An agent is working on this, so {command} did nothing. Wait for its checkpoint, "
        "or say `/stop` first."
    )


class NotRunning(Notice, kind="not_running"):
    words = "No agent is running, so there is nothing to stop. {status_line}"


class AlreadyThere(Notice, kind="already_there"):
    words = "This ticket is already in {column}. {status_line}"


class AnswerTheCheckpoint(Notice, kind="answer_the_checkpoint"):
    words = "This ticket is waiting at {checkpoint}, which {command} does not answer.{choices}"


class Superseded(Notice, kind="superseded"):
    words = (
        "{command} reached boardbot after a later decision, so it did nothing. "
        "Say it again if you still mean it."
    )


class NotAConfirmation(Notice, kind="not_a_confirmation"):
    words = "`/deny` answers a Confirmation, and {checkpoint} is not one.{choices}"


class NotQuestions(Notice, kind="not_questions"):
    words = "`/answer` is for Questions, and {checkpoint} asks none.{choices}"


class NotFinished(Notice, kind="not_finished"):
    words = (
        "The work is not finished, so {command} did nothing. Answer {checkpoint} first.{choices}"
    )


class NothingToMerge(Notice, kind="nothing_to_merge"):
    words = "This ticket has no open pull request to merge. `/approve` signs work off without one."


class PullWasClosed(Notice, kind="pull_was_closed"):
    words = (
        "The pull request was closed, so nothing was merged. Reopen it to go on, or say `/start` "
        "to have the agent open a new one."
    )


class BranchWasDeleted(Notice, kind="branch_was_deleted"):
    words = (
        "The branch was deleted, which closed the pull request, so nothing was merged. Restore the "
        "branch and reopen the pull request, or say `/start` to have the agent open a new one."
    )


class NothingToUpdate(Notice, kind="nothing_to_update"):
    words = "This ticket has no finished work in an open pull request to update. {status_line}"


class AlreadyUpToDate(Notice, kind="already_up_to_date"):
    words = "The branch already has everything from its base, so nothing changed. {status_line}"


class CouldNotUpdate(Notice, kind="could_not_update"):
    words = "The branch was not brought up to date. {cause}\n\n{status_line}"
    cause: str


class NotMergedYet(Notice, kind="not_merged_yet"):
    words = "That is a sign-off. The ticket is Done once its pull request has merged. {status_line}"


class ClosedByTool(Notice, kind="closed_by_tool"):
    words = (
        "The tool that watches #{issue} has closed it, so the problem may have passed. This pull "
        "request is still open: `/merge` merges it, `/request-changes` sends the agent feedback, "
        "and `/reject` closes it."
    )
    issue: int


class DroppedByTool(Notice, kind="dropped_by_tool"):
    words = (
        "The tool that watches #{issue} has closed it, so work on this pull request has stopped. "
        "`/start` takes it up again, and `/reject` closes it."
    )
    issue: int


class AlreadyMerged(Notice, kind="already_merged"):
    words = "The pull request is already merged, so {command} did nothing. To change more, {fresh}."


class ObjectionAfterMerge(Notice, kind="objection_after_merge"):
    words = (
        "The pull request is already merged, so the agent will not change it. To go on, {fresh}."
    )


class AlreadyMerging(Notice, kind="already_merging"):
    words = "A merge is already under way. {status_line}"


class BadAnswers(Notice, kind="bad_answers"):
    words = (
        "The answer is not complete yet.\n\n{faults}\n\n"
        "Everything else is kept. Send just these with {again}, or use the boxes."
    )
    faults: tuple[Fault, ...]
    id: str | None  # the input request, or None for a checkpoint


class UnknownInput(Notice, kind="unknown_input"):
    words = "{unknown_input} {open_inputs}"
    given: str
    open: str  # the ids of the open requests, separated by commas


# A command that could not be read


class FeedbackRequired(Notice, kind="feedback_required"):
    words = (
        "Feedback is required, so that the agent knows what to change. Put it after the command, "
        "as in `/request-changes add a test for an empty cart`."
    )


class TwoDecisions(Notice, kind="two_decisions"):
    words = (
        "{first} and {second} are two different decisions, so neither was carried out. "
        "Send the one that you mean in a new comment."
    )
    first: str
    second: str


class NotAnApproval(Notice, kind="not_an_approval"):
    words = (
        "That is not an approval, and takes none back, so nothing changed. Use "
        "`/request-changes FEEDBACK` to send work back, or `/stop` to call off a run or a merge."
    )


class DidYouMean(Notice, kind="did_you_mean"):
    words = (
        "{typed} is not a command, so nothing was done. Did you mean {command}? "
        "Send it in a new comment."
    )
    typed: str
    command: str


class UnknownCommand(Notice, kind="unknown_command"):
    words = "{typed} is not a command. `/help` lists them."
    typed: str


class TooManyCommands(Notice, kind="too_many_commands"):
    words = (
        "One comment takes at most {limit} commands, so none was carried out. "
        "Send them in several comments."
    )
    limit: int


class CommentTooComplex(Notice, kind="comment_too_complex"):
    words = (
        "This comment has too many lines or too much Markdown to read, so no command in it was "
        "carried out. Send the command in a shorter comment, or put long output in a code block."
    )


class EditedCommand(Notice, kind="edited_command"):
    words = (
        "This comment was edited, and an edited comment never runs a command. "
        "Send the command again in a new comment."
    )


# Fields


class IncludeUsage(Notice, kind="include_usage"):
    words = (
        "`/include` takes the addresses of 1 to 10 comments. Choose **Copy link** in a comment’s "
        "menu, and paste it after the command."
    )


class CannotInclude(Notice, kind="cannot_include"):
    words = (
        "Nothing was included: {given} does not exist, or is not open to everyone who can read "
        "this ticket."
    )
    given: str


class SetUsage(Notice, kind="set_usage"):
    words = "`/set` takes `KEY=VALUE`, as in `/set mode=plan_required`. The keys are: {valid}."
    valid: str


class UnknownField(Notice, kind="unknown_field"):
    words = "There is no field {given}. `/set KEY=VALUE` takes these keys: {valid}."
    given: str
    valid: str


class BadFieldValue(Notice, kind="bad_field_value"):
    words = (
        "{field} cannot be {given}. It takes: {valid}. Put it right with `/set KEY=VALUE`.{waits}"
    )
    field: str
    given: str
    valid: str


class FieldNeedsWrite(Notice, kind="field_needs_write"):
    words = (
        "Setting {field} takes write access, so that label changes nothing. "
        "Someone who has it can use `/set KEY=VALUE`."
    )
    field: str


class FieldIsFixed(Notice, kind="field_is_fixed"):
    words = "{field} cannot change once work has begun. To work elsewhere, {fresh}."
    field: str


class RepoNotInstalled(Notice, kind="repo_not_installed"):
    words = (
        "boardbot is not installed on {repo}, or there is no such repository. Install it there "
        "or name another with `/set repo=OWNER/NAME`.{waits}"
    )
    repo: str


class RepoNeedsWrite(Notice, kind="repo_needs_write"):
    words = (
        "Starting, steering or signing off work in {repo} takes write access there too, so "
        "nothing changed. Ask someone who has it."
    )
    repo: str


class RepoIsPrivate(Notice, kind="repo_is_private"):
    words = (
        "{repo} is private and this issue is public, so the work would be reported in public. "
        "Open the issue in a private repository instead."
    )
    repo: str


# Ticket types


class FieldTwice(Notice, kind="field_twice"):
    words = f"The issue has the heading {{field}} twice, with different values. Keep one. {_MEND}"
    field: str


class FormTooComplex(Notice, kind="form_too_complex"):
    words = (
        "The issue has too many lines or too much Markdown for its fields to be read. "
        f"Long output is best attached as a file. {_MEND}"
    )


class FormCutShort(Notice, kind="form_cut_short"):
    words = (
        "A code fence or an HTML comment in the issue is never closed, so the fields below it "
        f"cannot be read. {_MEND}"
    )


class TypeIsFixed(Notice, kind="type_is_fixed"):
    words = (
        "The type cannot change while the ticket is under way. Say `/stop` if an agent is running, "
        "then `/park`, and set it again."
    )


class TypeHasNoPlans(Notice, kind="type_has_no_plans"):
    words = (
        "This ticket is always in the mode `auto`, so nothing was set. Plans are for tasks and "
        "commands whose agent can change files."
    )


class NoSchedule(Notice, kind="no_schedule"):
    words = f"A loop needs a `### Schedule` heading with a cron line: {_CRON}. {_MEND}"


class BadSchedule(Notice, kind="bad_schedule"):
    words = f"{{given}} is not a cron line that comes due. It takes {_CRON}. {_MEND}"
    given: str


class BadTimeZone(Notice, kind="bad_time_zone"):
    words = (
        "{given} is not a time zone. It takes an IANA name, such as `Europe/Berlin`, "
        f"`America/New_York` or `UTC`. {_MEND}"
    )
    given: str


class BadSteps(Notice, kind="bad_steps"):
    words = (
        "A loop takes a list of 1 to {limit} steps under `### Steps`, each a prompt or a command, "
        f"and this has {{found}}. {_MEND}"
    )
    found: int
    limit: int


class BadRounds(Notice, kind="bad_rounds"):
    words = f"`Rounds` cannot be {{given}}. It takes 1 to {{limit}}. {_MEND}"
    given: str
    limit: int


class NoCommandName(Notice, kind="no_command_name"):
    words = f"This needs a `### Command` heading with {_NAME}. {_MEND}"


class BadCommandName(Notice, kind="bad_command_name"):
    words = f"{{given}} is not a command’s name. It takes {_NAME}. {_MEND}"
    given: str


class UnknownSkill(Notice, kind="unknown_skill"):
    words = (
        f"There is no skill or command called {{given}} on {{base}}. There are: {{valid}}. {_MEND}"
    )
    given: str
    base: str
    valid: str


class AlreadyOnBoard(Notice, kind="already_on_board"):
    words = "This ticket is on the board already, in {column}."


class DependencyCycle(Notice, kind="dependency_cycle"):
    words = (
        "Each of these issues waits for the next, so none of them can start: {cycle}. "
        "Remove one of the “blocked by” links."
    )
    cycle: str


class PullHasTicket(Notice, kind="pull_has_ticket"):
    words = (
        "This pull request names #{parent} and is listed there, so it gets no ticket of its own. "
        "Use that one, or take the number out and say `/start` again."
    )
    parent: int


class PullIsClosed(Notice, kind="pull_is_closed"):
    words = "This pull request is no longer open, so no agent can work on it."


# GitHub refused a request


class CouldNotCheck(Notice, kind="could_not_check"):
    words = (
        "GitHub would not tell boardbot what it must know to act on that, so nothing was done: "
        "{cause}. Try again once that is put right."
    )
    cause: str


class CouldNotCreate(Notice, kind="could_not_create"):
    words = "GitHub refused the agent’s new issue “{title}”: {cause}."
    title: str
    cause: str


class StillInMergeQueue(Notice, kind="still_in_merge_queue"):
    words = (
        "The merge is called off, but the pull request may still be in the merge queue: {cause}. "
        "Take it out by hand, or it may merge."
    )
    cause: str


# Replies that refuse nothing


class RequestIsFrozen(Notice, kind="request_is_frozen"):
    words = (
        "The agent will not see this edit: the request froze when the ticket left Backlog. "
        "Add a comment for its next turn, use `/request-changes FEEDBACK` at a checkpoint, or "
        "`/park` and then `/start` to begin from the new text."
    )


class BranchFlattened(Notice, kind="branch_flattened"):
    words = (
        "This pull request can only be merged by a rebase, and GitHub cannot rebase a resolved "
        "conflict. So boardbot has replaced its own commits on the branch with one commit that has "
        "the same files. If you have the branch checked out, fetch it afresh."
    )


class AnsweredOnPage(Notice, kind="answered_on_page"):
    words = "{to} chose {command} on the ticket’s page.\n\n{entered}"
    command: str
    text: str
    checkpoint_id: int | None = None  # the one whose form was sent, if any


class CheckpointWaits(Notice, kind="checkpoint_waits"):
    words = "{people}: {checkpoint} is waiting for an answer.{choices}"
    people: str


class WorkIsUnknown(Notice, kind="work_is_unknown"):
    words = (
        "boardbot’s database was restored or lost, and has no record of where this work stood. "
        "Whatever was pushed is kept, but earlier checkpoints take no answers. "
        "Say `/start`, with any instructions or answers, to hand it to an agent again."
    )


class SignOffIsUnknown(Notice, kind="sign_off_is_unknown"):
    words = (
        "boardbot’s database was restored or lost, and has no record of a sign-off of this commit. "
        "Nothing is merged until someone answers {checkpoint}."
    )


class Reminder(Notice, kind="reminder"):
    words = "{people}, a reminder: {checkpoint} is still waiting for an answer.{choices}"
    people: str


class Status(Notice, kind="status"):
    words = "This ticket is {where}. {status_line}\n\n{waiting}"


class Help(Notice, kind="help"):
    words = (
        "Start a line of a new comment with one of these.\n\n{table}\n\n"
        "Approvers here: {approvers}. Writers: anyone with write access."
    )


class NotATicket(Notice, kind="not_a_ticket"):
    words = (
        "This is not a ticket yet. Someone with write access can say `/start` "
        "to hand it to an agent."
    )


# A question that gets no answer


class RunsArePaused(Notice, kind="runs_are_paused"):
    words = "{pause}"


class QuestionRequired(Notice, kind="question_required"):
    words = "Put your question after it, as in `/ask why not a float?`. `/help` lists the commands."


class TooManyComments(Notice, kind="too_many_comments"):
    words = (
        "You have sent {limit} comments here with no break, as a program in a loop would. "
        "So this one starts nothing, nor do any others of yours for {minutes} minutes. "
        "`/stop` still works."
    )
    limit: int
    minutes: int


class TooManyQuestions(Notice, kind="too_many_questions"):
    words = (
        "This ticket has had its {limit} questions, so this one gets no answer. "
        "Raising `limits.runs` allows more."
    )
    limit: int


class EditedSinceQuestion(Notice, kind="edited_since_question"):
    words = "Someone without write access has edited the issue since. Read it, then ask again."


class QuestionOverTicketSpend(Notice, kind="question_over_ticket_spend"):
    words = (
        "This ticket has reached its cap on spend, so your question gets no answer. "
        "Raise `limits.ticket_usd` or `limits.ticket_tokens`, then ask again."
    )


class QuestionOverDailySpend(Notice, kind="question_over_daily_spend"):
    words = (
        "The day’s cap on spend is reached, so your question gets no answer. "
        "Ask again after midnight UTC."
    )


class QuestionAtUsageLimit(Notice, kind="question_at_usage_limit"):
    words = "The agent is at its provider’s usage limit, and cannot answer. Ask again later."


class QuestionFailed(Notice, kind="question_failed"):
    words = "The agent could not answer your question. The ticket is as it was.\n\n{text}"
    text: str
