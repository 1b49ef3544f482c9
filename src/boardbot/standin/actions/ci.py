"""What CI and deploy tooling report."""

from boardbot.standin import render
from boardbot.standin.actions.merges import run_auto_merges
from boardbot.standin.hooks import announce
from boardbot.standin.model import Account, Repo
from boardbot.standin.model_ci import CheckRun, Deployment, DeploymentStatus, Status, WorkflowRun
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
) -> CheckRun:
    """Finish the check of this name that is in progress, or else start another."""
    running = (each for each in repo.builds.latest_checks(sha) if each.conclusion is None)
    check = next((each for each in running if each.name == name), None)
    if check is None:
        check = world.add(CheckRun(**world.fresh(), name=name, sha=sha, conclusion=None))
        repo.builds.check_runs.append(check)
    check.conclusion, check.summary, check.run, check.log = conclusion, summary, run, log
    check.updated_at = world.now()
    action = "completed" if conclusion else "created"
    shown = ci.check_run(world, repo, check)
    announce(world, f"check_run.{action}", world.actions, repo, check_run=shown)
    run_auto_merges(world, repo)
    return check


def report_status(world: World, sender: Account, repo: Repo, status: Status) -> None:
    repo.builds.statuses.append(status)
    branches = [
        {"name": name, "commit": {"sha": sha}, "protected": name in repo.protections}
        for name, sha in repo.branches.items()
        if sha == status.sha
    ]
    parts = ci.status(status) | {"sha": status.sha, "branches": branches}
    parts["commit"] = render.commit(world, repo, repo.git.commit(status.sha))
    announce(world, "status", sender, repo, name=repo.full_name, **parts)
    run_auto_merges(world, repo)


def report_run(world: World, repo: Repo, run: WorkflowRun, job: str, log: str) -> None:
    repo.builds.runs.append(world.add(run))
    run.jobs.append(report_check(world, repo, run.sha, job, run.conclusion, run=run, log=log))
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
