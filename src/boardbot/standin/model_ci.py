"""The stand-in's data model for checks, workflow runs and deployments."""

from __future__ import annotations

from dataclasses import field

from boardbot.standin.model import Account, Node, entity


@entity
class CheckRun(Node):
    """A check run. With a `run` it is also an Actions job: GitHub gives the two one id."""

    prefix = "CR"
    name: str
    sha: str
    conclusion: str | None  # None while it is in progress
    summary: str = ""
    run: WorkflowRun | None = None
    log: str = ""


@entity
class Status(Node):
    prefix = "SC"
    sha: str
    context: str
    state: str
    description: str | None
    target_url: str | None


@entity
class WorkflowRun(Node):
    prefix = "WFR"
    name: str
    number: int
    workflow_id: int
    sha: str
    branch: str
    event: str
    actor: Account
    conclusion: str
    jobs: list[CheckRun] = field(default_factory=list)


@entity
class DeploymentStatus(Node):
    prefix = "DES"
    state: str
    description: str
    creator: Account


@entity
class Deployment(Node):
    prefix = "DE"
    ref: str
    sha: str
    environment: str
    creator: Account
    statuses: list[DeploymentStatus] = field(default_factory=list)


@entity
class Builds:
    check_runs: list[CheckRun] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    runs: list[WorkflowRun] = field(default_factory=list)
    deployments: list[Deployment] = field(default_factory=list)

    def latest_checks(self, sha: str) -> list[CheckRun]:
        return list({run.name: run for run in self.check_runs if run.sha == sha}.values())

    def latest_statuses(self, sha: str) -> list[Status]:
        return list({each.context: each for each in self.statuses if each.sha == sha}.values())

    def passing(self, sha: str) -> dict[str, bool]:
        """Every check and status on a commit, and whether it has passed."""
        good = ("success", "neutral", "skipped")
        checks = {run.name: run.conclusion in good for run in self.latest_checks(sha)}
        return checks | {each.context: each.state in good for each in self.latest_statuses(sha)}
