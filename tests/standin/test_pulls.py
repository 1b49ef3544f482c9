"""Pull requests, reviews, merges and CI."""

import pytest

from tests.standin.rig import SHOP


async def state(rig, number=1):
    return (await rig.app.get(f"pulls/{number}"))["mergeable_state"]


async def test_a_head_has_one_pull_request_and_needs_commits(rig):
    await rig.app.propose()
    for head, message in (("feature", "already exists"), ("main", "No commits")):
        reply = await rig.app.send("POST", "pulls", title="Again", head=head, base="main")
        assert reply.status_code == 422
        assert message in reply.json()["errors"][0]["message"]


async def test_a_pull_request_follows_its_branch(rig):
    await rig.app.propose()
    await rig.events()
    sha = rig.github.commit({"feature.txt": "one\n", "README.md": None}, branch="feature")
    await rig.app.do("PATCH", "pulls/1", body="More")
    await rig.app.post("issues/1/labels", labels=["todo"])
    actions = ["synchronize", "edited", "labeled"]
    assert await rig.events() == ["push", *(f"pull_request.{each}" for each in actions)]
    assert (await rig.app.get("pulls/1/commits"))[-1]["sha"] == sha
    files = {each["filename"]: each["status"] for each in await rig.app.get("pulls/1/files")}
    assert files == {"README.md": "removed", "feature.txt": "added"}
    assert "pull_request" in (await rig.app.get("issues"))[0]


async def test_deleting_the_branch_closes_it_for_good(rig):
    await rig.app.propose()
    await rig.app.do("PATCH", "pulls/1", state="closed")
    assert (await rig.app.do("PATCH", "pulls/1", state="open"))["state"] == "open"
    await rig.writer.do("DELETE", "git/refs/heads/feature")
    assert (await rig.app.get("pulls/1"))["state"] == "closed"
    assert await rig.app.status("PATCH", "pulls/1", state="open") == 422


@pytest.mark.parametrize(("method", "parents"), [("merge", 2), ("squash", 1), ("rebase", 1)])
async def test_merging_joins_both_sides_and_closes_issues(rig, method, parents):
    await rig.writer.open()
    rig.github.commit({"list.txt": "a\nb\nc\nd\ne\n"})
    pull = await rig.app.propose(files={"list.txt": "A\nb\nc\nd\ne\n"}, body="Closes #1")
    rig.github.commit({"list.txt": "a\nb\nc\nd\nE\n"})
    await rig.events()
    merged = await rig.app.do("PUT", "pulls/2/merge", sha=pull["head"]["sha"], merge_method=method)
    assert await rig.events() == ["pull_request.closed", "issues.closed", "push"]
    tip = await rig.app.get("commits/main")
    assert (tip["sha"], len(tip["parents"])) == (merged["sha"], parents)
    raw = await rig.app.send("GET", "contents/list.txt", {"Accept": "application/vnd.github.raw"})
    assert raw.text == "A\nb\nc\nd\nE\n"
    assert await rig.app.status("GET", "pulls/2/merge") == 204
    newer = await rig.app.send("GET", "pulls/2", {"X-GitHub-Api-Version": "2026-03-10"})
    assert "merge_commit_sha" not in newer.json()


async def test_merges_are_refused_for_githubs_reasons(rig):
    pull = await rig.app.propose()
    rig.github.allow_merges("squash")
    assert (await rig.app.get(SHOP))["allow_merge_commit"] is False
    assert await rig.app.status("PUT", "pulls/1/merge") == 405
    assert await rig.triager.status("PUT", "pulls/1/merge", merge_method="squash") == 403
    rig.github.commit({"feature.txt": "later\n"}, branch="feature")
    assert await rig.app.status("PUT", "pulls/1/merge", sha=pull["head"]["sha"]) == 409
    rig.github.commit({"feature.txt": "clash\n"})
    rig.github.faults.unknown_mergeable = 1
    assert [await state(rig), await state(rig)] == ["unknown", "dirty"]
    assert await rig.app.status("PUT", "pulls/1/merge", merge_method="squash") == 405


async def test_protection_wants_checks_and_a_writers_review(rig):
    rig.github.protect(required_checks=["test"], required_reviews=1)
    await rig.app.propose()
    rig.github.check_run("feature", "test", "success")
    await rig.stranger.post("pulls/1/reviews", event="APPROVE")
    assert await state(rig) == "blocked"
    await rig.writer.post("pulls/1/reviews", event="APPROVE")
    assert await state(rig) == "clean"
    rig.github.commit_status("feature", "lint", "failure")
    assert await state(rig) == "unstable"
    rig.github.protect(up_to_date=True)
    rig.github.commit({"other.txt": "x"})
    assert await state(rig) == "behind"


async def test_a_review_carries_inline_comments(rig):
    await rig.app.propose()
    assert await rig.app.status("POST", "pulls/1/reviews", event="APPROVE") == 422
    notes = [{"path": "feature.txt", "line": 2, "body": "Round this"}]
    review = await rig.writer.post("pulls/1/reviews", event="REQUEST_CHANGES", comments=notes)
    assert (await rig.deliveries())[-1].payload["review"]["state"] == "changes_requested"
    path = f"pulls/1/reviews/{review['id']}"
    await rig.writer.do("PUT", path, body="See the note")
    assert await rig.app.get("pulls/1/reviews") == [await rig.app.get(path)]
    (note,) = await rig.app.get(f"{path}/comments")
    assert (note["path"], note["line"], note["body"]) == ("feature.txt", 2, "Round this")
    assert await rig.app.get("pulls/1/comments") == [note]


