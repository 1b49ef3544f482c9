"""The commands: the one table behind permissions, the parser, `/help` and the manual."""

from dataclasses import dataclass
from typing import Literal

from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.values import Value


@dataclass(frozen=True)
class CommandSpec:
    name: str
    argument: str
    needs: Literal["approver", "write", "either"]
    help: str
    decides: bool = True  # two different deciding commands cannot share a comment


_TABLE = (
    CommandSpec(
        "approve", "[note]", "approver", "Let the run continue, or sign finished work off."
    ),
    CommandSpec(
        "merge", "", "approver", "Sign off, and merge the approved commit once GitHub allows it."
    ),
    CommandSpec(
        "request-changes",
        "FEEDBACK",
        "approver",
        "Send the work back to the agent, on the same branch and pull request.",
    ),
    CommandSpec(
        "reject", "[reason]", "approver", "End the ticket for good and close its pull request."
    ),
    CommandSpec("answer", "ANSWERS", "approver", "Answer questions, one numbered line each."),
    CommandSpec("deny", "[reason]", "approver", "Refuse a Confirmation; the run goes on without."),
    CommandSpec(
        "input", "ID CHOICE", "approver", "Answer an entry of Input needed.", decides=False
    ),
    CommandSpec("stop", "", "either", "End the run now, keep its work and wait."),
    CommandSpec("start", "", "write", "Hand the ticket to an agent."),
    CommandSpec("park", "", "write", "Move the ticket to Backlog, if no agent is running."),
    CommandSpec("set", "KEY=VALUE", "write", "Set a field of the ticket.", decides=False),
    CommandSpec("add-to-board", "", "write", "Put a chat on the board.", decides=False),
    CommandSpec("status", "", "either", "Say where the ticket stands.", decides=False),
    CommandSpec("help", "", "either", "List the commands.", decides=False),
)
COMMANDS = {spec.name: spec for spec in _TABLE}


class Command(Value):
    name: str
    text: str = ""
    prefixed: bool = False  # typed as `/boardbot NAME`


class Misreading(Value):
    """A comment that was meant as a command, but cannot run."""

    notice: Notice
    about: dict[str, str] = {}
    prefixed: bool = False
