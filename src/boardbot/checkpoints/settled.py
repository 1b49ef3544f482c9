"""The comment of a checkpoint that needs no more answers: one line, and at most one fold."""

from boardbot.markdown import escape
from boardbot.markdown.document import Document
from boardbot.messages import phrases
from boardbot.tickets.model.checkpoints import Outcome, Verdict

_SIGNS = {
    Verdict.APPROVED: "✅",
    Verdict.ANSWERED: "✅",
    Verdict.DENIED: "🚫",
    Verdict.CHANGES_REQUESTED: "🔁",
    Verdict.REJECTED: "❌",
    Verdict.WITHDRAWN: "➖",
}


def settled_comment(
    outcome: Outcome, facts: list[str], details: Document, page_url: str | None = None
) -> Document:
    """`facts` start with the decision. `details` are what is nowhere else on GitHub."""
    page = [escape.link("Ticket page", page_url)] if page_url else []
    line = " · ".join([*facts, phrases.moment(outcome.at), *page])
    document = Document([f"{_SIGNS[outcome.verdict]} {line}"])
    if not details.top and len(details.folds) == 1:
        document.fold(details.folds[0].title, details.folds[0].blocks)
        return document
    blocks = list(details.top)
    for fold in details.folds:
        blocks += [f"**{fold.title}**", *fold.blocks]
    document.fold("Details", blocks)
    return document
