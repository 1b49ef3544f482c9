"""An agent's reply to a review thread."""

from boardbot.markdown import sanitize
from boardbot.markdown.document import Document


def thread_reply(text: str, *, is_deleted: bool) -> list[str]:
    document = Document()
    if is_deleted:
        document.say("The agent’s reply to a review thread that has been deleted:")
    document.fold("", sanitize.blocks(text) or ["The agent gave no reason."])
    return document.parts("The agent’s reply")
