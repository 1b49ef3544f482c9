"""Checks that someone who does what boardbot's last comment suggests gets somewhere."""

import copy
import re

from boardbot.checkpoints.choices import choices
from boardbot.messages.links import Site
from boardbot.messages.replies import reply
from boardbot.messages.status_line import status_line
from boardbot.tickets.rules.commands import COMMANDS
from tests.tickets.driver import TicketDriver

SITE = Site("https://github.example", "acme/shop", "acme/shop")
ARGUMENTS = {"request-changes": "round to cents", "answer": "1: a", "set": "mode=auto"}


def check_no_dead_end(driver, last_reply=None):
    """Tries the open checkpoint or else the status comment, and a reply that was just posted."""
    ticket, policy = driver.ticket, driver.policy
    if ticket.review.rejection or (ticket.stage.ended and not ticket.open_pull):
        return  # nothing is left to do
    if ticket.checkpoint:
        standing = choices(ticket.checkpoint, ticket, policy)
    else:
        standing = status_line(ticket, policy, SITE)
    assert any(is_accepted(driver, name) for name in suggested(standing)), standing
    if last_reply:
        text = reply(last_reply, ticket, policy, SITE)
        names = [name for name in suggested(text) if name != last_reply.about.get("command")]
        assert not names or any(is_accepted(driver, name) for name in names), text


def suggested(comment):
    """The commands that a comment names, less those that only reply or give the ticket up."""
    names = dict.fromkeys(re.findall(r"`/([a-z-]+)", comment))
    return [n for n in names if n in COMMANDS and not COMMANDS[n].only_replies and n != "reject"]


def is_accepted(driver, name):
    trial = copy.copy(driver)
    trial.__class__ = TicketDriver
    return trial.post().say(f"/{name} {ARGUMENTS.get(name, '')}".strip()).reactions == [True]
