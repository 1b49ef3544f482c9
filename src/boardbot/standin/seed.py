"""Test set-up for what people do not do by hand: CI, merge queues, templates and old issues."""

from collections.abc import Sequence
from datetime import timedelta
from zlib import crc32

from boardbot.standin.actions import ci, issues, merges, projects, pushes
from boardbot.standin.model import Issue, Repo
from boardbot.standin.model_ci import Deployment, Status, WorkflowRun
from boardbot.standin.model_projects import Option, Project, Value
from boardbot.standin.settings import SHOP, Files, Settings, as_bytes


class Seed(Settings):
    """Set-up methods that skip permission checks, and send the webhooks that GitHub would.

    A `ref` is a branch or a commit. A board is its number, under an `owner`.
    """

    def commit(
        self,
        files: Files,
        message: str = "Change files",
        *,
        branch: str | None = None,
        by: str = "write",
        repo: str = SHOP,
    ) -> str:
        """Push one commit. A new branch starts from the default one; a file of None is deleted."""
        subject, author = self.world.repo(repo), self.world.account(by)
        branch = branch or subject.default_branch
        return pushes.commit_files(self.world, author, subject, branch, as_bytes(files), message)

    def open_from_template(
        self, by: str, title: str, body: str = "", labels: Sequence[str] = (), *, repo: str = SHOP
    ) -> int:
        """Open an issue with labels, whatever the author's access. Returns its number."""
        author, subject = self.world.account(by), self.world.repo(repo)
        return issues.open_issue(self.world, author, subject, title, body, labels).number

    def check_run(
        self, ref: str, name: str, conclusion: str | None, *, summary: str = "", repo: str = SHOP
    ) -> int:
        """Report a check from outside Actions. With no conclusion it is in progress."""
        subject, sha = self._commit_at(repo, ref)
        return ci.report_check(self.world, subject, sha, name, conclusion, summary).id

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
        conclusion: str,
        *,
        name: str = "CI",
        job: str = "test",
        log: str = "",
        event: str = "push",
        by: str = "write",
        repo: str = SHOP,
    ) -> int:
        """Finish an Actions run of one job, which is also a check run. Returns the run's id."""
        subject, sha = self._commit_at(repo, branch)
        run = WorkflowRun(
            **self.world.fresh(),
            name=name,
            number=1 + sum(each.name == name for each in subject.builds.runs),
            workflow_id=crc32(name.encode()),
            sha=sha,
            branch=branch,
            event=event,
            actor=self.world.account(by),
            conclusion=conclusion,
        )
        ci.report_run(self.world, subject, run, job, log)
        return run.id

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

    def advance_merge_queue(self, *, passes: bool = True, repo: str = SHOP) -> int:
        """Merge the first pull request in the queue, or throw it out. Returns its number."""
        return merges.advance_queue(self.world, self.world.repo(repo), passes).number

    def add_board(self, title: str, columns: Sequence[str] = (), *, owner: str = "acme") -> int:
        """Add a board and return its number. By default it has Todo, In Progress and Done."""
        account = self.world.account(owner)
        creator = next(iter(account.members), account)
        project = projects.create(self.world, creator, account, title)
        if columns:
            ids = {option.name: option.id for option in project.status.options}
            options = [{"id": ids.get(name), "name": name, "color": "GRAY"} for name in columns]
            projects.replace_options(self.world, project.status, options)
        return project.number

    def board(self, number: int = 1, *, owner: str = "acme") -> Project:
        return self.world.account(owner).projects[number - 1]

    def set_board_workflow(
        self, name: str, column: str | None, *, board: int = 1, owner: str = "acme"
    ) -> None:
        """Point a built-in workflow at a column, or with None switch it off.

        `Item closed` and `Pull request merged` start on. `Item added to project`,
        `Item reopened` and `Auto-close issue`, which that column sets off, start off.
        """
        project = self.board(board, owner=owner)
        workflow = {each.name: each for each in project.workflows}[name]
        workflow.enabled = column is not None
        if column:
            workflow.option_id = _option(project, column).id

    def seed_issues(
        self,
        count: int,
        *,
        state: str = "open",
        labels: Sequence[str] = (),
        board: int | None = None,
        column: str | None = None,
        age: timedelta = timedelta(days=30),
        by: str = "write",
        repo: str = SHOP,
    ) -> range:
        """Add old issues in bulk, with cards if given a `board`. Sends no webhook."""
        world, subject, author = self.world, self.world.repo(repo), self.world.account(by)
        project = self.board(board, owner=subject.owner.login) if board else None
        applied, then = issues.labels_named(world, subject, labels), world.now() - age
        numbers = range(subject.last_number + 1, subject.last_number + 1 + count)
        for number in numbers:
            issue = Issue(
                id=world.fresh()["id"],
                created_at=then,
                updated_at=then,
                repo=subject,
                number=number,
                author=author,
                title=f"Seeded issue {number}",
                body=None,
                labels=list(applied),
                state=state,
            )
            if state == "closed":
                issue.state_reason, issue.closed_at, issue.closed_by = "completed", then, author
            issues.file(world, issue)
            if project:
                self._seed_card(project, issue, column)
        return numbers

    def _seed_card(self, project: Project, issue: Issue, column: str | None) -> None:
        card = projects.place(self.world, issue.author, project, issue)
        card.created_at = card.updated_at = issue.created_at
        if column:
            card.values[project.status] = Value(
                id=self.world.fresh()["id"],
                created_at=issue.created_at,
                updated_at=issue.created_at,
                item=card,
                field=project.status,
                creator=issue.author,
                option=_option(project, column),
            )

    def _commit_at(self, repo: str, ref: str) -> tuple[Repo, str]:
        subject = self.world.repo(repo)
        if sha := subject.branches.get(ref) or subject.git.resolve(ref):
            return subject, sha
        raise ValueError(f"{repo} has no {ref}")


def _option(project: Project, column: str) -> Option:
    return {option.name: option for option in project.status.options}[column]
