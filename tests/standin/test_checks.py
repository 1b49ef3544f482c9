"""Check suites, annotations, logs and how checks count towards a merge."""

import pytest


async def checks(rig):
    return (await rig.app.get("commits/feature/check-runs"))["check_runs"]


async def conclusions(rig):
    return [each["conclusion"] for each in await checks(rig)]


async def refusal(rig):
    reply = await rig.app.send("PUT", "pulls/1/merge")
    assert reply.status_code == 405
    return reply.json()["message"]


async def test_a_retriggered_workflow_leaves_its_old_failure_listed(rig):
    rig.github.protect(required_checks=["test"])
    sha = (await rig.app.propose())["head"]["sha"]
    rig.github.workflow_run("feature", "failure")
    rig.github.workflow_run("feature", "success")
    assert await conclusions(rig) == ["success", "failure"]
    new, old = (await rig.app.get(f"actions/runs?head_sha={sha}"))["workflow_runs"]
    suites = [each["check_suite"]["id"] for each in await checks(rig)]
    assert suites == [new["check_suite_id"], old["check_suite_id"]]
    assert new["workflow_id"] == old["workflow_id"]
    assert len({*suites, new["id"], old["id"]}) == 4
    assert await rig.app.status("PUT", "pulls/1/merge") == 200


async def test_a_rerun_replaces_the_job_in_its_suite(rig):
    await rig.app.propose()
    run = rig.github.workflow_run("feature", "failure")
    assert rig.github.workflow_run("feature", "success", rerun=True) == run
    assert (await rig.app.get(f"actions/runs/{run}"))["run_attempt"] == 2
    rig.github.check_run("feature", "test", "failure")
    rig.github.check_run("feature", "test", "neutral")
    assert await conclusions(rig) == ["neutral", "success"]


async def test_everything_that_bears_a_required_name_must_pass(rig):
    rig.github.protect(required_checks=["test"])
    await rig.app.propose()
    assert await refusal(rig) == 'Required status check "test" is expected.'
    rig.github.workflow_run("feature", None, name="Backend")
    rig.github.workflow_run("feature", "success", name="Frontend")
    assert await refusal(rig) == 'Required status check "test" is in progress.'
    rig.github.workflow_run("feature", "failure", name="Backend")
    rig.github.commit_status("feature", "test", "success")
    assert await conclusions(rig) == ["success", "failure"]
    assert await refusal(rig) == 'Required status check "test" is failing.'


@pytest.mark.parametrize(
    ("conclusion", "status"),
    [
        ("skipped", 200),
        ("neutral", 200),
        ("action_required", 405),
        ("cancelled", 405),
        ("timed_out", 405),
    ],
)
async def test_only_some_endings_satisfy_a_required_check(rig, conclusion, status):
    rig.github.protect(required_checks=["test"])
    await rig.app.propose()
    rig.github.check_run("feature", "test", conclusion)
    assert await rig.app.status("PUT", "pulls/1/merge") == status


async def test_a_run_that_awaits_approval_has_no_checks_until_it_starts(rig):
    await rig.app.propose()
    path = f"actions/runs/{rig.github.workflow_run('feature', 'action_required', job=None)}"
    assert await checks(rig) == []
    assert (await rig.app.get(path))["conclusion"] == "action_required"
    for job in ("lint", "test"):
        rig.github.workflow_run("feature", None, job=job)
    rig.github.workflow_run("feature", "failure", job="lint")
    assert (await rig.app.get(path))["status"] == "in_progress"
    rig.github.workflow_run("feature", "success", job="test")
    assert (await rig.app.get(path))["conclusion"] == "failure"


async def test_a_failure_has_annotations_and_lies_far_from_the_end_of_its_log(rig):
    await rig.app.propose()
    notes = [{"path": "feature.txt", "line": 2, "message": "3 != 4"}]
    rig.github.workflow_run(
        "feature", "failure", log="FAILED", cleanup_lines=400, annotations=notes
    )
    (check,) = await checks(rig)
    assert check["output"]["annotations_count"] == 1
    (note,) = await rig.app.get(f"check-runs/{check['id']}/annotations")
    assert (note["path"], note["start_line"], note["message"]) == ("feature.txt", 2, "3 != 4")
    redirect = await rig.app.send("GET", f"actions/jobs/{check['id']}/logs")
    log = (await rig.http.get(redirect.headers["location"])).text
    assert log.startswith("\ufeff2030-01-01T12:00:00.0000000Z ##[group]")
    lines = [line[29:] for line in log[1:].splitlines()]
    failed = lines.index("FAILED")
    assert lines[failed + 1].startswith("##[error]")
    assert len(lines) - failed > 400


async def test_played_ci_meets_every_new_head(rig):
    rig.github.play_ci("lint", "test")
    await rig.app.propose()
    await rig.app.propose("other")
    assert await conclusions(rig) == [None, None]
    assert rig.github.finish_ci("failure", ref="feature") == 2
    assert await conclusions(rig) == ["failure", "failure"]
    assert [rig.github.finish_ci(), rig.github.finish_ci()] == [2, 0]
    rig.github.play_ci("test", conclusion="success")
    rig.github.commit({"more.txt": "1"}, branch="feature")
    assert await conclusions(rig) == ["success"]
    rig.github.play_ci()
    rig.github.commit({"more.txt": "2"}, branch="feature")
    assert await conclusions(rig) == []
