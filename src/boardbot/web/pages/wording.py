"""The words of boardbot's comments, less what only makes sense in a comment."""

from dataclasses import replace

from boardbot.checkpoints.choices import choices
from boardbot.checkpoints.comment import checkpoint_page
from boardbot.markdown.document import Document, Fold
from boardbot.messages import status_comment
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy


def subject(checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site) -> Document:
    """What an open checkpoint is about: its comment, from the heading to "Reply with"."""
    page = checkpoint_page(checkpoint.model_copy(update={"questions": ()}), ticket, policy, site)
    listed_at = page.top.index(choices(checkpoint, ticket, policy))
    return Document(page.top[1 : listed_at - 1], _shown_here(page.folds, checkpoint))


def decided(checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site) -> Document:
    page = checkpoint_page(checkpoint, ticket, policy, site)
    return Document(page.top[2:], [fold for fold in page.folds if not _is_diagram(fold)])


def status(ticket: Ticket, policy: Policy, site: Site) -> Document:
    """The status comment. What is waiting has sections of its own here."""
    page = status_comment.record_page(ticket, policy, site)
    waiting = status_comment.waiting_lists(ticket, None)
    return Document([block for block in page.top[1:] if block not in waiting], page.folds)


def _shown_here(folds: list[Fold], checkpoint: Checkpoint) -> list[Fold]:
    """A plan's page is shown itself, so its outline is folded. Nothing here draws Mermaid."""
    has_page = bool(checkpoint.plan and checkpoint.plan.html)
    return [replace(fold, is_open=not has_page) for fold in folds if not _is_diagram(fold)]


def _is_diagram(fold: Fold) -> bool:
    return fold.blocks[0].startswith("```mermaid")
