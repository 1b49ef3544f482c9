"""The comment of a checkpoint or an input request, while it is open and once it is answered."""

from dataclasses import dataclass

from boardbot.checkpoints import questions
from boardbot.checkpoints.changed_files import show_work
from boardbot.checkpoints.choices import choices
from boardbot.checkpoints.plans import show_plan
from boardbot.checkpoints.reviewers import reviewers_line
from boardbot.checkpoints.self_review import show_self_review
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, grouped
from boardbot.messages import landing, phrases, ticket_types
from boardbot.messages.links import Site
from boardbot.tickets.commands import typed
from boardbot.tickets.model.checkpoints import (
    Cause,
    Checkpoint,
    InputRequest,
    Outcome,
    Purpose,
    Verdict,
)
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Mode
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

_SIGNS = {
    Verdict.APPROVED: "✅",
    Verdict.ANSWERED: "✅",
    Verdict.DENIED: "🚫",
    Verdict.CHANGES_REQUESTED: "🔁",
    Verdict.REJECTED: "❌",
    Verdict.WITHDRAWN: "➖",
}
_MODES = {
    Mode.AUTO: "go straight to the code",
    Mode.PLAN_REQUIRED: "write a plan first",
    Mode.FLOW_PLAN: "draw a plan as a flow first",
    Mode.SPA_PLAN: "build a plan as a page first",
}
_ADVICE = {
    Cause.CANNOT_START: "Put the cause right first: until then, another run fails the same way.",
    Cause.SECRET: "Nothing was pushed. Request changes to have the agent take the secret out.",
    Cause.PUSH_REFUSED: "The work is kept, but is not on GitHub.",
    Cause.MERGE_FAILED: "The pull request is not merged.",
}
_SHORT_OUTPUT, _SHORT_OUTPUT_LINES = 600, 10
_MAX_PATHS_NAMED = 5


@dataclass(frozen=True)
class CheckpointComment:
    """A checkpoint's comment by section, so that the ticket's page can show only some."""

    heading: Document
    subject: Document  # what is to be decided; afterwards, also the note and the answers
    choices: Document  # the questions and commands to answer with; empty once decided

    @property
    def whole(self) -> Document:
        return self.heading + self.subject + self.choices


def checkpoint_comment(
    checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site
) -> CheckpointComment:
    subject, how_to_answer = _outcome_note(checkpoint.outcome), Document()
    if checkpoint.reason:
        subject.say(f"**This needs a fresh sign-off: {phrases.REASONS[checkpoint.reason]}.**")
    if checkpoint.only_resolution:
        subject.say("The work was signed off, but conflicted with its base. Only this is new.")
    _show_subject(subject, checkpoint, ticket)
    show_work(subject, checkpoint, ticket, policy, site)
    is_last_word = checkpoint.purpose is Purpose.REVIEW or checkpoint.cause is Cause.MERGE_FAILED
    if is_last_word and not checkpoint.outcome:
        subject.say(reviewers_line(checkpoint, ticket))
    if checkpoint.purpose is Purpose.REVIEW and not checkpoint.outcome:
        subject.say(landing.unrepaired_checks(ticket, policy))
    if checkpoint.diff:
        subject.fold("The diff", sanitize.fences(checkpoint.diff, "diff"))
    if checkpoint.plan:
        url = site.page_url(ticket.id)
        show_plan(subject, checkpoint.plan, url, is_open=not checkpoint.outcome)
    if checkpoint.outcome:
        questions.show_answers(subject, checkpoint)
    else:
        if checkpoint.questions:
            questions.show_form(how_to_answer, checkpoint, typed(commands.ANSWER.name, policy))
        how_to_answer.say(
            "Instead of answering:" if checkpoint.questions else "**Reply with one of these:**",
            choices(checkpoint, ticket, policy),
            _who(ticket, policy),
        )
    heading = _heading(phrases.subject(checkpoint), checkpoint.outcome)
    return CheckpointComment(heading, subject, how_to_answer)


def input_comment(request: InputRequest, ticket: Ticket, policy: Policy) -> Document:
    document = _heading(input_subject(request), request.outcome) + _outcome_note(request.outcome)
    document.quote(request.text, "The whole request")
    is_buttons = request.kind == "approval" and bool(request.questions)
    if is_buttons and not request.text.strip():
        document.quote(request.questions[0].text, "The whole request")
    if request.outcome and is_buttons:
        document.say(
            *(f"Chosen: **{escape.plain(given)}**" for given in request.answers.get(1, ()))
        )
    elif request.outcome:
        questions.show_answers(document, request)
    else:
        show = questions.show_buttons if is_buttons else questions.show_form
        show(document, request, typed(f"{commands.INPUT.name} {request.id}", policy))
        asker = escape.plain(request.asked_by, 80)
        document.say(f"Asked by {asker}. Answering moves no card. {_who(ticket, policy)}")
    return document


