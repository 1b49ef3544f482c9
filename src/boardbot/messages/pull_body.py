"""The titles and bodies of the pull requests and issues that boardbot opens."""

from datetime import datetime

from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import ROOM, paragraphs
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.messages.pull_status import MAX_STATUS, issue_reference
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import IssueText

MAX_TITLE = 256


def pull_title(ticket: Ticket) -> str:
    return title_from(ticket.code.title, requests_title(ticket))


def requests_title(ticket: Ticket) -> str:
    return title_from((ticket.request or ticket.text).title, f"Ticket {ticket.issue.number}")


def pull_description(ticket: Ticket, site: Site) -> str:
    """The body of a pull request, up to its status."""
    issue = issue_reference(ticket, site)
    text = _fitted(ticket.code.summary, f"The rest is on {issue}.", whole_page=True)
    return paragraphs(f"Closes {issue}", text)


def first_release_bodies(ticket: Ticket, site: Site) -> list[str]:
    """What release 0.1.0, which kept no record of it, may have given the pull request."""
    issue = issue_reference(ticket, site)
    summaries = {ticket.code.summary, *(each.text for each in ticket.review.checkpoints)}
    return [
        paragraphs(f"Closes {issue}", _fitted(summary, f"The rest is on {issue}."))
        for summary in sorted(summaries - {""})
    ]


def first_release_footer(ticket: Ticket, site: Site) -> str:
    return paragraphs(
        "___",
        f"An agent wrote this for {issue_reference(ticket, site)}, which has the checkpoints and "
        "the record. boardbot hears commands and reviews here too.",
    )


def issue_text(request: IssueText, parent_number: int, as_subtask: bool) -> IssueText:
    origin = (
        f"A subtask of #{parent_number}, made by its agent. Comment and decide there."
        if as_subtask
        else f"Proposed by the agent of #{parent_number}. A person decides whether it is worked on."
    )
    text = _fitted(request.body, "The rest was too long for an issue.")
    body = paragraphs(text, "___" if text else "", origin)
    return IssueText(title=title_from(request.title, f"Follow-up to #{parent_number}"), body=body)


def changes_text(request: IssueText, loop_number: int, at: datetime) -> IssueText:
    origin = f"A tick of the loop #{loop_number} made these changes. They are reviewed here."
    body = paragraphs(_fitted(request.body, "The rest was too long for an issue."), "___", origin)
    title = f"{escape.clip(request.title, 200)} ({phrases.moment(at)})"
    return IssueText(title=title_from(title, f"Changes from #{loop_number}"), body=body)


def title_from(text: str, otherwise: str) -> str:
    """A title that is safe in a merge's commit message, where it ends up."""
    text = escape.without_closing(escape.without_mentions(escape.one_line(text)))
    return escape.clip(sanitize.without_ci_skips(text), MAX_TITLE) or otherwise


def _fitted(text: str, if_cut: str, *, whole_page: bool = False) -> str:
    blocks = sanitize.blocks(text, whole_page=whole_page)
    room = ROOM - MAX_STATUS if whole_page else ROOM
    whole = escape.without_closing(paragraphs(*blocks))
    if len(whole) <= room:
        return whole
    kept, size = [], 0
    for block in blocks:
        size += len(escape.without_closing(block)) + 3
        if size > room:
            break
        kept.append(block)
    return paragraphs(escape.without_closing(paragraphs(*kept)), f"*{if_cut}*")
