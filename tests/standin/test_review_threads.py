THREADS = """
query { repository(owner: "acme", name: "shop") { pullRequest(number: 1) {
  reviewThreads(first: 10) { nodes {
    id isResolved isOutdated subjectType line originalLine diffSide originalStartLine
    comments(first: 10) { nodes { body diffHunk } }
  } }
} } }"""
LINES = [f"line {number}\n" for number in range(1, 31)]


async def propose(rig):
    """A pull request that changes line 10, and adds two after line 25."""
    rig.github.commit({"a.txt": "".join(LINES)})
    lines = [*LINES[:9], "ten\n", *LINES[10:25], "x\n", "y\n", *LINES[25:]]
    pull = await rig.app.propose(files={"a.txt": "".join(lines)})
    return pull["head"]["sha"], lines


async def threads(client):
    return (await client.query(THREADS))["repository"]["pullRequest"]["reviewThreads"]["nodes"]


async def test_a_thread_lies_in_the_diff_and_follows_later_pushes(rig):
    head, lines = await propose(rig)
    note = {"path": "a.txt", "body": "Hm", "commit_id": head}
    for outside in ({"line": 18}, {"line": 26, "start_line": 10}, {"line": 9, "start_line": 10}):
        assert await rig.writer.status("POST", "pulls/1/comments", **note, **outside) == 422
    removed = await rig.writer.post("pulls/1/comments", **note, line=10, side="LEFT")
    assert removed["diff_hunk"].endswith("\n line 9\n-line 10")
    for place in ({"line": 10}, {"line": 27, "start_line": 26}, {"subject_type": "file"}):
        await rig.writer.post("pulls/1/comments", **note, **place)
    rig.github.commit({"a.txt": "".join([*lines[:9], "1\n0\n", *lines[10:]])}, branch="feature")
    assert [(t["subjectType"], t["line"], t["isOutdated"]) for t in await threads(rig.app)] == [
        ("LINE", 10, False),
        ("LINE", None, True),
        ("LINE", 28, False),
        ("FILE", 1, False),
    ]


async def test_a_reply_goes_to_the_first_comment_and_makes_an_empty_review(rig):
    head, _ = await propose(rig)
    first = await rig.writer.post(
        "pulls/1/comments", path="a.txt", line=10, body="?", commit_id=head
    )
    await rig.events()
    reply = await rig.app.post(f"pulls/1/comments/{first['id']}/replies", body="Because")
    assert reply["in_reply_to_id"] == first["id"]
    assert sorted(await rig.events()) == [
        "pull_request_review.submitted",
        "pull_request_review_comment.created",
    ]
    assert [(r["state"], r["body"]) for r in await rig.app.get("pulls/1/reviews")] == [
        ("COMMENTED", "")
    ] * 2
    to_reply = f"pulls/1/comments/{reply['id']}/replies"
    assert await rig.writer.status("POST", to_reply, body="Oh") == 404
    await rig.app.do("PATCH", f"pulls/comments/{reply['id']}", body="Well")
    await rig.writer.do("DELETE", f"pulls/comments/{first['id']}")
    assert "in_reply_to_id" not in await rig.app.get(f"pulls/comments/{reply['id']}")
    assert await rig.writer.status("POST", to_reply, body="x" * 65_537) == 422
    assert await rig.writer.status("POST", to_reply, body="Oh") == 201


async def test_replies_count_as_content(rig):
    head, _ = await propose(rig)
    first = await rig.writer.post(
        "pulls/1/comments", path="a.txt", line=10, body="?", commit_id=head
    )
    rig.github.webhook_url, rig.github.faults.content_limits = None, True
    path = f"pulls/1/comments/{first['id']}/replies"
    assert [await rig.app.status("POST", path, body="!") for _ in range(81)][-2:] == [201, 403]


async def test_a_pending_review_is_hidden_until_it_is_submitted(rig):
    await propose(rig)
    await rig.events()
    notes = [{"path": "a.txt", "line": 10, "body": "Draft"}]
    review = await rig.writer.post("pulls/1/reviews", comments=notes)
    assert await rig.writer.status("POST", "pulls/1/reviews", event="APPROVE") == 422
    assert await rig.app.get("pulls/1/reviews") == await rig.app.get("pulls/1/comments") == []
    assert await threads(rig.app) == await rig.events() == []
    rig.wait(minutes=5)
    await rig.writer.post(f"pulls/1/reviews/{review['id']}/events", event="COMMENT")
    (note,) = await rig.app.get("pulls/1/comments")
    assert note["updated_at"] > note["created_at"]
    assert "pull_request_review_comment.created" in await rig.events()


async def test_resolving_needs_write_access_to_the_contents(rig):
    head, _ = await propose(rig)
    await rig.writer.post("pulls/1/comments", path="a.txt", line=10, body="?", commit_id=head)
    (thread,) = await threads(rig.app)
    narrow = await rig.installation(permissions={"pull_requests": "write", "contents": "read"})
    refused = await narrow.attempt("resolveReviewThread", threadId=thread["id"])
    assert refused["errors"][0]["type"] == "FORBIDDEN"
    await rig.app.mutate("resolveReviewThread", threadId=thread["id"])
    assert (await threads(rig.app))[0]["isResolved"]
