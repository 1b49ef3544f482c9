"""What resolvers share: the caller, what they can see, and the table of resolvers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from boardbot.standin import access
from boardbot.standin.errors import Refusal
from boardbot.standin.model import (
    Account,
    Comment,
    Issue,
    IssueEvent,
    Node,
    Repo,
    Review,
    ReviewComment,
    ReviewThread,
)
from boardbot.standin.model_projects import Field, Item, Project, StatusChange, View, Workflow
from boardbot.standin.world import Caller, World

N = TypeVar("N", bound=Node)
F = TypeVar("F", bound=Callable[..., Any])

RESOLVERS: dict[str, Callable[..., Any]] = {}


def resolves(*names: str) -> Callable[[F], F]:
    """Register for `Type.field`, or for `field` on every type.

    A resolver gets the parent, the context and its arguments in snake case. One for a connection
    returns the whole list. A field with no resolver reads the attribute of the same name.
    """

    def register(resolver: F) -> F:
        RESOLVERS.update(dict.fromkeys(names, resolver))
        return resolver

    return register


@dataclass(frozen=True)
class Context:
    world: World
    caller: Caller
    rate_limit: dict[str, Any]

    @property
    def actor(self) -> Account:
        return self.caller.account

    def can_see(self, node: Node) -> bool:
        match node:
            case Repo():
                return access.can_see(self.caller, node)
            case Issue():
                return self.can_see(node.repo)
            case Comment() | IssueEvent():
                return self.can_see(node.issue)
            case Review():
                return self.can_see(node.pull) and node.is_shown_to(self.actor)
            case ReviewComment():
                return self.can_see(node.review)
            case ReviewThread():
                return self.can_see(node.pull)
            case Project():
                return access.can_see_board(self.caller, node)
            case Item() | Field() | View() | Workflow() | StatusChange():
                return self.can_see(node.project)
        return isinstance(node, Account)

    def node(self, kind: type[N], id: str) -> N:
        node = self.world.nodes.get(id)
        if not isinstance(node, kind) or not self.can_see(node):
            raise Refusal(404, f"Could not resolve to a node with the global id of '{id}'")
        return node
