"""The comment of a checkpoint or an input request, while it is open and once it is answered."""

from boardbot.checkpoints import questions
from boardbot.checkpoints.called import called_line
from boardbot.checkpoints.changed_files import show_work
from boardbot.checkpoints.choices import choices
from boardbot.checkpoints.evidence import fails_on_base, show_evidence
from boardbot.checkpoints.plans import show_plan
from boardbot.checkpoints.reviewers import reviewers_line
from boardbot.checkpoints.self_review import show_self_review
from boardbot.checkpoints.settled import settled_comment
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
)
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import BaseFailure, Mode
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands
from boardbot.tickets.terminal_codes import readable

DIFF_TITLE = "The diff"
_MODES = {
    Mode.AUTO: "go straight to the code",
    Mode.PLAN_REQUIRED: "write a plan first",
    Mode.FLOW_PLAN: "draw a plan as a flow first",
    Mode.SPA_PLAN: "build a plan as a page first",
}
_ADVICE = {
    Cause.CANNOT_START: "Put the cause right first: until then, another run fails the same way.",
    Cause.DISK: "When the work goes on, the agent is told all of this.",
    Cause.SECRET: "Nothing was pushed. Request changes to have the agent take the secret out.",
    Cause.PUSH_REFUSED: "The work is kept, but is not on GitHub.",
    Cause.MERGE_FAILED: "The pull request is not merged.",
}
_BEGIN_WITH_ADVICE = (Cause.CANNOT_START, Cause.SERVICE, Cause.MEMORY, Cause.PROCESSES, Cause.DISK)
_SHORT_OUTPUT, _SHORT_OUTPUT_LINES = 600, 10
_MAX_PATHS_NAMED = 5


def checkpoint_comment(
    checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site, *, mentions: bool = False
) -> Document:
    if checkpoint.outcome:
        return _settled(checkpoint, checkpoint.outcome, ticket, policy, site)
    document = Document([f"### {phrases.subject(checkpoint)}"])
    document += checkpoint_subject(checkpoint, ticket, policy, site)
    if checkpoint.questions:
        questions.show_form(document, checkpoint, typed(commands.ANSWER.name, policy))
    document.say(
        "Instead of answering:" if checkpoint.questions else "**Reply with one of these:**",
        choices(checkpoint, ticket, policy),
        f"{_who(ticket, policy)} {called_line(checkpoint, mentions=mentions)}".strip(),
    )
    return document


def checkpoint_subject(
    checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site
) -> Document:
    """What is to be decided; afterwards, also the note and the answers."""
    subject, work = _outcome_note(checkpoint.outcome), Document()
    if checkpoint.reason:
        subject.say(f"**This needs a fresh sign-off: {phrases.REASONS[checkpoint.reason]}.**")
    if checkpoint.resolution:
        subject.say(_resolved(checkpoint, ticket))
    show_work(work, checkpoint, ticket, site)
    show_evidence(work, checkpoint, ticket, policy, site)
    is_sign_off = checkpoint.purpose is Purpose.REVIEW
    if is_sign_off and not checkpoint.outcome:
        work.say(landing.unrepaired_checks(ticket, policy))
    show_self_review(work, checkpoint.self_review)
    account = Document()
    if checkpoint.self_review and checkpoint.self_review.findings and checkpoint.text.strip():
        account.say("**The agent** says:")  # or its words would read as more findings
    _show_subject(account, checkpoint, ticket)
    subject += work + account if is_sign_off else account + work
    if (is_sign_off or checkpoint.cause is Cause.MERGE_FAILED) and not checkpoint.outcome:
        subject.say(reviewers_line(checkpoint, ticket))
    if checkpoint.diff:
        subject.fold(DIFF_TITLE, sanitize.fences(checkpoint.diff, "diff"))
    if checkpoint.plan:
        url = site.plan_url(ticket.id, checkpoint.id)
        show_plan(subject, checkpoint.plan, url, is_open=not checkpoint.outcome)
    if checkpoint.outcome:
        questions.show_answers(subject, checkpoint)
    return subject


