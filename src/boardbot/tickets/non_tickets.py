"""Commands and labels on an issue or pull request that is not a ticket yet."""

from boardbot.tickets import intake_rules, notices, tags
from boardbot.tickets.access import may_move
from boardbot.tickets.effects import Effect, React, Reply
from boardbot.tickets.events import Commanded, Labeled, UserEvent
from boardbot.tickets.notices import Notice
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules.commands import ASK, HELP, spec_of
from boardbot.tickets.rules.streaks import MAX_REPLIES


def is_for_boardbot(event: Commanded | Labeled, policy: Policy) -> bool:
    if isinstance(event, Labeled):
        is_tag = not event.by.is_bot and tags.target_of(event.label, policy) is not None
        return is_tag or intake_rules.is_only_label(event.label, policy)
    if event.by.is_bot:
        return False
    if event.misreading:
        return event.misreading.prefixed
    return any(command.prefixed or spec_of(command).makes_ticket for command in event.commands)


def makes_ticket(event: Commanded | Labeled, policy: Policy) -> bool:
    if isinstance(event, Labeled):
        return may_move(event.by) or intake_rules.is_only_label(event.label, policy)
    return may_move(event.by) and any(spec_of(command).makes_ticket for command in event.commands)


def admits_issue(event: Labeled, policy: Policy) -> bool:
    return intake_rules.is_only_label(event.label, policy)


def admits_pull(event: UserEvent, labels: list[str], policy: Policy) -> bool:
    if not isinstance(event, Labeled):
        return may_move(event.by)
    is_tag = tags.target_of(event.label, policy) is not None
    return is_tag and may_move(event.by) and not intake_rules.is_left_alone(labels, policy)


def as_move(event: Labeled, policy: Policy) -> Labeled:
    """Turn a writer's `only_label` into the label of the stage where new tickets start."""
    if not may_move(event.by) or tags.target_of(event.label, policy):
        return event
    label = policy.label_prefix + tags.STAGE_LABELS[policy.first_stage]
    return event.model_copy(update={"label": label})


def refuse(event: UserEvent, notice: Notice) -> list[Effect]:
    """Reply to a refused command. A label gets no reply: it may not be meant for boardbot."""
    return [Reply.of(notice, to=event.by.login)] if isinstance(event, Commanded) else []


def reply_limit(event: Commanded) -> int:
    """How many replies an issue may have had, this one included. Then a reaction is left."""
    return 1 if any(spec_of(command) is ASK for command in event.commands) else MAX_REPLIES


def respond(event: Commanded) -> list[Effect]:
    # With no ticket to remember them by, people without access get a reaction every time.
    if not may_move(event.by):
        return [React(source=event.source, accepted=False)]
    if event.misreading:
        return [Reply.to_misreading(event.misreading, to=event.by.login)]
    notice = notices.Help() if spec_of(event.commands[0]) is HELP else notices.NotATicket()
    return [Reply.of(notice, to=event.by.login)]