async def test_an_asynchronous_merge_is_polled(rig):
    await rig.app.propose()
    rig.github.faults.merge_polls = 1
    accepted = await rig.app.send("PUT", "pulls/1/merge-async", merge_method="merge")
    assert accepted.status_code == 202
    assert await rig.app.status("PUT", "pulls/1/merge-async", merge_method="merge") == 409
    path = f"pulls/1/merge-async/{accepted.json()['details']['uuid']}"
    assert [(await rig.app.get(path))["status"] for _ in range(2)] == ["pending", "merged"]
    assert await rig.app.status("PUT", "pulls/1/merge-async", merge_method="merge") == 200


async def test_a_queue_merges_or_throws_out(rig):
    rig.github.protect(merge_queue=True)
    pull = await rig.app.propose()
    assert await rig.app.status("PUT", "pulls/1/merge") == 405
    await rig.events()
    for leave in ("by hand", "failing", "passing"):
        await rig.app.do("PUT", "pulls/1/merge-async", merge_action="default")
        if leave == "by hand":
            await rig.app.mutate("dequeuePullRequest", id=pull["node_id"])
        else:
            rig.github.advance_merge_queue(passes=leave == "passing")
        assert (await rig.app.get("pulls/1"))["merged"] is (leave == "passing")
    left = [each for each in await rig.deliveries() if each.name == "pull_request.dequeued"]
    assert [each.payload["reason"] for each in left] == ["MANUAL", "CI_FAILURE", "MERGE"]


async def test_auto_merge_waits_for_checks(rig):
    pull = {"pullRequestId": (await rig.app.propose())["node_id"]}
    refused = await rig.app.attempt("enablePullRequestAutoMerge", **pull)
    assert "clean status" in refused["errors"][0]["message"]
    rig.github.protect(required_checks=["test"])
    await rig.app.mutate("enablePullRequestAutoMerge", **pull)
    await rig.app.mutate("disablePullRequestAutoMerge", **pull)
    await rig.app.mutate("enablePullRequestAutoMerge", **pull)
    rig.github.check_run("feature", "test", None)
    assert not (await rig.app.get("pulls/1"))["merged"]
    rig.github.check_run("feature", "test", "success")
    assert (await rig.app.get("pulls/1"))["merged_by"]["login"] == "boardbot[bot]"


async def test_a_fork_may_reuse_a_branch_name(rig):
    await rig.app.propose()
    rig.github.fork("stranger")
    theirs = {"branch": "feature", "by": "stranger", "repo": "stranger/shop"}
    rig.github.commit({"fork.txt": "1"}, **theirs)
    await rig.stranger.post("pulls", title="Mine", head="stranger:feature", base="main")
    sha = rig.github.commit({"fork.txt": "2"}, **theirs)
    assert [each["number"] for each in await rig.app.get("pulls?head=acme:feature")] == [1]
    assert sha in (await rig.git("ls-remote", rig.app.remote(), "refs/pull/2/head"))[1]
    rig.github.check_run(sha, "test", "success")
    assert (await rig.deliveries())[-1].payload["check_run"]["pull_requests"] == []


async def test_a_failed_job_leads_to_its_log(rig):
    await rig.app.propose()
    run_id = rig.github.workflow_run("feature", "failure", log="FAILED test_total")
    assert (await rig.events())[-2:] == ["check_run.completed", "workflow_run.completed"]
    (check,) = (await rig.app.get("commits/feature/check-runs"))["check_runs"]
    assert await rig.app.get(f"check-runs/{check['id']}") == check
    (run,) = (await rig.app.get("actions/runs?status=failure"))["workflow_runs"]
    assert await rig.app.get(f"actions/runs/{run_id}") == run
    (job,) = (await rig.app.get(f"actions/runs/{run_id}/jobs"))["jobs"]
    assert await rig.app.get(f"actions/jobs/{check['id']}") == job
    redirect = await rig.app.send("GET", f"actions/jobs/{job['id']}/logs")
    assert redirect.status_code == 302
    assert "Z FAILED test_total\n" in (await rig.http.get(redirect.headers["location"])).text


async def test_no_status_at_all_is_pending(rig):
    combined = await rig.app.get("commits/main/status")
    assert (combined["state"], combined["total_count"]) == ("pending", 0)
    path = f"statuses/{combined['sha']}"
    assert await rig.app.status("POST", path, state="success") == 403
    for reported in ("failure", "success"):
        await rig.writer.post(path, state=reported)
        assert (await rig.app.get("commits/main/status"))["state"] == reported


async def test_an_inactive_deployment_is_not_announced(rig):
    path = f"deployments/{rig.github.deploy('failure')}/statuses"
    await rig.writer.post(path, state="inactive")
    assert await rig.events() == ["deployment_status.created"]
    assert [each["state"] for each in await rig.app.get(path)] == ["inactive", "failure"]
    assert len(await rig.app.get("deployments?environment=production")) == 1


async def test_a_draft_cannot_merge_until_it_is_marked_ready(rig):
    pull = await rig.app.propose()
    await rig.app.mutate("convertPullRequestToDraft", pullRequestId=pull["node_id"])
    assert await rig.app.status("PUT", "pulls/1/merge") == 405
    await rig.app.mutate("markPullRequestReadyForReview", pullRequestId=pull["node_id"])
    assert await rig.app.status("PUT", "pulls/1/merge") == 200
