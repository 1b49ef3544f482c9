"""The end of a pull request's body: where the ticket stands, and what to type.

Each change of it is a write, so it leaves out whatever changes often. It is not edited once the
pull request has merged or closed, so its words must stay true then.
"""

from boardbot.checkpoints.choices import choices
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import paragraphs
from boardbot.markdown.markers import marker
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

MAX_STATUS = 8000
_MAX_QUOTE, _MAX_QUESTIONS, _MAX_OPTIONS = 500, 5, 6
_QUESTIONS_ROOM = 3000


def pull_status(ticket: Ticket, policy: Policy, site: Site, *, is_reworded: bool = False) -> str:
    """`is_reworded` says that the agent has a newer description than the one a person edited."""
    issue = issue_reference(ticket, site)
    review = ticket.checkpoint.self_review if ticket.checkpoint else None
    inputs = [request for request in ticket.review.inputs if request.outcome is None]
    return paragraphs(
        marker("standing"),
        "___",
        *_standing(ticket, policy),
        f"⚠️ The self-review left findings, which are on {issue}."
        if review and review.findings
        else "",
        f"{phrases.count(len(inputs), 'request')} for input on {issue} can be answered there."
        if inputs
        else "",
        f"The description was edited by hand, so it stays. The agent’s latest is on {issue}."
        if is_reworded
        else "",
        f"An agent wrote this for {issue}, which has the checkpoints and the record. "
        f"{phrases.command(commands.HELP, policy)} lists the commands.",
    )


def issue_reference(ticket: Ticket, site: Site) -> str:
    is_elsewhere = site.work_repository.casefold() != site.repository.casefold()
    return f"{site.repository if is_elsewhere else ''}#{ticket.issue.number}"


def _standing(ticket: Ticket, policy: Policy) -> list[str]:
    def say(command: commands.CommandSpec) -> str:
        return phrases.command(command, policy)

    if checkpoint := ticket.checkpoint:
        return _waiting(checkpoint, ticket, policy)
    if sign_off := ticket.review.sign_off:
        signed = f"Signed off by {phrases.person(sign_off.by)}." if sign_off.by else "Signed off."
        if ticket.code.merge:
            return [f"{signed} It merges when it can. Until then, {say(commands.STOP)} stops that."]
        return [f"{signed} While this is open, {say(commands.MERGE)} merges it."]
    match ticket.stage:
        case Stage.QUEUED | Stage.RUNNING:
            return [f"**This is back with the agent.** {say(commands.STOP)} stops it."]
        case Stage.REVIEW:
            return [
                f"**Ready for review.** While this is open, {say(commands.APPROVE)} signs it off."
            ]
        case Stage.DONE:
            return ["**The ticket is done.**"]
        case Stage.DROPPED:
            return [f"**The ticket was discarded.** {say(commands.START)} brings it back."]
    return [f"**The ticket is set aside.** {say(commands.START)} hands it to the agent."]


def _waiting(checkpoint: Checkpoint, ticket: Ticket, policy: Policy) -> list[str]:
    reply = f"While this is open, {phrases.approvers(ticket, policy)} can comment here:"
    offered = choices(checkpoint, ticket, policy)
    if checkpoint.purpose is Purpose.REVIEW:
        conflict = "It conflicts with its base. " if ticket.conflict else ""
        return [f"**Ready for review.** {conflict}{reply}", offered]
    if checkpoint.questions:
        example = "1: …" if len(checkpoint.questions) > 1 else "…"
        offered = f"- {phrases.command(commands.ANSWER, policy, example)} answers\n{offered}"
    text = checkpoint.tool.title if checkpoint.tool else checkpoint.text
    # An edited request's text is a login, and the text of work so far is the description.
    is_quoted = not checkpoint.request and checkpoint.purpose not in (Purpose.INTERIM, Purpose.PUSH)
    quote = escape.plain(text, _MAX_QUOTE) if is_quoted else ""
    return [
        f"**Waiting for a person.** {phrases.subject(checkpoint)}.",
        escape.without_closing(sanitize.quoted(quote)) if quote else "",
        escape.without_closing(_questions(checkpoint.questions)),
        reply,
        offered,
    ]


def _questions(questions: tuple[Question, ...]) -> str:
    lines: list[str] = []
    for number, question in enumerate(questions[:_MAX_QUESTIONS], 1):
        options = [escape.plain(option, 40) for option in question.options[:_MAX_OPTIONS]]
        options += ["…"] if len(question.options) > _MAX_OPTIONS else []
        listed = f" ({' · '.join(options)})" if options else ""
        line = f"{number}. {escape.plain(question.text)}{listed}"
        if sum(map(len, [*lines, line])) > _QUESTIONS_ROOM:
            break
        lines.append(line)
    more = len(questions) - len(lines)
    return paragraphs("\n".join(lines), f"The issue has {more} more." if more else "")
