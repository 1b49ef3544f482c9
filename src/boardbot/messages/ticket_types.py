"""What the status comment and the replies say about each type of ticket, and about intake."""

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


def status_line(ticket: Ticket, policy: Policy) -> str | None:
    """The status line that a ticket's type or origin gives it, when no checkpoint is open."""
    start, stage = phrases.command(commands.START, policy), ticket.stage
    if ticket.intake and stage is Stage.PARKED:
        return _intake(ticket.intake, start)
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
    if epic.parts and all(sub_issue.ended for sub_issue in epic.parts):
        return f"All its sub-issues have ended. Add more, or send it to review with {start}."
    if not epic.started:
        return f"{about} {start} starts those that people with write access wrote."
    return (
        f"{about} A new sub-issue starts {JOIN_AFTER.seconds // 60} minutes after it is added, "
        "if its author and whoever added it have write access."
    )


def _intake(intake: IntakeState, start: str) -> str | None:
    rule = f"the intake rule {escape.code(intake.rule)}"
    if intake.duplicate_of:
        return f"By {rule}, this repeats #{intake.duplicate_of}. {start} starts it anyway."
    if intake.due_at is None:
        return None
    why = f"Over the hourly cap of {rule}" if intake.over_cap else f"Settling under {rule}"
    return f"{why}, until {phrases.moment(intake.due_at)}. {start} starts it now."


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


def show_progress(document: Document, ticket: Ticket, policy: Policy) -> None:
    if ticket.epic:
        _show_sub_issues(document, ticket.epic, policy)
    if ticket.loop:
        _show_results(document, ticket.loop)


def tally(epic: Epic) -> str:
    done = sum(sub_issue.completed for sub_issue in epic.parts)
    dropped = sum(sub_issue.ended for sub_issue in epic.parts) - done
    return f"{done} of {len(epic.parts)} done" + (f", {dropped} dropped" if dropped else "")


def _show_sub_issues(document: Document, epic: Epic, policy: Policy) -> None:
    def line(sub_issue: SubIssue) -> str:
        if sub_issue.ended:
            state = "done" if sub_issue.completed else "dropped"
        else:
            state = (
                policy.board.columns[sub_issue.stage]
                if sub_issue.stage
                else "open, not a ticket here"
            )
        if sub_issue.added and sub_issue.stage is Stage.PARKED:
            state += ", just added"
        if sub_issue.blocked_by:
            state += f", blocked by {phrases.series([f'#{n}' for n in sub_issue.blocked_by])}"
        return (
            f"- {f'#{sub_issue.number}' if sub_issue.number else 'In another repository'} · {state}"
        )

    if epic.cycle:
        document.say(f"⚠️ A dependency cycle: {' → '.join(f'#{number}' for number in epic.cycle)}")
    document.fold(f"Sub-issues ({tally(epic)})", grouped(map(line, epic.parts)), is_open=True)


def _show_results(document: Document, loop: Loop) -> None:
    def blocks(result: TickResult) -> list[str]:
        outcome = {
            "finished": "no changes",
            "changed": f"changes in #{result.number}" if result.number else "made changes",
            "skipped": "ticks are skipped from here, while earlier changes wait for review",
        }[result.outcome]
        head = f"**{phrases.moment(result.at)}** · {outcome}"
        return [head, *map(sanitize.quoted, sanitize.blocks(result.text))]

    if loop.open_changes:
        document.say(f"Changes to review: {phrases.series([f'#{n}' for n in loop.open_changes])}")
    if loop.results:
        *earlier, latest = loop.results
        document.fold("Latest result", blocks(latest), is_open=True)
        document.fold(
            "Earlier results", [b for result in reversed(earlier) for b in blocks(result)]
        )
