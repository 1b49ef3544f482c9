"""The comment of a checkpoint or an input request, while it is open and once it is answered."""

from boardbot.checkpoints import questions
from boardbot.checkpoints.changed_files import show_work
from boardbot.checkpoints.choices import choices
from boardbot.checkpoints.plans import show_plan
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, grouped
from boardbot.messages import phrases, ticket_types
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


def checkpoint_page(checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site) -> Document:
    page = _headed(phrases.subject(checkpoint), checkpoint.outcome)
    _show_subject(page, checkpoint, ticket)
    show_work(page, checkpoint, ticket, site)
    if checkpoint.diff:
        page.fold("The diff", sanitize.fences(checkpoint.diff, "diff"))
    if checkpoint.plan:
        show_plan(page, checkpoint.plan, site.page_url(ticket.id), is_open=not checkpoint.outcome)
    if checkpoint.outcome:
        questions.show_answers(page, checkpoint)
        return page
    if checkpoint.questions:
        questions.show_form(page, checkpoint, typed(commands.ANSWER.name, policy))
    page.say(
        "Instead of answering:" if checkpoint.questions else "**Reply with one of these:**",
        choices(checkpoint, ticket, policy),
        _who(ticket, policy),
    )
    return page


def input_page(request: InputRequest, ticket: Ticket, policy: Policy) -> Document:
    page = _headed(input_subject(request), request.outcome)
    page.quote(request.text, "The whole request")
    is_buttons = request.kind == "approval" and bool(request.questions)
    if is_buttons and not request.text.strip():
        page.quote(request.questions[0].text, "The whole request")
    if request.outcome and is_buttons:
        page.say(*(f"Chosen: **{escape.plain(given)}**" for given in request.answers.get(1, ())))
    elif request.outcome:
        questions.show_answers(page, request)
    else:
        show = questions.show_buttons if is_buttons else questions.show_form
        show(page, request, typed(f"{commands.INPUT.name} {request.id}", policy))
        asker = escape.plain(request.asked_by, 80)
        page.say(f"Asked by {asker}. Answering moves no card. {_who(ticket, policy)}")
    return page


def input_subject(request: InputRequest) -> str:
    return f"Input needed: {request.kind.capitalize()} {escape.code(request.id)}"


def _headed(subject: str, outcome: Outcome | None) -> Document:
    page = Document()
    if outcome is None:
        page.say(f"### {subject}")
        return page
    page.say(
        f"### {_SIGNS[outcome.verdict]} {phrases.decision(outcome)}",
        f"{subject} · {phrases.moment(outcome.at)}",
    )
    if outcome.verdict is Verdict.WITHDRAWN:
        page.say("The ticket has moved on, so this needs no answer.")
    if outcome.note.strip():
        page.quote(outcome.note, "The whole note")
        page.say("___")
    return page


def _who(ticket: Ticket, policy: Policy) -> str:
    return f"Who can answer: {phrases.approvers(ticket, policy)}."


def _show_subject(page: Document, checkpoint: Checkpoint, ticket: Ticket) -> None:
    if checkpoint.cause:
        _show_output(page, checkpoint.text, "The whole output", from_end=True)
        if not checkpoint.outcome:
            page.say(_ADVICE.get(checkpoint.cause) or _used(ticket))
        return
    if checkpoint.request:
        editor = phrases.person(checkpoint.text) if checkpoint.text else "Someone"
        page.say(
            f"{editor}, who has no write access, edited this issue just after it was handed over. "
            "The agent would get the text below."
        )
        # As source, since what rendering hides is what a reviewer must see.
        text = f"{checkpoint.request.title}\n\n{checkpoint.request.body}"
        page.fold("The request", sanitize.fences(text), is_open=not checkpoint.outcome)
        return
    if checkpoint.tool:
        tool = checkpoint.tool
        page.say(f"The agent asks to use {escape.code(tool.title)} ({escape.plain(tool.kind)}).")
        _show_output(page, tool.detail, "The whole call", from_end=False)
    if checkpoint.mode:
        mode = checkpoint.mode
        page.say(f"The agent asks to {_MODES[mode]}, in the mode `{mode}`.")
    if checkpoint.purpose is Purpose.PUSH:
        _show_push(page, checkpoint.paths)
    if checkpoint.purpose is Purpose.STOPPED:
        page.say("No agent is running. Any work so far is kept.")
    page.quote(checkpoint.text, "The whole text")
    if checkpoint.evidence is not None:
        page.say(f"The objective is met: {escape.code(ticket.definition.check)} passed.")
        page.fold("Its output", sanitize.fences(checkpoint.evidence) if checkpoint.evidence else [])
    if ticket.epic and checkpoint.purpose is Purpose.REVIEW:
        page.say("" if checkpoint.outcome else f"Sub-issues: {ticket_types.tally(ticket.epic)}.")
    elif checkpoint.purpose is Purpose.REVIEW and checkpoint.work is None:
        page.say("No file was changed, so there is no pull request.")


def _used(ticket: Ticket) -> str:
    used = ticket.budget
    if not used.runs:
        return ""
    spent = f" and {phrases.cost(used.spend)}" if used.spend.usd or used.spend.tokens else ""
    return (
        f"Any work so far is kept. This ticket has used {phrases.count(used.runs, 'run')}{spent}."
    )


def _show_push(page: Document, paths: tuple[str, ...]) -> None:
    named = [escape.code(path, 100) for path in paths[:_MAX_PATHS_NAMED]]
    if len(paths) > len(named):
        named.append(f"{len(paths) - len(named):,} more")
        page.fold("Protected paths", grouped(f"- {escape.code(path, 500)}" for path in paths))
    why = f"This changes protected paths: {phrases.series(named)}." if paths else "Pushes are held."
    page.say(f"{why} Once pushed, the code runs in this repository’s CI, with its secrets.")


def _show_output(page: Document, text: str, title: str, *, from_end: bool) -> None:
    """A program's words. Of a long log, the first line says what ran and the last ones why."""
    text = escape.unix_lines(text).strip()
    lines = text.split("\n")
    if len(text) <= _SHORT_OUTPUT and len(lines) <= _SHORT_OUTPUT_LINES:
        is_sentence = from_end and len(lines) == 1
        page.say(
            text and (sanitize.quoted(sanitize.prose(text)) if is_sentence else escape.fence(text))
        )
        return
    page.fold(title, sanitize.fences(text), is_open=not from_end)
    if from_end:
        tail = "\n".join(lines[1:][-_SHORT_OUTPUT_LINES // 2 :])[-_SHORT_OUTPUT:]
        page.say(escape.fence(f"{escape.clip(lines[0], 300)}\n…\n{tail}"))
