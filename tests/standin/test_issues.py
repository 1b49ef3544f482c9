"""Issues, labels, comments and links."""

from urllib.parse import quote

from tests.standin.rig import SHOP


def names(things, key="name"):
    return [thing[key] for thing in things]


async def test_opening_with_labels_announces_each(rig):
    await rig.writer.open(labels=["todo", "bug"])
    assert await rig.events() == ["issues.opened", "issues.labeled", "issues.labeled"]


async def test_only_a_template_labels_a_strangers_issue(rig):
    assert (await rig.stranger.open(labels=["todo"]))["labels"] == []
    assert await rig.stranger.status("POST", "issues/1/labels", labels=["todo"]) == 403
    number = rig.github.open_from_template("stranger", "Bug", labels=["todo"])
    assert names(await rig.app.get(f"issues/{number}/labels")) == ["todo"]


async def test_labels_ignore_case_and_may_hold_slashes(rig):
    await rig.writer.open()
    await rig.app.post("labels", name="area/Cart", color="00ff00")
    assert await rig.app.status("POST", "labels", name="AREA/cart") == 422
    assert await rig.app.status("POST", "labels", name="x" * 51) == 422
    await rig.triager.do("PUT", "issues/1/labels", labels=["area/cart", "new"])
    assert names(await rig.app.get("labels")) == ["area/Cart", "new"]
    assert (await rig.app.get("labels/NEW"))["name"] == "new"
    path = f"issues/1/labels/{quote('area/Cart', safe='')}"
    assert names(await rig.app.do("DELETE", path)) == ["new"]
    assert await rig.app.status("DELETE", path) == 404


async def test_a_label_can_be_renamed_and_archived(rig):
    await rig.writer.open(labels=["old", "other"])
    assert await rig.app.status("PATCH", "labels/old", new_name="OTHER") == 422
    await rig.app.do("PATCH", "labels/old", new_name="new", color="ff0000", archived=True)
    assert names(await rig.app.get("issues/1/labels")) == ["new", "other"]
    assert await rig.app.status("POST", "issues", title="Late", labels=["new"]) == 422


async def test_text_has_limits(rig):
    await rig.writer.open("x" * 256)
    assert await rig.app.status("POST", "issues", title="x" * 257) == 422
    assert await rig.app.status("POST", "issues/1/comments", body="x" * 65_536) == 201
    assert await rig.app.status("POST", "issues/1/comments", body="x" * 65_537) == 422


async def test_bad_input_is_refused(rig):
    rig.github.record = False
    assert await rig.writer.status("POST", "issues", body="No title") == 422
    assert await rig.writer.status("POST", "issues", title=["list"]) == 422
    assert await rig.writer.status("GET", "issues?since=yesterday") == 422
    assert await rig.writer.status("GET", "nothing") == 404
    assert (
        await rig.http.post(f"{rig.github.api_url}{SHOP}/issues", content="{")
    ).status_code == 400
    assert await rig.events() == []


async def test_an_author_edits_and_closes_only_their_own(rig):
    await rig.stranger.open(body="Old")
    await rig.writer.open()
    await rig.events()
    await rig.stranger.do("PATCH", "issues/1", title="New", body="New", state="closed")
    edited, closed = await rig.deliveries()
    assert edited.payload["changes"] == {"title": {"from": "Add a total"}, "body": {"from": "Old"}}
    assert closed.payload["issue"]["state_reason"] == "completed"
    assert await rig.stranger.status("PATCH", "issues/2", state="closed") == 403
    assert await rig.triager.status("PATCH", "issues/2", title="No") == 403


async def test_events_name_their_actors(rig):
    await rig.writer.open()
    await rig.triager.post("issues/1/labels", labels=["todo"])
    await rig.admin.post("issues/1/assignees", assignees=["write", "stranger"])
    await rig.admin.do("DELETE", "issues/1/assignees", assignees=["write"])
    await rig.writer.do("PATCH", "issues/1", state="closed", state_reason="not_planned")
    await rig.app.do("PATCH", "issues/1", state="open")
    events = await rig.app.get("issues/1/events")
    assert [(each["event"], each["actor"]["login"]) for each in events] == [
        ("labeled", "triage"),
        ("assigned", "admin"),
        ("unassigned", "admin"),
        ("closed", "write"),
        ("reopened", "boardbot[bot]"),
    ]
    assert names(await rig.app.get("issues/events"), "id") == names(events, "id")[::-1]


async def test_a_writer_can_edit_the_apps_comment(rig):
    await rig.writer.open()
    comment = await rig.app.post("issues/1/comments", body="- [ ] yes")
    path = f"issues/comments/{comment['id']}"
    assert await rig.triager.status("PATCH", path, body="No") == 403
    await rig.writer.do("PATCH", path, body="- [x] yes")
    assert (await rig.app.get(path))["body"] == "- [x] yes"
    payload = (await rig.deliveries())[-1].payload
    assert payload["changes"] == {"body": {"from": "- [ ] yes"}}
    assert (payload["sender"]["login"], payload["comment"]["user"]["type"]) == ("write", "Bot")
    history = "lastEditedAt editor { login } userContentEdits(first: 9) { nodes { diff } }"
    query = f"query($id: ID!) {{ node(id: $id) {{ ... on IssueComment {{ {history} }} }} }}"
    node = (await rig.app.query(query, id=comment["node_id"]))["node"]
    assert node["editor"] == {"login": "write"}
    assert names(node["userContentEdits"]["nodes"], "diff") == ["- [x] yes", "- [ ] yes"]
    await rig.writer.do("DELETE", path)
    assert await rig.app.status("GET", path) == 404


