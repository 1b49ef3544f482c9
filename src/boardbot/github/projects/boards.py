"""Opening an existing board, or creating one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import structlog
from pydantic import BaseModel, ConfigDict

from boardbot.github.client import Client
from boardbot.github.errors import RequestRejected
from boardbot.github.nodes import Node, dig, listed, login, next_cursor, not_found, walk
from boardbot.github.projects.columns import exactly, matching, with_missing

log = structlog.get_logger()

_STATUS = """
fragment Status on ProjectV2SingleSelectField { id name options { id name color description } }
"""
_OPEN = """
query OpenBoard($owner: String!, $number: Int!) {
  repositoryOwner(login: $owner) {
    ... on ProjectV2Owner {
      projectV2(number: $number) {
        id number url
        fields(first: 100) { nodes { ...Status } }
        views(first: 100) { nodes { layout } }
      }
    }
  }
}
"""
_LIST = """
query ListBoards($owner: String!, $after: String) {
  viewer { login }
  repositoryOwner(login: $owner) {
    id
    ... on ProjectV2Owner {
      projectsV2(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { number title readme creator { __typename login } }
      }
    }
  }
}
"""
_CREATE = """
mutation CreateBoard($owner: ID!, $title: String!) {
  createProjectV2(input: {ownerId: $owner, title: $title}) { projectV2 { number title } }
}
"""
_NAME = """
mutation NameBoard($project: ID!, $title: String!, $readme: String!) {
  updateProjectV2(input: {projectId: $project, title: $title, readme: $readme}) { projectV2 { id } }
}
"""
_ADD_VIEW = """
mutation AddBoardView($project: ID!) {
  createProjectV2View(input: {projectId: $project, name: "Board", layout: BOARD_LAYOUT}) {
    projectV2View { id }
  }
}
"""
_CREATE_STATUS = """
mutation CreateStatus($project: ID!, $options: [ProjectV2SingleSelectFieldOptionInput!]) {
  createProjectV2Field(
    input: {
      projectId: $project, name: "Status", dataType: SINGLE_SELECT, singleSelectOptions: $options
    }
  ) { projectV2Field { ...Status } }
}
"""
_SET_COLUMNS = """
mutation SetColumns($field: ID!, $options: [ProjectV2SingleSelectFieldOptionInput!]) {
  updateProjectV2Field(input: {fieldId: $field, singleSelectOptions: $options}) {
    projectV2Field { ...Status }
  }
}
"""
_WORKFLOWS = """
query Workflows($project: ID!, $after: String) {
  node(id: $project) {
    ... on ProjectV2 {
      workflows(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { name enabled }
      }
    }
  }
}
"""

Arrange = Callable[[Sequence[Node], Sequence[str]], list[Node]]


class Board(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    number: int
    url: str
    field_id: str
    options: dict[str, str]  # from a column, as boardbot spells it, to its option's id


@dataclass(frozen=True)
class Workflow:
    name: str
    enabled: bool


async def open_board(client: Client, owner: str, number: int, columns: Sequence[str]) -> Board:
    """Open an organisation's or user's board, and add missing columns. No card loses its value."""
    return await _arrange(client, await _project(client, owner, number), columns, with_missing)


async def create_board(
    client: Client, owner: str, title: str, marker: str, columns: Sequence[str]
) -> Board:
    """Make the board that `marker` stands for, or finish or open the one made before.

    A new project can be given only a title, so the marker starts there. The last step moves
    it to the readme, after which the board is its users' to change.
    """
    owner_id, made = await _made_before(client, owner, marker)
    if made is None:
        created = await client.graphql(_CREATE, {"owner": owner_id, "title": f"{title} {marker}"})
        made = dig(created, "createProjectV2", "projectV2")
    if not _is_unfinished(made, marker):
        return await open_board(client, owner, made["number"], columns)
    project = await _project(client, owner, made["number"])
    board = await _arrange(client, project, columns, exactly)
    await _ensure_board_view(client, project)
    readme = f"boardbot made this board. It finds it again by the last line here.\n\n{marker}"
    named = {"project": board.id, "title": title, "readme": readme}
    await client.graphql(_NAME, named, idempotent=True)
    return board


async def workflows(client: Client, board: Board) -> list[Workflow]:
    nodes = walk(client, _WORKFLOWS, {"project": board.id}, "node", "workflows")
    return [Workflow(node["name"], node["enabled"]) async for node in nodes]


async def _project(client: Client, owner: str, number: int) -> Node:
    data = await client.graphql(_OPEN + _STATUS, {"owner": owner, "number": number})
    project: Node | None = (data["repositoryOwner"] or {}).get("projectV2")
    if project is None:
        raise not_found(f"project {owner}/{number} does not exist, or is out of our reach")
    return project


async def _arrange(
    client: Client, project: Node, columns: Sequence[str], arrange: Arrange
) -> Board:
    status = next((f for f in listed(project["fields"]) if f.get("name") == "Status"), None)
    if status is None:
        variables = {"project": project["id"], "options": arrange([], columns)}
        data = await client.graphql(_CREATE_STATUS + _STATUS, variables)
        status = dig(data, "createProjectV2Field", "projectV2Field")
    elif (options := arrange(status["options"], columns)) != status["options"]:
        # This replaces every option: one sent without its id would be wiped from its cards.
        variables = {"field": status["id"], "options": options}
        data = await client.graphql(_SET_COLUMNS + _STATUS, variables, idempotent=True)
        status = dig(data, "updateProjectV2Field", "projectV2Field")
    return Board(
        id=project["id"],
        number=project["number"],
        url=project["url"],
        field_id=status["id"],
        options={c: option["id"] for c in columns if (option := matching(status["options"], c))},
    )


async def _made_before(client: Client, owner: str, marker: str) -> tuple[str, Node | None]:
    """The owner's id, and our oldest project with this marker. Search lags, so list them all."""
    ours, after = [], None
    while True:
        data = await client.graphql(_LIST, {"owner": owner, "after": after})
        projects = dig(data, "repositoryOwner", "projectsV2")
        ours += [p for p in listed(projects) if _is_ours(p, marker, data["viewer"]["login"])]
        if not (after := next_cursor(projects)):
            return data["repositoryOwner"]["id"], min(ours, key=lambda p: p["number"], default=None)


def _is_ours(project: Node, marker: str, viewer: str) -> bool:
    """Whether boardbot made this board. Markers can be copied, so the creator must match too."""
    if login(project["creator"]) not in (None, viewer, f"{viewer}[bot]"):
        return False
    return _is_unfinished(project, marker) or marker in (project["readme"] or "").splitlines()


def _is_unfinished(project: Node, marker: str) -> bool:
    return bool(project["title"].endswith(f" {marker}"))


async def _ensure_board_view(client: Client, project: Node) -> None:
    if any(view["layout"] == "BOARD_LAYOUT" for view in listed(project["views"])):
        return
    try:
        await client.graphql(_ADD_VIEW, {"project": project["id"]})
    except RequestRejected as rejection:
        # Older servers cannot make views, and the project works as a table without one.
        log.warning("board_view_not_created", board=project["url"], cause=str(rejection))
