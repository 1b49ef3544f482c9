"""The sections of boardbot's comments that a ticket's page shows."""

from dataclasses import replace

from boardbot.checkpoints.comment import checkpoint_comment
from boardbot.checkpoints.plans import DIAGRAM_TITLE
from boardbot.markdown.document import Document
from boardbot.messages.links import Site
from boardbot.messages.status_comment import status_comment
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy


def subject(checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site) -> Document:
    """What a checkpoint is about, less any Mermaid diagram, which the page cannot draw."""
    section = checkpoint_comment(checkpoint, ticket, policy, site).subject
    folds = [fold for fold in section.folds if fold.title != DIAGRAM_TITLE]
    if checkpoint.outcome is None:  # unfold everything, unless an HTML plan is shown instead
        has_page = bool(checkpoint.plan and checkpoint.plan.html)
        folds = [replace(fold, is_open=not has_page) for fold in folds]
    return Document(section.top, folds)


def status(ticket: Ticket, policy: Policy, site: Site) -> Document:
    """The status comment, less its heading and what is waiting: the page has its own."""
    comment = status_comment(ticket, policy, site)
    return comment.summary + comment.details
