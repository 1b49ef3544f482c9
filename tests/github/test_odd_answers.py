"""Boards and edits, given the answers that are rare or peculiar to the real GitHub."""

import json
from datetime import UTC, datetime

import httpx
import pytest

from boardbot.github import RequestRejected
from boardbot.github.edits import edits
from boardbot.github.projects import (
    Board,
    add_card,
    changed_cards,
    column_changes,
    move_card,
    open_board,
    read_card,
    workflows,
)
from tests.github.support import API, graphql_error, ok

BOARD = Board(id="P", number=1, url="https://github.test/p", field_id="F", options={"Done": "done"})
NINE = datetime(2030, 3, 4, 9, tzinfo=UTC)


@pytest.fixture
def graphql(github):
    return github.post(f"{API}/graphql")


def sent(route, variable):
    return [json.loads(call.request.content)["variables"].get(variable) for call in route.calls]


def at(minute):
    return f"2030-03-04T09:{minute:02}:00Z"


def page(*nodes, more=None, **extra):
    return {"nodes": nodes, "pageInfo": {"hasNextPage": bool(more), "endCursor": more}} | extra


def node(**fields):
    return ok({"data": {"node": fields}})


def actor(login, kind="User"):
    return {"__typename": kind, "login": login}


def card(name, minute=1, **fields):
    return {
        "id": name,
        "updatedAt": at(minute),
        "isArchived": False,
        "project": {"id": "P"},
        "content": {"id": f"issue {name}"},
        "status": None,
    } | fields


def project(items, updated=5):
    options = [{"name": name} for name in ("To Do", "✅ Done", "Discarded")]
    return {"updatedAt": at(updated), "field": {"options": options}, "items": items}


async def test_a_board_hidden_without_an_error_is_refused(client, graphql):
    graphql.mock(ok({"data": {"repositoryOwner": {"projectV2": None}}}))
    with pytest.raises(RequestRejected, match="mona/3") as raised:
        await open_board(client, "mona", 3, ["Done"])
    assert raised.value.missing


async def test_a_card_that_we_may_not_read_hides_no_other(client, graphql):
    items = page(card("a", content=None), None, card("b"))
    graphql.mock(graphql_error("Not accessible", "FORBIDDEN", data={"node": project(items)}))
    found = await changed_cards(client, BOARD, NINE)
    assert [card.content_node_id for card in found] == [None, "issue b"]


async def test_a_forbidden_card_is_not_a_deleted_one(client, graphql):
    graphql.mock(graphql_error("Not accessible", "FORBIDDEN", data={"node": None}))
    with pytest.raises(RequestRejected):
        await read_card(client, "a")


async def test_a_move_counts_even_if_only_the_value_bears_its_time(client, graphql):
    moved = card("a", minute=1, status={"name": "To Do", "updatedAt": at(4)})
    graphql.mock(node(**project(page(moved, card("b", minute=1)))))
    [found] = await changed_cards(client, BOARD, NINE.replace(minute=4, microsecond=500))
    assert (found.item_id, found.column) == ("a", "To Do")


async def test_a_crowded_day_skips_only_closed_cards_in_last_columns(client, graphql):
    pages = [
        page(card("a", 3), more="x", totalCount=5000),
        page(card("a", 3), more="y"),
        page(card("b", 2)),
        page(card("c", 1)),
    ]
    graphql.mock(side_effect=[node(**project(items)) for items in pages])
    assert [card.item_id for card in await changed_cards(client, BOARD, NINE)] == ["c", "b", "a"]
    day, ended = "updated:>=2030-03-03", 'status:"✅ Done","Discarded"'
    assert sent(graphql, "filter") == [day, *[f"{day} -{ended}"] * 2, f"{day} {ended} is:open"]
    assert sent(graphql, "after") == [None, None, "y", None]


async def test_a_workflow_is_known_by_its_actor_when_the_flag_is_wrong(client, graphql):
    def change(who, board="P", status="Done"):
        return {
            "id": "E",
            "status": status,
            "createdAt": at(1),
            "wasAutomated": False,
            "project": board and {"id": board},
            "actor": who,
        }

    events = page(
        change(actor("github-project-automation", "Bot")),
        change(None, status=""),
        change(actor("mona"), board="another"),
        change(actor("mona"), board=None),
    )
    graphql.mock(node(timelineItems=events))
    changes = await column_changes(client, BOARD, "I", NINE)
    assert [(change.actor, change.column, change.automated) for change in changes] == [
        ("github-project-automation[bot]", "Done", True),
        (None, None, False),
    ]


async def test_a_long_history_is_read_whole_without_the_creation(client, graphql):
    def edit(who, minute):
        return {"actor": who, "at": at(minute)}

    renames = page(edit(actor("renamer"), 2))
    newer = page(edit(actor("tidy", "Bot"), 3), edit(None, 1), more="x")
    same_second = page(edit(actor("quick"), 0), edit(actor("author"), 0))
    graphql.mock(
        side_effect=[
            node(includesCreatedEdit=True, userContentEdits=edited, renames=renames)
            for edited in (newer, same_second)
        ]
    )
    found = await edits(client, "I")
    assert [edit.login for edit in found] == ["quick", None, "renamer", "tidy[bot]"]
    assert [edit.is_bot for edit in found] == [False, False, False, True]
    assert sent(graphql, "editsAfter") == [None, "x"]


@pytest.mark.parametrize(("board_changed", "points"), [(1, 1), (5, 6)])
async def test_only_a_changed_board_is_paged_through(client, graphql, board_changed, points):
    pages = [page(card(n), more=n != "f" and n, totalCount=600) for n in "abcdef"]
    graphql.mock(side_effect=[node(**project(items, board_changed)) for items in pages])
    assert await changed_cards(client, BOARD, NINE.replace(minute=2)) == []
    assert graphql.call_count == points


async def test_a_deleted_card_reads_as_none(client, graphql):
    graphql.mock(graphql_error("Could not resolve to a node", "NOT_FOUND", data={"node": None}))
    assert await read_card(client, "a") is None


async def test_a_card_is_added_and_moved_through_a_passing_outage(client, graphql):
    added = ok({"data": {"addProjectV2ItemById": {"item": {"id": "a"}}}})
    graphql.mock(side_effect=[httpx.Response(502), added, httpx.Response(502), ok({"data": {}})])
    await move_card(client, BOARD, await add_card(client, BOARD, "I"), "Done")
    assert sent(graphql, "content")[:2] == ["I", "I"]
    assert sent(graphql, "item")[2:] == ["a", "a"]
    assert sent(graphql, "option")[2:] == ["done", "done"]


async def test_workflows_are_read_past_the_first_page(client, graphql):
    first = page({"name": "Item closed", "enabled": True}, more="x")
    last = page({"name": "Auto-close issue", "enabled": False})
    graphql.mock(side_effect=[node(workflows=first), node(workflows=last)])
    assert [each.enabled for each in await workflows(client, BOARD)] == [True, False]
