"""Who may do what."""

from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Value
from boardbot.tickets.policy import Policy


class Actor(Value):
    """Someone who acted. They have no access until GitHub has been asked."""

    login: str
    is_bot: bool = False
    can_write: bool = False
    is_admin: bool = False
    teams: frozenset[str] = frozenset()  # those of `approvers` that they belong to

    @property
    def is_board_automation(self) -> bool:
        return self.login.removesuffix("[bot]") == "github-project-automation"


def may_move(actor: Actor) -> bool:
    return actor.can_write and not actor.is_bot


def is_approver(actor: Actor, policy: Policy) -> bool:
    if actor.is_bot:
        return False
    if not policy.approvers:
        return actor.can_write
    return not {actor.login.casefold(), *actor.teams}.isdisjoint(policy.approvers)


def may_approve(actor: Actor, ticket: Ticket, policy: Policy) -> bool:
    is_author = actor.login.casefold() == ticket.issue.author.casefold()
    return is_approver(actor, policy) and not (policy.exclude_requester and is_author)


def is_review_bot(actor: Actor, policy: Policy) -> bool:
    names = {name.removesuffix("[bot]") for name in policy.review_bots}
    return actor.is_bot and actor.login.casefold().removesuffix("[bot]") in names
