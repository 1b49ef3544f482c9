"""Reading pull requests that are tickets themselves."""

from boardbot.github.models import ChangedFile
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets import events as e
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import PullTicket
from boardbot.tickets.model.values import FileChange, Work
from boardbot.tickets.policy import Policy

_MAX_DIFF = 60_000


async def read_pull_ticket(context: Context, repository: Repository, number: int) -> e.PullRead:
    """Read the pull request through the API, so that a fork's code is never fetched or run."""
    api = context.api(repository)
    pull = await api.pulls.get(number)
    head, base = pull.head, pull.base
    files = await api.contents.changed_files(base.sha, head.sha)
    read_only = head.repository_id != repository.id or head.ref == repository.default_branch
    changes = (FileChange(path=f.filename, added=f.additions, removed=f.deletions) for f in files)
    return e.PullRead(
        at=context.clock(),
        pull=Pull(repository_id=repository.id, number=number, url=pull.html_url),
        own=PullTicket(
            head=head.ref,
            base=base.ref,
            read_only=read_only,
            diff=_diff(files) if read_only else "",
        ),
        work=Work(commit=head.sha, files=tuple(changes)),
    )


async def read_branch(
    context: Context, ticket: Ticket, policy: Policy, base: str | None = None
) -> Work | None:
    """The commit and changed files that the ticket's branch has on GitHub now."""
    if ticket.code.pull_ticket and ticket.code.pull_ticket.read_only:
        repository = await context.tickets.repository(ticket.issue.repository_id)
        return (await read_pull_ticket(context, repository, ticket.issue.number)).work
    return await context.workspaces.describe(ticket, policy, base)


def _diff(files: list[ChangedFile]) -> str:
    diff = "\n".join(f"--- {f.filename}\n{f.patch or '[not shown]'}" for f in files)
    return diff if len(diff) <= _MAX_DIFF else f"{diff[:_MAX_DIFF]}\n[the rest is left out]"
