"""What a ticket's page offers apart from its checkpoint: only what the rules would accept."""

from dataclasses import dataclass, replace

from boardbot.tickets import view
from boardbot.tickets.events import WorkRepo
from boardbot.tickets.model.values import Mode, Stage, TicketType
from boardbot.tickets.rules import commands, fields
from boardbot.web.pages.dry_run import DryRun
from boardbot.web.pages.forms import label_of

# Stands for any repository that the viewer may name.
_ELSEWHERE = WorkRepo(name="another/repository", repository_id=-1, can_write=True, leaks=False)


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    value: str  # empty if the ticket does not set it
    default: str
    choices: list[str] | None  # None if it takes any text
    is_open: bool


def landing_buttons(rules: DryRun) -> dict[str, str]:
    """Labels by command, for merging, updating and stopping."""
    ticket, labels = rules.viewer.ticket, {}
    if ticket.open_pull:
        if ticket.review.sign_off:
            labels[commands.MERGE] = "Merge"
        labels[commands.UPDATE] = "Update the branch"
    if ticket.agent.run and rules.viewer.writes:
        labels[commands.STOP] = "Stop the run"
    elif ticket.code.merge or ticket.wants_update:
        labels[commands.STOP] = f"Cancel the {'merge' if ticket.code.merge else 'update'}"
    return {command.name: label for command, label in labels.items() if rules.accepts(command)}


def move_buttons(rules: DryRun) -> dict[str, str]:
    """Labels by command, for starting and parking."""
    ticket = rules.viewer.ticket
    is_finished = ticket.stage.ended or ticket.stage is Stage.REVIEW
    start = "Run now" if view.next_tick(ticket) else "Start again" if is_finished else "Start"
    labels = {commands.START: start, commands.PARK: "Park"}
    return {command.name: label for command, label in labels.items() if rules.accepts(command)}


def settable_fields(rules: DryRun) -> list[Field]:
    """Every field, or none if the viewer can change none."""
    viewer, policy = rules.viewer, rules.viewer.repository.policy
    if not viewer.actor.can_write:
        return []
    rules = replace(rules, work_repos=(*rules.work_repos, _ELSEWHERE))
    choices: dict[str, list[str]] = {
        "type": list(TicketType),
        "mode": list(Mode),
        "agent": list(rules.agents),
    }
    defaults = {
        "type": TicketType.TASK,
        "mode": policy.first_mode,
        "repo": viewer.repository.full_name,
        "base": None if viewer.works_elsewhere else policy.base or viewer.repository.default_branch,
        "agent": policy.agent,
        "model": policy.model,
        "thinking": policy.thinking,
    }

    def field(key: str) -> Field:
        value = str(getattr(viewer.ticket.fields, key) or "")
        tried = [*map(str, choices.get(key, [_ELSEWHERE.name]))]
        taken = [each for each in tried if rules.accepts(commands.SET, f"{key}={each}")]
        unchanged = value or (defaults[key] if key == "type" else "")
        return Field(
            key=key,
            label=label_of(key),
            value=value,
            default=str(defaults[key] or ""),
            choices=[*dict.fromkeys(filter(None, [*taken, value]))] if key in choices else None,
            is_open=any(each != unchanged for each in taken) or _can_reset(rules, key, value),
        )

    found = [field(key) for key in fields.KEYS]
    return found if any(each.is_open for each in found) else []


def _can_reset(rules: DryRun, key: str, value: str) -> bool:
    is_default_type = key == "type" and value == TicketType.TASK
    return bool(value) and not is_default_type and rules.accepts(commands.SET, f"{key}=default")