def _settled(
    checkpoint: Checkpoint, outcome: Outcome, ticket: Ticket, policy: Policy, site: Site
) -> Document:
    facts, details = [phrases.settlement(checkpoint)], Document()
    work = checkpoint.work
    if work:
        facts.append(
            escape.code(work.commit[:7]) if checkpoint.held else phrases.commit(work.commit, site)
        )
    # Pushed work is on the pull request. Anything else was said only here.
    if work is None or checkpoint.held or checkpoint.questions:
        said = checkpoint.model_copy(update={"work": None, "diff": ""})
        details = checkpoint_subject(said, ticket, policy, site)
    return settled_comment(outcome, facts, details, site.page_url(ticket.id))


def _resolved(checkpoint: Checkpoint, ticket: Ticket) -> str:
    resolution = None if checkpoint.outcome else ticket.code.resolution
    where = phrases.in_files(resolution.paths if resolution else ())
    if checkpoint.only_resolution:
        return f"The work was signed off, but conflicted with its base{where}. Only this is new."
    return f"The agent resolved conflicts with the base{where}."


def input_comment(request: InputRequest, ticket: Ticket, policy: Policy) -> Document:
    document = _outcome_note(request.outcome)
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
    if request.outcome:
        facts = [
            phrases.decision(request.outcome),
            input_subject(request).replace(" needed", "", 1),
        ]
        return settled_comment(request.outcome, facts, document)
    return Document([f"### {input_subject(request)}"]) + document


def input_subject(request: InputRequest) -> str:
    return f"Input needed: {request.kind.capitalize()} {escape.code(request.id)}"


def _outcome_note(outcome: Outcome | None) -> Document:
    document = Document()
    if outcome and outcome.note.strip():
        document.quote(outcome.note, "The whole note", as_typed=outcome.on_page)
        document.say("___")
    return document


def _who(ticket: Ticket, policy: Policy) -> str:
    return f"Who can answer: {phrases.approvers(ticket, policy)}."


def _show_subject(document: Document, checkpoint: Checkpoint, ticket: Ticket) -> None:
    if checkpoint.cause:
        output = readable(checkpoint.text)
        if checkpoint.cause in _BEGIN_WITH_ADVICE and "\n" not in output.partition("\n\n")[0]:
            advice, _, output = output.partition("\n\n")
            document.say(advice and sanitize.quoted(sanitize.prose(advice)))
        _show_output(document, output, "The whole output", from_end=True)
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
        kind = "" if tool.kind == "other" else f" ({escape.plain(tool.kind)})"
        document.say(f"The agent asks to use {escape.code(tool.title)}{kind}.")
        _show_output(document, tool.detail, "The whole call", from_end=False)
    if checkpoint.mode:
        mode = checkpoint.mode
        document.say(f"The agent asks to {_MODES[mode]}, in the mode `{mode}`.")
    if checkpoint.base_failure:
        _show_base_failure(document, checkpoint.base_failure, is_open=not checkpoint.outcome)
    if checkpoint.purpose is Purpose.PUSH and (checkpoint.paths or not checkpoint.base_failure):
        _show_push(document, checkpoint.paths)
    if checkpoint.purpose is Purpose.STOPPED and not checkpoint.outcome:
        document.say("No agent is running. Any work so far is kept.")
    document.quote(checkpoint.text, "The whole text")
    if checkpoint.evidence is not None:
        document.say(f"The objective is met: {escape.code(ticket.definition.check)} passed.")
        document.fold(
            "Its output",
            sanitize.fences(readable(checkpoint.evidence)) if checkpoint.evidence else [],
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


def _show_base_failure(document: Document, failure: BaseFailure, *, is_open: bool) -> None:
    document.say(f"❌ {fails_on_base(failure)}. So the agent was not sent back to repair it.")
    _show_output(document, readable(failure.output), "The whole output", from_end=True)
    document.say(failure.advice and sanitize.quoted(sanitize.prose(failure.advice)))
    if is_open:
        document.say(
            "Approve to push the work as it is. Request changes if this ticket should fix the "
            "failure, or once its cause is gone: the next run tries both again."
        )


def _show_push(document: Document, paths: tuple[str, ...]) -> None:
    named = phrases.some([escape.code(path, 100) for path in paths], _MAX_PATHS_NAMED)
    if len(paths) > _MAX_PATHS_NAMED:
        document.fold("Protected paths", grouped(f"- {escape.code(path, 500)}" for path in paths))
    why = f"This changes protected paths: {named}." if paths else "Pushes are held."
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
