"""What the pages say of a ticket, mostly in sections of boardbot's comments."""

from dataclasses import replace

from boardbot.checkpoints.comment import checkpoint_subject
from boardbot.checkpoints.plans import DIAGRAM_TITLE
from boardbot.checkpoints.reviewers import reviewers_line
from boardbot.markdown.document import Document
from boardbot.messages.links import Site
from boardbot.messages.status_comment import status_comment
from boardbot.tickets.landing_wait import LandingWait, landing_wait
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy

_WAITS: dict[LandingWait, str] = {
    "turn": "behind pull request #{behind}",
    "update": "being updated",
    "checks": "waiting for checks",
    "reviews": "waiting for required reviews",
    "protection": "held by branch protection",
    "queue": "in the merge queue",
    "github": "merging",
    "merge_command": "not merged",
}


def subject(checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site) -> Document:
    """What a checkpoint is about, less any Mermaid diagram, which the page cannot draw."""
    section = checkpoint_subject(checkpoint, ticket, policy, site)
    folds = [fold for fold in section.folds if fold.title != DIAGRAM_TITLE]
    if checkpoint.outcome is None:  # unfold everything, unless an HTML plan is shown instead
        has_page = bool(checkpoint.plan and checkpoint.plan.html)
        folds = [replace(fold, is_open=not has_page) for fold in folds]
    return Document(section.top, folds)


def status(ticket: Ticket, policy: Policy, site: Site) -> Document:
    """The status comment, less its heading and what is waiting: the page has its own."""
    comment = status_comment(ticket, policy, site)
    reviewers, asked = Document(), ticket.checkpoint
    lists_them = asked and (asked.purpose is Purpose.REVIEW or asked.cause is Cause.MERGE_FAILED)
    if ticket.open_pull and not lists_them:
        reviewers.say(reviewers_line(None, ticket))
    return comment.summary + reviewers + comment.details


def landing(ticket: Ticket) -> str:
    """Where an open pull request stands, in the few words that fit on a card."""
    said = ["signed off"] if ticket.review.sign_off and ticket.open_pull else []
    if wait := landing_wait(ticket):
        said.append(_WAITS[wait].format(behind=ticket.code.train and ticket.code.train.behind))
    if ticket.conflict:
        said.append("conflicts with its base")
    text = ", ".join(said)
    return text[:1].upper() + text[1:]
