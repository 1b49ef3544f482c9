"""The stand-in's data model for checks, workflow runs and deployments."""

from __future__ import annotations

from dataclasses import field

from boardbot.standin.model import Account, Node, entity

PASSED = ("success", "neutral", "skipped")
CONCLUSIONS = (
    *PASSED,
    "failure",
    "cancelled",
    "timed_out",
    "action_required",
    "stale",
    "startup_failure",
)


@entity
class Annotation:
    path: str
    line: int
    message: str
    level: str = "failure"
    title: str | None = None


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
    annotations: list[Annotation] = field(default_factory=list)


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
    conclusion: str | None  # None while it is in progress
    jobs: list[CheckRun] = field(default_factory=list)  # the newest of each name
    attempt: int = 1

    @property
    def suite_id(self) -> int:
        """The id of the run's check suite, which on GitHub is never the run's own id."""
        return self.id + 10**10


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
        """The newest check of each name in each suite, which is what GitHub lists."""
        checks = (each for each in self.check_runs if each.sha == sha)
        return list({(each.run, each.name): each for each in checks}.values())

    def suite_id(self, check: CheckRun) -> int:
        """Each workflow run has a suite. Checks from outside Actions share one for a commit."""
        if check.run:
            return check.run.suite_id
        return next(each.id for each in self.check_runs if each.sha == check.sha and not each.run)

    def latest_statuses(self, sha: str) -> list[Status]:
        return list({each.context: each for each in self.statuses if each.sha == sha}.values())

    def results(self, sha: str) -> list[tuple[str, str]]:
        """The names and results that count towards a merge. A name can occur more than once.

        A workflow that the same event triggers again replaces its earlier results.
        """
        newest = {
            (each.run and (each.run.workflow_id, each.run.event), each.name): each
            for each in self.check_runs
            if each.sha == sha
        }
        checks = [(each.name, each.conclusion or "pending") for each in newest.values()]
        return checks + [(each.context, each.state) for each in self.latest_statuses(sha)]
