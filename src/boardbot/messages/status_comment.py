"""The status comment: where a ticket stands, what it waits for, and its history."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from boardbot.checkpoints.comment import input_subject
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, bullets, grouped
from boardbot.messages import phrases, ticket_types
from boardbot.messages.context import show_omissions
from boardbot.messages.links import Site
from boardbot.messages.network import show_refused_hosts
from boardbot.messages.status_line import status_line
from boardbot.messages.timeline import timeline_line
from boardbot.tickets import view
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Ask
from boardbot.tickets.model.ticket import Subtask, Ticket
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.policy import Policy

MAX_URL = 4000  # GitHub refuses addresses of about twice this


@dataclass(frozen=True)
class StatusComment:
    """The status comment by section, so that the ticket's page can show only some."""

    heading: Document
    summary: Document  # where the ticket stands, and the agent's progress
    waiting: Document  # the open checkpoint and input requests
    details: Document

    @property
    def whole(self) -> Document:
        return self.heading + self.summary + self.waiting + self.details


def status_comment(ticket: Ticket, policy: Policy, site: Site) -> StatusComment:
    return StatusComment(
        heading=Document([f"### Status: {view.column(ticket, policy)}"]),
        summary=_summary(ticket, policy, site),
        # A link to a checkpoint would cost one more edit, once that has been posted.
        waiting=Document(waiting_lists(ticket, None)),
        details=_details(ticket, policy, site),
    )


def _summary(ticket: Ticket, policy: Policy, site: Site) -> Document:
    document = Document()
    document.say(status_line(ticket, policy, site))
    if rejection := ticket.review.rejection:
        document.quote(
            rejection.note,
            "The whole reason",
            as_typed=rejection.on_page,
        )
        fresh = escape.link("open a new issue from this one", new_issue_url(ticket, site))
        document.say(f"To try again, {fresh}.")
    if ticket.agent.run and ticket.agent.run.progress.strip():
        document.say(f"> {escape.plain(ticket.agent.run.progress, 500)}")
    return document


def _details(ticket: Ticket, policy: Policy, site: Site) -> Document:
    document = Document()
    document.say(facts(ticket, policy, site))
    show_refused_hosts(document, ticket, policy)
    show_omissions(document, ticket, policy)
    ticket_types.show_progress(document, ticket, policy)
    _show_subtasks(document, ticket, policy)
    if ticket.code.other_pulls:
        others = (f"- {phrases.pull(pull, site)}, {pull.state}" for pull in ticket.code.other_pulls)
        document.fold(f"Linked pull requests ({len(ticket.code.other_pulls)})", grouped(others))
    if ticket.request and ticket.request != ticket.text:
        frozen = sanitize.fences(f"{ticket.request.title}\n\n{ticket.request.body}")
        document.fold("The request as the agent has it (the issue has since been edited)", frozen)
    _show_feedback(document, ticket, site)
    lines = grouped(timeline_line(entry, site) for entry in ticket.timeline)
    document.fold("Timeline", [*_left_out(ticket.archived.timeline, ticket, site), *lines])
    return document


def waiting_lists(ticket: Ticket, link_on: Site | None) -> list[str]:
    def entry(subject: str, ask: Ask) -> str:
        if link_on is None or ask.posted is None:
            return subject
        return escape.link(subject, link_on.comment_url(ticket.issue.number, ask.posted.comment_id))

    blocks = []
    if checkpoint := ticket.checkpoint:
        blocks += ["**Checkpoint**", bullets([entry(phrases.subject(checkpoint), checkpoint)])]
    inputs = [
        entry(input_subject(request).removeprefix("Input needed: "), request)
        + (f": {about}" if (about := escape.plain(request.text, 80)) else "")
        for request in ticket.review.inputs
        if request.outcome is None
    ]
    return [*blocks, "**Input needed**", bullets(inputs)] if inputs else blocks


def facts(ticket: Ticket, policy: Policy, site: Site) -> str:
    found = ticket_types.facts(ticket, policy)
    if ticket.code.pull and not ticket.code.pull_ticket:
        found.append(
            f"Pull request {phrases.pull(ticket.code.pull, site)}, {ticket.code.pull.state}"
        )
    if (mode := view.mode(ticket, policy)) is not Mode.AUTO:
        found.append(f"Mode `{mode}`")
    for name in ("repo", "base", "agent", "model", "thinking"):
        if value := getattr(ticket.fields, name):
            found.append(f"{name.capitalize()} {escape.code(value)}")
    used = ticket.budget
    if used.runs and not (ticket.loop or ticket.goal):
        found.append(phrases.count(used.runs, "run"))
    spend = used.total_spend
    if spend.usd or spend.tokens:
        found.append(f"Cost {phrases.cost(spend)}")
    if url := site.page_url(ticket.id):
        found.append(escape.link("Ticket page", url))
    return " · ".join(found)


def new_issue_url(ticket: Ticket, site: Site) -> str:
    request = ticket.request or ticket.text
    title, limit = escape.clip(request.title, 256), MAX_URL
    while True:
        body = f"Replaces #{ticket.issue.number}.\n\n{escape.clip(request.body, limit)}".strip()
        query = urlencode({"title": title, "body": body}, quote_via=quote, errors="replace")
        url = f"{site.repository_url}/issues/new?{query}"
        if len(url) <= MAX_URL or limit == 1:
            return url
        limit = max(limit * 3 // 4, 1)


def _show_subtasks(document: Document, ticket: Ticket, policy: Policy) -> None:
    def line(subtask: Subtask) -> str:
        name = f"#{subtask.number}" if subtask.number else subtask.key
        title = escape.plain(subtask.request.title, 100)
        return f"- {name} {title} · {policy.board.columns[subtask.stage]}"

    done = sum(subtask.stage is Stage.DONE for subtask in ticket.family.subtasks)
    title = f"Subtasks ({done} of {len(ticket.family.subtasks)} done)"
    document.fold(title, grouped(map(line, ticket.family.subtasks)), is_open=not ticket.stage.ended)


def _show_feedback(document: Document, ticket: Ticket, site: Site) -> None:
    feedback = [note for note in ticket.agent.notes if note.kind is NoteKind.FEEDBACK]
    blocks = _left_out(ticket.archived.feedback, ticket, site)
    for note in feedback:
        blocks.append(f"{phrases.person(note.by)} · {phrases.moment(note.at)}")
        blocks += sanitize.quotation(note.text, as_typed=note.on_page)
    document.fold(f"Request-changes history ({ticket.archived.feedback + len(feedback)})", blocks)


def _left_out(count: int, ticket: Ticket, site: Site) -> list[str]:
    if not count:
        return []
    url = site.page_url(ticket.id)
    where = f" The {escape.link('ticket page', url)} has all." if url else ""
    return [f"For length, this leaves out the first {count:,}.{where}"]
