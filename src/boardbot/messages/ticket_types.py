"""What the record and the replies say about each type of ticket, and about intake."""

from zoneinfo import ZoneInfo

from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, grouped
from boardbot.messages import phrases
from boardbot.tickets import view
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import Epic, IntakeState, Loop, SubIssue, TickResult
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands
from boardbot.tickets.rules.types.epics import JOIN_AFTER


def situation(ticket: Ticket, policy: Policy) -> str | None:
    """Where a ticket with no open checkpoint stands, if its type or origin has a say in that."""
    start, stage = phrases.command(commands.START, policy), ticket.stage
    if ticket.intake and stage is Stage.PARKED:
        return _arrival(ticket.intake, start)
    if ticket.epic and stage in (Stage.PARKED, Stage.QUEUED, Stage.RUNNING):
        return _epic(ticket.epic, start)
    if ticket.loop and stage is Stage.PARKED:
        return f"Paused: nothing ticks until someone says {start}."
    if ticket.loop and stage is Stage.REVIEW:
        return f"Nothing ticks. {start} resumes the loop, and closing the issue ends it."
    if due := view.next_tick(ticket):
        zone = ticket.definition.zone
        return (
            f"Next tick: {due.astimezone(ZoneInfo(zone)):%a %Y-%m-%d %H:%M} {escape.plain(zone)}. "
            f"{start} runs one now, and {phrases.command(commands.PARK, policy)} pauses the loop."
        )
    if ticket.type is TicketType.CHAT and stage is Stage.WAITING:
        return "Each comment from someone with write access gets an answer."
    return None


def _epic(epic: Epic, start: str) -> str:
    about = "An epic gets no agent, and goes to review once all its sub-issues have ended."
    if epic.parts and all(part.ended for part in epic.parts):
        return f"All its sub-issues have ended. Add more, or send it to review with {start}."
    if not epic.started:
        return f"{about} {start} starts those that people with write access wrote."
    return (
        f"{about} A new sub-issue starts {JOIN_AFTER.seconds // 60} minutes after it is added, "
        "if its author and whoever added it have write access."
    )


def _arrival(arrival: IntakeState, start: str) -> str | None:
    rule = f"the intake rule {escape.code(arrival.rule)}"
    if arrival.duplicate_of:
        return f"By {rule}, this repeats #{arrival.duplicate_of}. {start} starts it anyway."
    if arrival.due_at is None:
        return None
    why = f"Over the hourly cap of {rule}" if arrival.over_cap else f"Settling under {rule}"
    return f"{why}, until {phrases.moment(arrival.due_at)}. {start} starts it now."


def facts(ticket: Ticket, policy: Policy) -> list[str]:
    found = [] if ticket.type is TicketType.TASK else [f"Type `{ticket.type}`"]
    definition = ticket.definition
    if loop := ticket.loop:
        found += [f"Schedule {escape.code(definition.schedule)}", phrases.count(loop.ticks, "tick")]
        if loop.step is not None:
            found.append(f"Step {loop.step + 1} of {len(definition.steps)}")
    if ticket.goal:
        found.append(f"{ticket.goal.rounds} of {view.round_cap(ticket, policy)} rounds used")
    if definition.check:
        found.append(f"Check {escape.code(definition.check)}")
    if ticket.code.pull_ticket and ticket.code.pull_ticket.read_only:
        found.append("Read only: nothing is pushed to this branch")
    return found


def show_progress(page: Document, ticket: Ticket, policy: Policy) -> None:
    if ticket.epic:
        _show_parts(page, ticket.epic, policy)
    if ticket.loop:
        _show_results(page, ticket.loop)


def tally(epic: Epic) -> str:
    done = sum(part.completed for part in epic.parts)
    dropped = sum(part.ended for part in epic.parts) - done
    return f"{done} of {len(epic.parts)} done" + (f", {dropped} dropped" if dropped else "")


def _show_parts(page: Document, epic: Epic, policy: Policy) -> None:
    def line(part: SubIssue) -> str:
        if part.ended:
            stands = "done" if part.completed else "dropped"
        else:
            stands = policy.board.columns[part.stage] if part.stage else "open, not a ticket here"
        if part.added and part.stage is Stage.PARKED:
            stands += ", just added"
        if part.blocked_by:
            stands += f", blocked by {phrases.series([f'#{n}' for n in part.blocked_by])}"
        return f"- {f'#{part.number}' if part.number else 'In another repository'} · {stands}"

    if epic.cycle:
        page.say(f"⚠️ A dependency cycle: {' → '.join(f'#{number}' for number in epic.cycle)}")
    page.fold(f"Sub-issues ({tally(epic)})", grouped(map(line, epic.parts)), is_open=True)


def _show_results(page: Document, loop: Loop) -> None:
    def blocks(result: TickResult) -> list[str]:
        outcome = {
            "finished": "no changes",
            "changed": f"changes in #{result.number}" if result.number else "made changes",
            "skipped": "ticks are skipped from here, while earlier changes wait for review",
        }[result.outcome]
        head = f"**{phrases.moment(result.at)}** · {outcome}"
        return [head, *map(sanitize.quoted, sanitize.blocks(result.text))]

    if loop.open_changes:
        page.say(f"Changes to review: {phrases.series([f'#{n}' for n in loop.open_changes])}")
    if loop.results:
        *earlier, latest = loop.results
        page.fold("Latest result", blocks(latest), is_open=True)
        page.fold("Earlier results", [b for result in reversed(earlier) for b in blocks(result)])