def input_subject(request: InputRequest) -> str:
    return f"Input needed: {request.kind.capitalize()} {escape.code(request.id)}"


def _heading(title: str, outcome: Outcome | None) -> Document:
    if outcome is None:
        return Document([f"### {title}"])
    decision = f"### {_SIGNS[outcome.verdict]} {phrases.decision(outcome)}"
    return Document([decision, f"{title} · {phrases.moment(outcome.at)}"])


def _outcome_note(outcome: Outcome | None) -> Document:
    document = Document()
    if outcome is None:
        return document
    if outcome.verdict is Verdict.WITHDRAWN:
        document.say("The ticket has moved on, so this needs no answer.")
    if outcome.note.strip():
        document.quote(outcome.note, "The whole note")
        document.say("___")
    return document


def _who(ticket: Ticket, policy: Policy) -> str:
    return f"Who can answer: {phrases.approvers(ticket, policy)}."


def _show_subject(document: Document, checkpoint: Checkpoint, ticket: Ticket) -> None:
    if checkpoint.cause:
        _show_output(document, checkpoint.text, "The whole output", from_end=True)
        if not checkpoint.outcome:
            document.say(_ADVICE.get(checkpoint.cause) or _used(ticket))
        return
    if checkpoint.request:
        editor = phrases.person(checkpoint.text) if checkpoint.text else "Someone"
        document.say(
            f"{editor}, who has no write access, edited this issue just after it was handed over. "
            "The agent would get the text below."
        )
        # As source, since what rendering hides is what a reviewer must see.
        text = f"{checkpoint.request.title}\n\n{checkpoint.request.body}"
        document.fold("The request", sanitize.fences(text), is_open=not checkpoint.outcome)
        return
    if checkpoint.tool:
        tool = checkpoint.tool
        document.say(
            f"The agent asks to use {escape.code(tool.title)} ({escape.plain(tool.kind)})."
        )
        _show_output(document, tool.detail, "The whole call", from_end=False)
    if checkpoint.mode:
        mode = checkpoint.mode
        document.say(f"The agent asks to {_MODES[mode]}, in the mode `{mode}`.")
    if checkpoint.purpose is Purpose.PUSH:
        _show_push(document, checkpoint.paths)
    if checkpoint.purpose is Purpose.STOPPED:
        document.say("No agent is running. Any work so far is kept.")
    document.quote(checkpoint.text, "The whole text")
    show_self_review(document, checkpoint.self_review)
    if checkpoint.evidence is not None:
        document.say(f"The objective is met: {escape.code(ticket.definition.check)} passed.")
        document.fold(
            "Its output", sanitize.fences(checkpoint.evidence) if checkpoint.evidence else []
        )
    if ticket.epic and checkpoint.purpose is Purpose.REVIEW:
        document.say(
            "" if checkpoint.outcome else f"Sub-issues: {ticket_types.tally(ticket.epic)}."
        )
    elif checkpoint.purpose is Purpose.REVIEW and checkpoint.work is None:
        document.say("No file was changed, so there is no pull request.")


def _used(ticket: Ticket) -> str:
    used = ticket.budget
    if not used.runs:
        return ""
    spent = f" and {phrases.cost(used.spend)}" if used.spend.usd or used.spend.tokens else ""
    return (
        f"Any work so far is kept. This ticket has used {phrases.count(used.runs, 'run')}{spent}."
    )


def _show_push(document: Document, paths: tuple[str, ...]) -> None:
    named = [escape.code(path, 100) for path in paths[:_MAX_PATHS_NAMED]]
    if len(paths) > len(named):
        named.append(f"{len(paths) - len(named):,} more")
        document.fold("Protected paths", grouped(f"- {escape.code(path, 500)}" for path in paths))
    why = f"This changes protected paths: {phrases.series(named)}." if paths else "Pushes are held."
    document.say(f"{why} Once pushed, the code runs in this repository’s CI, with its secrets.")


def _show_output(document: Document, text: str, title: str, *, from_end: bool) -> None:
    """Show a program's output. A long log is folded, with its first and last lines on top."""
    text = escape.unix_lines(text).strip()
    lines = text.split("\n")
    if len(text) <= _SHORT_OUTPUT and len(lines) <= _SHORT_OUTPUT_LINES:
        is_sentence = from_end and len(lines) == 1
        document.say(
            text and (sanitize.quoted(sanitize.prose(text)) if is_sentence else escape.fence(text))
        )
        return
    document.fold(title, sanitize.fences(text), is_open=not from_end)
    if from_end:
        tail = "\n".join(lines[1:][-_SHORT_OUTPUT_LINES // 2 :])[-_SHORT_OUTPUT:]
        document.say(escape.fence(f"{escape.clip(lines[0], 300)}\n…\n{tail}"))
