"""The three forms of plan, and what makes each one valid."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from boardbot.tickets.model.values import Value

MAX_MARKDOWN = 200_000
NodeId = Annotated[str, StringConstraints(min_length=1, max_length=60)]


class Node(Value):
    id: NodeId
    label: str = Field(min_length=1, max_length=200)
    kind: Literal["start", "action", "decision", "end"] = "action"
    detail: str = Field(default="", max_length=2000)


class Edge(Value):
    source: NodeId
    target: NodeId
    label: str = Field(default="", max_length=100)


class Graph(Value):
    """Behaviour as a flow. It begins at its `start` nodes, or at its first node if it has none."""

    nodes: tuple[Node, ...] = Field(min_length=1, max_length=100)
    edges: tuple[Edge, ...] = Field(default=(), max_length=200)

    @model_validator(mode="after")
    def _is_one_flow(self) -> Self:
        onward: dict[str, list[str]] = {}
        for node in self.nodes:
            if node.id in onward:
                raise ValueError(f"two nodes have the id {node.id!r}")
            onward[node.id] = []
        for edge in self.edges:
            for end in (edge.source, edge.target):
                if end not in onward:
                    raise ValueError(f"an edge names {end!r}, which is not a node")
            onward[edge.source].append(edge.target)
        for node in self.nodes:
            if node.kind == "decision" and len(onward[node.id]) < 2:
                raise ValueError(f"decision {node.id!r} needs at least two edges out")
        frontier = [node.id for node in self.nodes if node.kind == "start"] or [self.nodes[0].id]
        while frontier:
            frontier += onward.pop(frontier.pop(), [])
        if onward:
            raise ValueError(f"no edge leads from the start to {', '.join(onward)}")
        return self


class Plan(Value):
    """Markdown, with a graph in `flow_plan` and a page in `spa_plan`."""

    markdown: str = Field(default="", max_length=MAX_MARKDOWN)
    graph: Graph | None = None
    html: str = Field(default="", max_length=1_000_000)
