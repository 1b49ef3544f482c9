"""Checks, statuses, Actions and deployments."""

import secrets

from boardbot.standin import job_log
from boardbot.standin.actions.ci import report_deployment, report_status
from boardbot.standin.errors import Json, found
from boardbot.standin.model_ci import CheckRun, Deployment, Status, WorkflowRun
from boardbot.standin.render import ci
from boardbot.standin.rest.contents import resolve
from boardbot.standin.rest.routing import REPO, Call, Reply, route

DEPLOYMENT = REPO + "/deployments/{deployment_id}"


@route("GET", REPO + "/commits/{ref}/check-runs", "checks:read")
def list_check_runs(call: Call) -> Reply:
    builds, sha = call.repo.builds, resolve(call, call.params["ref"], 422)
    checks = builds.check_runs if call.query.get("filter") == "all" else builds.latest_checks(sha)
    name = call.query.get("check_name")
    checks = [each for each in checks if each.sha == sha and name in (None, each.name)]
    checks.sort(key=lambda each: -each.id)
    return call.page(checks, lambda each: ci.check_run(call.world, call.repo, each), "check_runs")


def _check(call: Call, parameter: str) -> CheckRun:
    check = call.world.find(CheckRun, call.number(parameter))
    return found(check if check in call.repo.builds.check_runs else None)


@route("GET", REPO + "/check-runs/{check_run_id}", "checks:read")
def get_check_run(call: Call) -> Json:
    return ci.check_run(call.world, call.repo, _check(call, "check_run_id"))


@route("GET", REPO + "/check-runs/{check_run_id}/annotations", "checks:read")
def list_annotations(call: Call) -> Reply:
    check = _check(call, "check_run_id")
    return call.page(
        check.annotations, lambda each: ci.annotation(call.world, call.repo, check, each)
    )


@route("GET", REPO + "/commits/{ref}/status", "statuses:read")
def get_combined_status(call: Call) -> Reply:
    sha = resolve(call, call.params["ref"])
    statuses = call.repo.builds.latest_statuses(sha)
    states = {each.state for each in statuses}
    # With no status at all, GitHub still says `pending`.
    state = "success" if states == {"success"} else "pending"
    reply = call.page(statuses, ci.status, "statuses")
    reply.body |= {"sha": sha, "state": "failure" if states & {"failure", "error"} else state}
    return reply


@route("POST", REPO + "/statuses/{sha}", "statuses:write", "write")
def create_status(call: Call) -> Reply:
    call.choice("state", "error", "failure", "pending", "success")
    status = Status(
        **call.world.fresh(),
        sha=resolve(call, call.params["sha"], 422),
        context=call.optional("context", str) or "default",
        state=call.required("state", str),
        description=call.optional("description", str),
        target_url=call.optional("target_url", str),
    )
    report_status(call.world, call.actor, call.repo, status)
    return Reply(ci.status(status), 201)


@route("GET", REPO + "/actions/runs", "actions:read")
def list_runs(call: Call) -> Reply:
    runs = [
        run
        for run in reversed(call.repo.builds.runs)
        if call.query.get("head_sha") in (None, run.sha)
        and call.query.get("branch") in (None, run.branch)
        and call.query.get("event") in (None, run.event)
        and call.query.get("status") in (None, ci.run_status(run), run.conclusion)
        and call.query.get("check_suite_id") in (None, str(run.suite_id))
    ]
    return call.page(runs, lambda run: ci.workflow_run(call.world, call.repo, run), "workflow_runs")


def _run(call: Call) -> WorkflowRun:
    run = call.world.find(WorkflowRun, call.number("run_id"))
    return found(run if run in call.repo.builds.runs else None)


@route("GET", REPO + "/actions/runs/{run_id}", "actions:read")
def get_run(call: Call) -> Json:
    return ci.workflow_run(call.world, call.repo, _run(call))


@route("GET", REPO + "/actions/runs/{run_id}/jobs", "actions:read")
def list_jobs(call: Call) -> Reply:
    run = _run(call)
    return call.page(run.jobs, lambda job: ci.job(call.world, call.repo, run, job), "jobs")


@route("GET", REPO + "/actions/jobs/{job_id}", "actions:read")
def get_job(call: Call) -> Json:
    job = _check(call, "job_id")
    return ci.job(call.world, call.repo, found(job.run), job)


@route("GET", REPO + "/actions/jobs/{job_id}/logs", "actions:read")
def get_job_log(call: Call) -> Reply:
    job, key = _check(call, "job_id"), secrets.token_hex(16)
    found(job.run and job.conclusion)
    call.world.downloads[key] = job_log.download(job.log, job.updated_at)
    return Reply(status=302, headers={"location": f"{call.world.url}/_downloads/{key}"})


@route("GET", REPO + "/deployments", "deployments:read")
def list_deployments(call: Call) -> Reply:
    filters = [name for name in ("sha", "ref", "environment") if name in call.query]
    deployments = [
        deployment
        for deployment in reversed(call.repo.builds.deployments)
        if all(getattr(deployment, name) == call.query[name] for name in filters)
    ]
    return call.page(deployments, lambda each: ci.deployment(call.world, call.repo, each))


def _deployment(call: Call) -> Deployment:
    deployment = call.world.find(Deployment, call.number("deployment_id"))
    return found(deployment if deployment in call.repo.builds.deployments else None)


@route("GET", DEPLOYMENT + "/statuses", "deployments:read")
def list_deployment_statuses(call: Call) -> Reply:
    deployment = _deployment(call)
    statuses = deployment.statuses
    return call.page(statuses, lambda each: ci.deployment_status(call.world, deployment, each))


@route("POST", DEPLOYMENT + "/statuses", "deployments:write", "write")
def create_deployment_status(call: Call) -> Reply:
    deployment = _deployment(call)
    states = ("error", "failure", "inactive", "in_progress", "queued", "pending", "success")
    call.choice("state", *states)
    state, description = call.required("state", str), call.optional("description", str) or ""
    status = report_deployment(call.world, call.actor, call.repo, deployment, state, description)
    return Reply(ci.deployment_status(call.world, deployment, status), 201)
