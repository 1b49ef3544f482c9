"""What CI and deploy tooling report."""

from collections.abc import Sequence
from zlib import crc32

from boardbot.standin import render
from boardbot.standin.actions.merges import run_auto_merges
from boardbot.standin.hooks import announce
from boardbot.standin.model import Account, Repo
from boardbot.standin.model_ci import (
    PASSED,
    Annotation,
    CheckRun,
    Deployment,
    DeploymentStatus,
    Status,
    WorkflowRun,
)
from boardbot.standin.render import ci
from boardbot.standin.world import World


def report_check(
    world: World,
    repo: Repo,
    sha: str,
    name: str,
    conclusion: str | None,
    summary: str = "",
    run: WorkflowRun | None = None,
    log: str = "",
    annotations: Sequence[Annotation] = (),
) -> CheckRun:
    """Finish the check of this name that is in progress in its suite, or else start another."""
    running = (each for each in repo.builds.latest_checks(sha) if each.conclusion is None)
    check = next((each for each in running if (each.run, each.name) == (run, name)), None)
    if check is None:
        check = world.add(CheckRun(**world.fresh(), name=name, sha=sha, conclusion=None, run=run))
        repo.builds.check_runs.append(check)
    check.conclusion, check.summary, check.log = conclusion, summary, log
    check.annotations = list(annotations)
    check.updated_at = world.now()
    action = "completed" if conclusion else "created"
    shown = ci.check_run(world, repo, check)
    announce(world, f"check_run.{action}", world.actions, repo, check_run=shown)
    run_auto_merges(world, repo)
    return check


def report_status(world: World, sender: Account, repo: Repo, status: Status) -> None:
    repo.builds.statuses.append(status)
    branches = [
        {"name": name, "commit": {"sha": sha}, "protected": repo.is_protected(name)}
        for name, sha in repo.branches.items()
        if sha == status.sha
    ]
    parts = ci.status(status) | {"sha": status.sha, "branches": branches}
    parts["commit"] = render.commit(world, repo, repo.git.commit(status.sha))
    announce(world, "status", sender, repo, name=repo.full_name, **parts)
    run_auto_merges(world, repo)


def find_or_start_run(
    world: World,
    repo: Repo,
    name: str,
    sha: str,
    branch: str,
    event: str,
    actor: Account,
    *,
    rerun: bool = False,
) -> WorkflowRun:
    """Give the workflow's unfinished run on a commit, another attempt at it, or a new run."""
    earlier = [each for each in repo.builds.runs if each.name == name]
    run = next((each for each in earlier[::-1] if (each.sha, each.event) == (sha, event)), None)
    if run and run.conclusion is None:
        return run
    if run and (rerun or (run.conclusion == "action_required" and not run.jobs)):
        run.attempt, run.conclusion = run.attempt + 1, None
        return run
    if rerun:
        raise ValueError(f"{name} has not run on {sha}")
    run = WorkflowRun(
        **world.fresh(),
        name=name,
        number=len(earlier) + 1,
        workflow_id=crc32(name.encode()),
        sha=sha,
        branch=branch,
        event=event,
        actor=actor,
        conclusion=None,
    )
    repo.builds.runs.append(world.add(run))
    return run


def report_job(
    world: World,
    repo: Repo,
    run: WorkflowRun,
    name: str,
    conclusion: str | None,
    log: str = "",
    annotations: Sequence[Annotation] = (),
) -> None:
    """Start or finish a job. The run finishes with its last job."""
    job = report_check(world, repo, run.sha, name, conclusion, "", run, log, annotations)
    run.jobs = [*(each for each in run.jobs if each.name != name), job]
    endings = [each.conclusion for each in run.jobs]
    if conclusion and all(endings):
        failures = (each for each in endings if each and each not in PASSED)
        finish_run(
            world, repo, run, next(failures, "success" if "success" in endings else conclusion)
        )


def finish_run(world: World, repo: Repo, run: WorkflowRun, conclusion: str) -> None:
    run.conclusion, run.updated_at = conclusion, world.now()
    shown = ci.workflow_run(world, repo, run)
    workflow = {"id": run.workflow_id, "name": run.name, "path": shown["path"]}
    parts = {"workflow_run": shown, "workflow": workflow}
    announce(world, "workflow_run.completed", run.actor, repo, **parts)


def report_deployment(
    world: World, sender: Account, repo: Repo, deployment: Deployment, state: str, description: str
) -> DeploymentStatus:
    status = DeploymentStatus(**world.fresh(), state=state, description=description, creator=sender)
    deployment.statuses.insert(0, status)
    deployment.updated_at = world.now()
    if state != "inactive":
        parts = {
            "deployment": ci.deployment(world, repo, deployment),
            "deployment_status": ci.deployment_status(world, deployment, status),
        }
        announce(world, "deployment_status.created", sender, repo, **parts)
    return status
