"""The part of a sign-off's comment that says what the self-review found."""

from boardbot.markdown import escape
from boardbot.markdown.document import Document
from boardbot.tickets.model.self_review import SelfReview


def show_self_review(document: Document, review: SelfReview | None) -> None:
    if review is None:
        return
    if review.failure:
        document.say(f"**Self-review:** not done. {escape.plain(review.failure, 300)}")
    elif review.findings:
        when = (
            "remains after the agent’s rework" if review.after_rework else "has not been reworked"
        )
        document.say(f"**Self-review** found this, which {when}:")
        document.quote(review.findings, "All that the self-review found")
    else:
        further = "further, after one round of rework" if review.after_rework else "to change"
        document.say(f"**Self-review** found nothing {further}. That is not an approval.")
