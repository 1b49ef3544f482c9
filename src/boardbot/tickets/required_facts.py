"""Which facts an act needs. Each costs a call to GitHub, so few are fetched."""

import contextlib

from boardbot.tickets import events as e
from boardbot.tickets import tags
from boardbot.tickets.access import is_approver, may_move
from boardbot.tickets.decide import decide
from boardbot.tickets.draft import Refusal
from boardbot.tickets.issue_form import read_form
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import fields
from boardbot.tickets.rules.commands import Fact, spec_of


def access(act: e.UserEvent, ticket: Ticket | None, policy: Policy) -> bool:
    match act:
        case e.Opened():
            return ticket is None and act.origin == "person"
        case e.Labeled(label=label):
            return bool(tags.target_of(label, policy) or fields.from_label(label, policy))
        case e.CommentChanged():
            return bool(act.ticked or act.unticked)
        case e.Closed():
            return ticket is not None and not ticket.stage.ended
    return not isinstance(act, e.Unlabeled | e.Edited | e.Reopened)


def branch(act: e.UserEvent, ticket: Ticket, policy: Policy) -> bool:
    """Whether the act may sign work off, or be the close that comes with a merge."""
    if not ticket.code.work or not ticket.open_pull:
        return False
    if isinstance(act, e.Closed):
        return True
    wants = _command_needs(act, Fact.BRANCH) or _target(act, policy) in (Stage.DONE, Stage.REVIEW)
    return wants and (may_move(act.by) or is_approver(act.by, policy))


def text(act: e.UserEvent, ticket: Ticket, policy: Policy) -> bool:
    """Whether the act may freeze a request that it does not carry."""
    freezes = _command_needs(act, Fact.REQUEST) or _target(act, policy) not in (None, Stage.PARKED)
    freezes |= isinstance(act, e.Released)
    heard = may_move(act.by) or is_approver(act.by, policy)
    return freezes and heard and act.text is None and ticket.request is None


def own_pull(act: e.UserEvent, ticket: Ticket, policy: Policy) -> bool:
    """Whether the act may have an agent read a pull request that is never checked out."""
    starts = _command_needs(act, Fact.REQUEST) or _target(act, policy) in (
        Stage.QUEUED,
        Stage.RUNNING,
    )
    heard = may_move(act.by) or is_approver(act.by, policy)
    return starts and heard and bool(ticket.code.pull_ticket and ticket.code.pull_ticket.read_only)


def repositories(act: e.UserEvent, ticket: Ticket | None, policy: Policy) -> set[str]:
    """The repositories that the act names in a `repo` field, or would set an agent to work in."""
    labels = act.labels if isinstance(act, e.Opened) else ()
    labels = (act.label,) if isinstance(act, e.Labeled) else labels
    labels += tuple(ticket.github.unread_labels) if ticket else ()
    settings = [setting for label in labels if (setting := fields.from_label(label, policy))]
    for command in act.commands if isinstance(act, e.Commanded) else ():
        if Fact.FIELDS in spec_of(command).facts:
            with contextlib.suppress(Refusal):
                settings += fields.from_command(command.text).items()
    names = {fields.repository_name(value) for key, value in settings if key == "repo"}
    if ticket and ticket.fields.repo:
        names.add(ticket.fields.repo)
    if ticket is None or ticket.request is None:
        doubted = ticket.checkpoint.request if ticket and ticket.checkpoint else None
        for unread in filter(None, [act.text or (ticket.text if ticket else None), doubted]):
            names |= {fields.repository_name(read_form(unread.body).line("repo"))} - {""}
    return names


def skills(act: e.UserEvent, ticket: Ticket | None, policy: Policy) -> Ticket | None:
    """The ticket as the act would leave it, if it sets commands to run.

    Only the rules can say which repository and branch the form, labels and `/set` add up to.
    """
    if ticket and ticket.request and not _sets_field(act, policy):
        return None
    if ticket is None and not isinstance(act, e.Opened):
        return None
    after = decide(ticket, act, policy).ticket
    is_new = ticket is None or ticket.request is None or ticket.definition != after.definition
    return after if is_new and after.request and after.definition.commands else None


def _sets_field(act: e.UserEvent, policy: Policy) -> bool:
    if isinstance(act, e.Labeled):
        return fields.from_label(act.label, policy) is not None
    return _command_needs(act, Fact.FIELDS)


def _command_needs(act: e.UserEvent, fact: Fact) -> bool:
    return isinstance(act, e.Commanded) and any(fact in spec_of(c).facts for c in act.commands)


def _target(act: e.UserEvent, policy: Policy) -> Stage | None:
    if isinstance(act, e.Labeled):
        return tags.target_of(act.label, policy)
    return policy.board.stage_of(act.column or "") if isinstance(act, e.Dragged) else None
