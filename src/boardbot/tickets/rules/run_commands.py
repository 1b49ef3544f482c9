"""What a run reports of the repository's `setup` and `verify` commands."""

from boardbot.tickets import events as e
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.rules.runs import live_run


def commands_slow(draft: Draft, event: e.CommandsSlow) -> None:
    live_run(draft).slow_commands = event.commands


def verify_passed(draft: Draft, event: e.VerifyPassed) -> None:
    draft.ticket.code.verified = event.verified
    if failure := event.verified.base_failure:
        draft.tell_agent(NoteKind.VERIFY, failure.output, about=failure.branch)
