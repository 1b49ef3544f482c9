"""The part of the status comment that says what the agent was not given."""

from boardbot.markdown import escape
from boardbot.markdown.document import Document, bullets
from boardbot.messages import phrases
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules.commands import INCLUDE
from boardbot.tickets.rules.context import MAX_LEFT_OUT


def show_omissions(document: Document, ticket: Ticket, policy: Policy) -> None:
    if ticket.stage.ended:
        return
    if count := len(ticket.context.left_out):
        comments = f"{count} or more comments" if count == MAX_LEFT_OUT else ""
        document.say(
            f"Left out of the agent’s prompt: {comments or phrases.count(count, 'comment')} "
            f"from people without write access. {phrases.command(INCLUDE, policy, 'COMMENT_URL')} "
            "passes one on."
        )
    if missed := ticket.context.missed:
        lines = bullets(f"{escape.code(each.name, 200)}: {each.obstacle.words}" for each in missed)
        document.fold(f"Links and images that the agent did not get ({len(missed)})", [lines])
