"""Test set-up that reports what CI and deploy tooling would."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from boardbot.standin import job_log
from boardbot.standin.actions import ci
from boardbot.standin.model import Pull, Repo
from boardbot.standin.model_ci import CONCLUSIONS, Annotation, Deployment, Status, WorkflowRun
from boardbot.standin.settings import SHOP, Settings

Annotations = Sequence[Mapping[str, Any]]


class CiSeed(Settings):
    """Reports checks, statuses and deployments. A `ref` is a branch or a commit.

    An annotation has `path`, `line` and `message`, and may have `level` and `title`.
    """

    def check_run(
        self,
        ref: str,
        name: str,
        conclusion: str | None,
        *,
        summary: str = "",
        annotations: Annotations = (),
        repo: str = SHOP,
    ) -> int:
        """Report a check from outside Actions. With no conclusion it is in progress."""
        _check_conclusion(conclusion)
        subject, sha = self._commit_at(repo, ref)
        notes = [Annotation(**each) for each in annotations]
        return ci.report_check(
            self.world, subject, sha, name, conclusion, summary, annotations=notes
        ).id

    def commit_status(
        self, ref: str, context: str, state: str, *, description: str = "", repo: str = SHOP
    ) -> None:
        subject, sha = self._commit_at(repo, ref)
        status = Status(
            **self.world.fresh(),
            sha=sha,
            context=context,
            state=state,
            description=description or None,
            target_url=None,
        )
        ci.report_status(self.world, self.world.actions, subject, status)

    def workflow_run(
        self,
        branch: str,
        conclusion: str | None,
        *,
        name: str = "CI",
        job: str | None = "test",
        log: str = "",
        cleanup_lines: int = 0,
        annotations: Annotations = (),
        rerun: bool = False,
        event: str = "push",
        by: str = "write",
        repo: str = SHOP,
    ) -> int:
        """Report an Actions job, which is also a check run. Returns the id of its workflow run.

        The job joins the workflow's unfinished run, or with `rerun` its last one. Otherwise it
        starts a new run, in a new check suite. With no conclusion it is in progress. With no
        `job` the run has no check run, like one that awaits approval.
        """
        _check_conclusion(conclusion)
        world, (subject, sha) = self.world, self._commit_at(repo, branch)
        run = ci.find_or_start_run(
            world, subject, name, sha, branch, event, world.account(by), rerun=rerun
        )
        if job:
            text = job_log.compose(job, log, conclusion, cleanup_lines)
            notes = [Annotation(**each) for each in annotations]
            ci.report_job(world, subject, run, job, conclusion, text, notes)
        elif conclusion:
            ci.finish_run(world, subject, run, conclusion)
        return run.id

    def play_ci(
        self, *jobs: str, conclusion: str | None = None, log: str = "", repo: str = SHOP
    ) -> None:
        """Run these jobs of the workflow `CI` on every new head of a pull request from now on.

        They end at once with `conclusion`, or else wait for `finish_ci`. No jobs turns this off.
        """
        _check_conclusion(conclusion)
        world, subject = self.world, self.world.repo(repo)

        def start(pull: Pull) -> None:
            run = ci.find_or_start_run(
                world, subject, "CI", pull.head_sha, pull.head_ref, "pull_request", pull.author
            )
            for job in jobs:
                ci.report_job(world, subject, run, job, None)
            if conclusion:
                self._finish_jobs(subject, run, conclusion, log)

        if jobs:
            world.on_new_head[subject] = start
        else:
            world.on_new_head.pop(subject, None)

    def unfinished_ci(self, *, repo: str = SHOP) -> list[str]:
        """The commits whose Actions jobs wait for `finish_ci`, oldest first."""
        runs = self.world.repo(repo).builds.runs
        waiting = (run for run in runs if any(job.conclusion is None for job in run.jobs))
        return list(dict.fromkeys(run.sha for run in waiting))

    def check_out(self, ref: str, folder: Path, *, repo: str = SHOP) -> None:
        """Write a commit's files to a folder, for a job to work on."""
        subject, sha = self._commit_at(repo, ref)
        with ZipFile(BytesIO(subject.git.run("archive", "--format=zip", sha))) as archive:
            archive.extractall(folder)

    def finish_ci(
        self,
        conclusion: str = "success",
        *,
        ref: str | None = None,
        log: str = "",
        repo: str = SHOP,
    ) -> int:
        """Finish the Actions jobs in progress, on `ref` or everywhere. Returns how many."""
        _check_conclusion(conclusion)
        subject, sha = self.world.repo(repo), self._commit_at(repo, ref)[1] if ref else None
        runs = [each for each in subject.builds.runs if sha in (None, each.sha)]
        return sum(self._finish_jobs(subject, run, conclusion, log) for run in runs)

    def _finish_jobs(self, repo: Repo, run: WorkflowRun, conclusion: str, log: str) -> int:
        names = [job.name for job in run.jobs if job.conclusion is None]
        for name in names:
            text = job_log.compose(name, log, conclusion, cleanup_lines=0)
            ci.report_job(self.world, repo, run, name, conclusion, text)
        return len(names)

    def deploy(
        self,
        state: str,
        *,
        ref: str = "main",
        environment: str = "production",
        description: str = "",
        repo: str = SHOP,
    ) -> int:
        """Make a deployment with one status. Returns its id, under which REST adds more."""
        world, (subject, sha) = self.world, self._commit_at(repo, ref)
        deployment = Deployment(
            **world.fresh(), ref=ref, sha=sha, environment=environment, creator=world.actions
        )
        subject.builds.deployments.append(world.add(deployment))
        ci.report_deployment(world, world.actions, subject, deployment, state, description)
        return deployment.id

    def _commit_at(self, repo: str, ref: str) -> tuple[Repo, str]:
        subject = self.world.repo(repo)
        if sha := subject.branches.get(ref) or subject.git.resolve(ref):
            return subject, sha
        raise ValueError(f"{repo} has no {ref}")


def _check_conclusion(conclusion: str | None) -> None:
    if conclusion not in (None, *CONCLUSIONS):
        raise ValueError(f"{conclusion} is not one of {', '.join(CONCLUSIONS)}")