async def test_since_finds_what_changed(rig):
    await rig.writer.open("Old")
    await rig.writer.open("Busy")
    await rig.writer.post("issues/2/comments", body="Early")
    rig.wait(minutes=5)
    await rig.writer.post("issues/2/comments", body="Late")
    since = "since=2030-01-01T12:05:00Z"
    assert names(await rig.app.get(f"issues?{since}"), "title") == ["Busy"]
    assert names(await rig.app.get(f"issues/2/comments?{since}"), "body") == ["Late"]
    newest = await rig.app.get("issues/comments?sort=updated&direction=desc")
    assert names(newest, "body") == ["Late", "Early"]


async def test_reacting_twice_leaves_one_reaction(rig):
    issue = await rig.writer.open()
    comment = await rig.writer.post("issues/1/comments", body="/approve")
    for path in ("issues/1/reactions", f"issues/comments/{comment['id']}/reactions"):
        assert [await rig.app.status("POST", path, content="+1") for _ in range(2)] == [201, 200]
        assert names(await rig.app.get(path), "content") == ["+1"]
    await rig.app.mutate("addReaction", subjectId=issue["node_id"], content="EYES")
    assert (await rig.app.get("issues/1"))["reactions"]["eyes"] == 1


async def test_a_lock_keeps_out_all_but_writers(rig):
    await rig.writer.open()
    await rig.writer.do("PUT", "issues/1/lock", lock_reason="spam")
    people = (rig.app, rig.triager, rig.writer)
    statuses = [await each.status("POST", "issues/1/comments", body="Hi") for each in people]
    assert statuses == [403, 403, 201]
    await rig.writer.do("DELETE", "issues/1/lock")
    assert await rig.app.status("POST", "issues/1/comments", body="Hi") == 201


async def test_deleted_is_410_and_transferred_is_301(rig):
    target = rig.github.add_repo("acme/site")
    first, second = await rig.writer.open(), await rig.writer.open("Moving")
    await rig.writer.post("issues/2/comments", body="Comes along")
    await rig.events()
    refused = await rig.writer.attempt("deleteIssue", issueId=first["node_id"])
    assert refused["errors"][0]["type"] == "FORBIDDEN"
    await rig.admin.mutate("deleteIssue", issueId=first["node_id"])
    await rig.admin.mutate("transferIssue", issueId=second["node_id"], repositoryId=target.node_id)
    assert await rig.events() == ["issues.deleted", "issues.transferred", "issues.opened"]
    assert await rig.app.status("GET", "issues/1") == 410
    moved = await rig.app.send("GET", "issues/2/comments")
    comments = await rig.app.get(moved.headers["location"].removeprefix(rig.github.api_url))
    assert (moved.status_code, names(comments, "body")) == (301, ["Comes along"])


async def test_sub_issues_are_linked_by_id(rig):
    parent = await rig.writer.open()
    child = await rig.app.open("Child", parent_issue_id=parent["id"])
    assert (await rig.events())[2:] == [
        "sub_issues.sub_issue_added",
        "sub_issues.parent_issue_added",
    ]
    assert (await rig.app.get("issues/2/parent"))["number"] == 1
    assert await rig.app.status("POST", "issues/2/sub_issues", sub_issue_id=1) == 404
    assert await rig.app.status("POST", "issues/2/sub_issues", sub_issue_id=parent["id"]) == 422
    await rig.app.do("PATCH", "issues/2", state="closed")
    assert (await rig.app.get("issues/1"))["sub_issues_summary"]["percent_completed"] == 100
    await rig.app.do("DELETE", "issues/1/sub_issue", sub_issue_id=child["id"])
    assert await rig.app.get("issues/1/sub_issues") == []
    await rig.app.post("issues/1/sub_issues", sub_issue_id=child["id"])
    assert names(await rig.app.get("issues/1/sub_issues"), "number") == [2]


async def test_sub_issues_nest_eight_deep(rig):
    issue = await rig.writer.open()
    for _ in range(7):
        issue = await rig.writer.open(parent_issue_id=issue["id"])
    assert await rig.app.status("POST", "issues", title="9", parent_issue_id=issue["id"]) == 422


async def test_only_open_blockers_count(rig):
    await rig.writer.open()
    blocker = await rig.writer.open("First")
    await rig.writer.post("issues/1/dependencies/blocked_by", issue_id=blocker["id"])
    assert names(await rig.app.get("issues/2/dependencies/blocking"), "number") == [1]
    await rig.writer.do("PATCH", "issues/2", state="closed")
    summary = (await rig.app.get("issues/1"))["issue_dependencies_summary"]
    assert (summary["blocked_by"], summary["total_blocked_by"]) == (0, 1)
    await rig.writer.do("DELETE", f"issues/1/dependencies/blocked_by/{blocker['id']}")
    assert await rig.app.get("issues/1/dependencies/blocked_by") == []
