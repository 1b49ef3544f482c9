"""A turn's context: what surrounds the request, as prompt text and as images."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from boardbot.agents import instruction_files, prompts
from boardbot.agents.adapters.turn import Attached
from boardbot.agents.catalog import Agent
from boardbot.agents.git.checkout import Checkout
from boardbot.github.attachments import Image
from boardbot.tickets.model.context import Excerpt, Missed, Obstacle
from boardbot.tickets.model.ticket import Ticket

MAX_COMMENT = 20_000
MAX_EARLIER = 50_000
MAX_LINKED = 6000
MAX_INSTRUCTIONS = 32_000
_MAX_NAMED = 20  # of the things that were missed


@dataclass
class Background:
    """What GitHub has around a ticket, reduced to what its agent may read."""

    parent: Excerpt | None = None
    earlier: list[Excerpt] = field(default_factory=list)  # oldest first
    earlier_unread: int = 0  # comments too old to be fetched
    left_out: int = 0  # outsiders' earlier comments
    linked: dict[str, Excerpt] = field(default_factory=dict)  # by the link's name
    missed: list[Missed] = field(default_factory=list)
    images: list[str] = field(default_factory=list)  # the most pressing first
    new: set[str] = field(default_factory=set)  # the links and images since the last turn


class Surroundings(Protocol):
    """Reads one ticket's context from GitHub, and notes on the ticket what it could not."""

    async def background(self) -> Background: ...

    async def images(
        self, addresses: Sequence[str], accepted: bool
    ) -> Mapping[str, Image | Obstacle]: ...


OpenSurroundings = Callable[[Ticket], Awaitable[Surroundings]]


@dataclass(frozen=True)
class Briefing:
    labels: Sequence[str] = ()
    base: str = ""
    instructions: Mapping[str, str] = field(default_factory=dict)
    background: Background = field(default_factory=Background)
    surroundings: Surroundings | None = None

    def text(self, resumed: bool) -> str:
        """The sections for a prompt. A resumed conversation gets only what is new."""
        known = self.background
        earlier, room = list[Excerpt](), MAX_EARLIER
        for comment in reversed(known.earlier):
            if (room := room - min(len(comment.text), MAX_COMMENT) - 200) < 0:
                break
            earlier.insert(0, comment)
        return prompts.fill(
            "context.md.j2",
            resumed=resumed,
            briefing=self,
            earlier=earlier,
            earlier_cut=len(known.earlier) - len(earlier) + known.earlier_unread,
            linked=[known.linked[name] for name in self._due(list(known.linked), resumed)],
            missed=[each for each in known.missed if self._due([each.name], resumed)][:_MAX_NAMED],
            max_comment=MAX_COMMENT,
            max_linked=MAX_LINKED,
            max_instructions=MAX_INSTRUCTIONS,
        )

    async def attach(self, resumed: bool, accepted: bool) -> Attached:
        """The turn's images, which are fetched only for an agent that accepts them."""
        addresses = self._due(self.background.images, resumed)
        if not addresses or self.surroundings is None:
            return Attached()
        fetched = await self.surroundings.images(addresses, accepted)
        images = {name: each for name, each in fetched.items() if isinstance(each, Image)}
        missed = [(name, each) for name, each in fetched.items() if isinstance(each, Obstacle)]
        text = prompts.fill("images.md.j2", given=list(images), missed=missed, most=_MAX_NAMED)
        return Attached(text, list(images.values()))

    def _due(self, names: Sequence[str], resumed: bool) -> list[str]:
        return [name for name in names if not resumed or name in self.background.new]


async def gather(
    ticket: Ticket, checkout: Checkout, agent: Agent, open_surroundings: OpenSurroundings | None
) -> Briefing:
    """The briefing for a ticket that has its whole history."""
    start = checkout.start_point
    surroundings = await open_surroundings(ticket) if open_surroundings else None
    return Briefing(
        labels=ticket.context.team_labels,
        base=start.base_branch,
        instructions=await instruction_files.read(checkout.mirror.git, start.base, agent.loads),
        background=await surroundings.background() if surroundings else Background(),
        surroundings=surroundings,
    )
