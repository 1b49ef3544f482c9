"""Checks, statuses, workflow runs and deployments."""

from boardbot.standin.errors import Json
from boardbot.standin.model import Repo
from boardbot.standin.model_ci import (
    Annotation,
    CheckRun,
    Deployment,
    DeploymentStatus,
    Status,
    WorkflowRun,
)
from boardbot.standin.render.accounts import account, api_url, ids, stamp, times, web_url
from boardbot.standin.render.pulls import pull_url
from boardbot.standin.world import World

_ACTIONS_APP = {"id": 15368, "slug": "github-actions", "name": "GitHub Actions"}
_OTHER_APP = {"id": 15369, "slug": "other-ci", "name": "Other CI"}


def _pulls_at(world: World, repo: Repo, sha: str) -> list[Json]:
    """The pull requests whose head is this commit. GitHub leaves out those from forks."""
    home = {"id": repo.id, "name": repo.name, "url": api_url(world, repo)}
    return [
        {
            "id": pull.pull_id,
            "number": pull.number,
            "url": pull_url(world, pull),
            "head": {"ref": pull.head_ref, "sha": pull.head_sha, "repo": home},
            "base": {"ref": pull.base_ref, "sha": pull.base_sha, "repo": home},
        }
        for pull in repo.pulls.values()
        if pull.head_sha == sha and pull.head_repo is repo and pull.state == "open"
    ]


def _progress(world: World, repo: Repo, check: CheckRun) -> Json:
    page = f"actions/runs/{check.run.id}/job/{check.id}" if check.run else f"runs/{check.id}"
    return ids(check) | {
        "name": check.name,
        "head_sha": check.sha,
        "status": "completed" if check.conclusion else "in_progress",
        "conclusion": check.conclusion,
        "started_at": stamp(check.created_at),
        "completed_at": stamp(check.updated_at) if check.conclusion else None,
        "html_url": f"{web_url(world, repo)}/{page}",
    }


def check_run(world: World, repo: Repo, check: CheckRun) -> Json:
    shown, url = _progress(world, repo, check), f"{api_url(world, repo)}/check-runs/{check.id}"
    return shown | {
        "url": url,
        "details_url": shown["html_url"],
        "output": {
            "title": None,
            "summary": check.summary or None,
            "text": None,
            "annotations_count": len(check.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "app": _ACTIONS_APP if check.run else _OTHER_APP,
        "check_suite": {"id": repo.builds.suite_id(check)},
        "pull_requests": _pulls_at(world, repo, check.sha),
    }


def annotation(world: World, repo: Repo, check: CheckRun, annotation: Annotation) -> Json:
    return {
        "path": annotation.path,
        "blob_href": f"{web_url(world, repo)}/blob/{check.sha}/{annotation.path}",
        "start_line": annotation.line,
        "end_line": annotation.line,
        "start_column": None,
        "end_column": None,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
        "raw_details": None,
    }


def job(world: World, repo: Repo, run: WorkflowRun, check: CheckRun) -> Json:
    return _progress(world, repo, check) | {
        "url": f"{api_url(world, repo)}/actions/jobs/{check.id}",
        "check_run_url": f"{api_url(world, repo)}/check-runs/{check.id}",
        "run_id": run.id,
        "workflow_name": run.name,
        "head_branch": run.branch,
    }


def status(status: Status) -> Json:
    return times(status) | {
        "id": status.id,
        "context": status.context,
        "state": status.state,
        "description": status.description,
        "target_url": status.target_url,
    }


def run_status(run: WorkflowRun) -> str:
    return "completed" if run.conclusion else "in_progress"


def workflow_run(world: World, repo: Repo, run: WorkflowRun) -> Json:
    home = ids(repo) | {"name": repo.name, "full_name": repo.full_name}
    return {
        **ids(run),
        **times(run),
        "name": run.name,
        "display_title": repo.git.commit(run.sha).message.partition("\n")[0],
        "path": f".github/workflows/{run.name.lower()}.yml",
        "workflow_id": run.workflow_id,
        "run_number": run.number,
        "run_attempt": run.attempt,
        "check_suite_id": run.suite_id,
        "event": run.event,
        "head_sha": run.sha,
        "head_branch": run.branch,
        "status": run_status(run),
        "conclusion": run.conclusion,
        "actor": account(world, run.actor),
        "url": f"{api_url(world, repo)}/actions/runs/{run.id}",
        "jobs_url": f"{api_url(world, repo)}/actions/runs/{run.id}/jobs",
        "html_url": f"{web_url(world, repo)}/actions/runs/{run.id}",
        "repository": home,
        "head_repository": home,
        "pull_requests": _pulls_at(world, repo, run.sha),
    }


def deployment(world: World, repo: Repo, deployment: Deployment) -> Json:
    return {
        **ids(deployment),
        **times(deployment),
        "url": f"{api_url(world, repo)}/deployments/{deployment.id}",
        "sha": deployment.sha,
        "ref": deployment.ref,
        "task": "deploy",
        "environment": deployment.environment,
        "description": None,
        "creator": account(world, deployment.creator),
    }


def deployment_status(world: World, deployment: Deployment, status: DeploymentStatus) -> Json:
    log = f"{world.url}/deployments/{deployment.id}"
    return {
        **ids(status),
        **times(status),
        "state": status.state,
        "description": status.description,
        "environment": deployment.environment,
        "creator": account(world, status.creator),
        "target_url": log,
        "log_url": log,
    }
