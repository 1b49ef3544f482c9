"""What people do on GitHub, through its own interfaces, and what they then see."""

import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

from boardbot.markdown.markers import key_of

MOVE = """
mutation($project: ID!, $item: ID!, $field: ID!, $option: String!) {
  updateProjectV2ItemFieldValue(input: {projectId: $project, itemId: $item, fieldId: $field,
    value: {singleSelectOptionId: $option}}) { clientMutationId }
}"""


def git(*arguments, cwd=None):
    identity = ("-c", "user.name=tester", "-c", "user.email=tester@example.invalid")
    env = {"PATH": os.environ["PATH"], "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_NOSYSTEM": "1"}
    ran = subprocess.run(
        ["git", *identity, *arguments], cwd=cwd, env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


class Issue:
    """An issue or pull request as it looks on GitHub right now."""

    def __init__(self, team, model):
        self.team = team
        self.model = model
        self.number = model.number

    @property
    def path(self):
        return f"/repos/{self.model.repo.full_name}/issues/{self.number}"

    @property
    def labels(self):
        return {label.name for label in self.model.labels}

    @property
    def column(self):
        return self.model.cards[-1].status if self.model.cards else None

    @property
    def state(self):
        return "open" if self.model.state == "open" else self.model.state_reason

    @property
    def stands(self):
        return (self.column, *sorted(self.labels))

    @property
    def pulls(self):
        pulls = [pull for repo in self.team.repos for pull in repo.pulls.values()]
        return [
            Pull(self.team, p) for p in pulls if p.head_ref.startswith(f"boardbot/{self.number}-")
        ]

    @property
    def pull(self):
        (pull,) = self.pulls
        return pull

    @property
    def subtasks(self):
        return [Issue(self.team, model) for model in self.model.sub_issues]

    def posted(self, kind=""):
        own = [c for c in self.model.comments if c.author.login == "boardbot[bot]"]
        return [comment for comment in own if (key_of(comment.body) or "").startswith(kind)]

    @property
    def checkpoints(self):
        return [comment.body for comment in self.posted("checkpoint")]

    @property
    def checkpoint(self):
        return self.checkpoints[-1]

    @property
    def status(self):
        (comment,) = self.posted("status")
        return comment.body

    def reply(self):
        """The one reply not yet read. A reply that no story reads fails that story."""
        (body,) = self.replies()
        return body

    def replies(self):
        unread = [c for c in self.posted("reply") if c.id not in self.team.read]
        self.team.read |= {comment.id for comment in unread}
        return [comment.body for comment in unread]


class Pull(Issue):
    @property
    def api(self):
        return f"/repos/{self.model.repo.full_name}/pulls/{self.number}"

    @property
    def state(self):
        return "merged" if self.model.merged else self.model.state

    @property
    def commits(self):
        return self.team.git(
            self.model.repo, "rev-list", f"{self.model.base_sha}..{self.model.head_sha}"
        ).split()

    def file(self, path):
        return self.team.git(self.model.repo, "show", f"{self.model.head_sha}:{path}")


class Person:
    """Each act is followed by the service running until it is idle."""

    def __init__(self, team, login, *, waits=True):
        self.team = team
        self.login = login
        self._waits = waits

    @property
    def meanwhile(self):
        """The same person, not waiting for the service: for acts within `faults.before`."""
        return Person(self.team, self.login, waits=False)

    async def calls(self, method, path, json=None):
        team = self.team
        team.clock.advance(3)  # nobody does two things in one second
        headers = {"Authorization": f"Bearer {team.github.tokens[self.login]}"}
        answer = await team.http.request(
            method, team.github.api_url + path, json=json, headers=headers
        )
        assert answer.is_success, answer.text
        result = answer.json() if answer.content else None
        assert not (isinstance(result, dict) and result.get("errors")), result
        await self._settle()
        return result

    async def mutates(self, document, **variables):
        return (await self.calls("POST", "/graphql", {"query": document, "variables": variables}))[
            "data"
        ]

    async def opens(self, title="Add a cart total", body="", repo=None, **more):
        repo = repo or self.team.repo
        made = await self.calls(
            "POST", f"/repos/{repo.full_name}/issues", {"title": title, "body": body} | more
        )
        return Issue(self.team, repo.issues[made["number"]])

    async def comments(self, issue, body):
        made = await self.calls("POST", f"{issue.path}/comments", {"body": body})
        return next(comment for comment in issue.model.comments if comment.id == made["id"])

    async def edits_comment(self, comment, body):
        await self.calls("PATCH", self._comment_path(comment), {"body": body})

    async def deletes_comment(self, comment):
        await self.calls("DELETE", self._comment_path(comment))

    async def ticks(self, comment, text):
        lines = comment.body.split("\n")
        index = next(i for i, line in enumerate(lines) if "- [ ]" in line and text in line)
        lines[index] = lines[index].replace("- [ ]", "- [x]")
        await self.edits_comment(comment, "\n".join(lines))

    async def labels(self, issue, *names):
        await self.calls("POST", f"{issue.path}/labels", {"labels": list(names)})

    async def unlabels(self, issue, name):
        await self.calls("DELETE", f"{issue.path}/labels/{name}")

    async def edits(self, issue, **changes):
        await self.calls("PATCH", issue.path, changes)

    async def closes(self, issue, reason="completed"):
        await self.edits(issue, state="closed", state_reason=reason)

    async def reopens(self, issue):
        await self.edits(issue, state="open")

    async def drags(self, issue, column):
        card = issue.model.cards[-1]
        field = card.project.status
        option = next(option.id for option in field.options if option.name == column)
        await self.mutates(
            MOVE,
            project=card.project.node_id,
            item=card.node_id,
            field=field.node_id,
            option=option,
        )

    async def reviews(self, pull, event, body="", comments=()):
        await self.calls(
            "POST",
            f"{pull.api}/reviews",
            {"event": event, "body": body, "comments": list(comments)},
        )

    async def merges(self, pull):
        await self.calls("PUT", f"{pull.api}/merge", {})

    async def pushes(self, files, branch="main", repo=None, start=None):
        self.team.clock.advance(3)
        await asyncio.to_thread(self._push, files, branch, start or branch, repo or self.team.repo)
        await self._settle()

    async def configures(self, text, repo=None):
        await self.pushes({".github/boardbot.yml": text}, repo=repo)

    async def _settle(self):
        if self._waits:
            await self.team.settle()

    def _push(self, files, branch, start, repo):
        github = self.team.github
        url = github.url.replace("://", f"://{self.login}:{github.tokens[self.login]}@")
        with tempfile.TemporaryDirectory() as folder:
            git("clone", "-q", "-b", start, f"{url}/{repo.full_name}.git", folder)
            for name, text in files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            git("add", "-A", cwd=folder)
            git(
                "-c",
                f"user.name={self.login}",
                "commit",
                "-qm",
                f"Change {', '.join(files)}",
                cwd=folder,
            )
            git("push", "-q", "origin", f"HEAD:refs/heads/{branch}", cwd=folder)

    def _comment_path(self, comment):
        return f"/repos/{comment.issue.repo.full_name}/issues/comments/{comment.id}"


def reactions(comment):
    return [reaction.content for reaction in comment.reactions]
