"""A goal's check command, run in the sandbox after each round."""

from collections.abc import Callable

from boardbot.agents.git.checkout import Checkout
from boardbot.ticket_service import TicketService
from boardbot.tickets.events import GoalChecked
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import CheckResult

_MAX_OUTPUT = 6000


async def run(
    ticket_service: TicketService,
    ticket: Ticket,
    checkout: Checkout,
    said: Callable[[str, str], None],
    redact: Callable[[str], str],
) -> None:
    assert ticket.agent.run
    command = ticket.definition.check
    said("notice", f"$ {command}\n")
    # Of several lines, each must pass.
    argv = ["sh", "-c", 'exec sh -ec "$1" 2>&1', "sh", command]
    ran = await checkout.sandbox().run(argv, on_output=lambda _, text: said("output", text))
    output = redact(ran.stdout + ran.stderr).strip()[-_MAX_OUTPUT:]
    if ran.code:
        output = f"`{redact(command)}` failed with exit code {ran.code}.\n\n{output}".strip()
    result = CheckResult(passed=ran.code == 0, output=output)
    await ticket_service.apply(
        ticket.id,
        GoalChecked(at=ticket_service.clock(), fence=ticket.agent.run.fence, result=result),
    )
