"""What boardbot assumes of GitHub, each tried on the throwaway ticket.

A check raises `Broken` if its assumption fails, and returns False if it does not apply.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from boardbot.github import Client, RequestRejected, projects
from boardbot.github.edits import edits
from boardbot.store import last_synced
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.inbox.facts import can_write
from boardbot.sync.poll.feeds import Feed
from boardbot.sync.read.boards import BoardRecord, OpenBoard, board_key, board_of
from boardbot.tickets import view
from boardbot.tickets.layouts import squeeze
from boardbot.tickets.model.ticket import Ticket, make_ticket_id
from boardbot.webhooks import payloads


class Broken(Exception):
    pass


@dataclass
class Trial:
    context: Context
    repository: Repository
    issue: payloads.Issue
    comments: list[payloads.Comment] = field(default_factory=list)

    @property
    def client(self) -> Client:
        return self.context.client(self.repository)

    @property
    def path(self) -> str:
        return f"{self.repository.path}/issues/{self.issue.number}"

    async def ticket(self) -> Ticket:
        ticket = await self.context.tickets.ticket(
            make_ticket_id(self.repository.id, self.issue.number)
        )
        assert ticket
        return ticket


Check = Callable[[Trial], Awaitable[bool]]
Checks = dict[str, Check]


async def patiently(check: Check, trial: Trial) -> bool:
    """GitHub's lists can lag a write by some seconds."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(Broken),
        stop=stop_after_attempt(4),
        wait=wait_exponential(),
        reraise=True,
    )
    return bool(await retrying(check, trial))


def _expect(holds: object, otherwise: str) -> bool:
    if not holds:
        raise Broken(otherwise)
    return True


async def _issue_shows_the_stage(trial: Trial) -> bool:
    ticket, issue = (
        await trial.ticket(),
        payloads.Issue.model_validate(await trial.client.get(trial.path)),
    )
    labels = {label.name.casefold() for label in issue.labels}
    wanted = {label.casefold() for label in view.labels(ticket, trial.repository.policy)}
    _expect(wanted <= labels, f"its labels are {', '.join(labels) or 'none'}")
    return _expect((issue.state == "closed") == ticket.stage.ended, f"it is {issue.state}")


async def _board(trial: Trial) -> OpenBoard | None:
    where = await board_of(trial.context, trial.repository)
    record = BoardRecord.model_validate(
        await trial.context.tickets.records.read(board_key(trial.repository))
    )
    if record.problem and not (
        trial.repository.personal and not trial.context.settings.projects_token
    ):
        raise RequestRejected(403, record.problem)
    return where


async def _card_follows(trial: Trial) -> bool:
    ticket, where = await trial.ticket(), await _board(trial)
    if where is None:
        return False
    known = (
        await trial.context.tickets.database.read(lambda tx: last_synced.get(tx, ticket.id))
    ).card
    card = await projects.read_card(where.client, known.item_id) if known else None
    column = card.column if card else None
    wanted = view.column(ticket, trial.repository.policy)
    return _expect(squeeze(column or "") == squeeze(wanted), f"it is in {column or 'no column'}")


async def _moves_name_their_actor(trial: Trial) -> bool:
    if (where := await _board(trial)) is None:
        return False
    changes = await projects.column_changes(
        where.client, where.board, trial.issue.node_id, trial.issue.created_at
    )
    actors = {change.actor for change in changes}
    mover = where.token_login or await trial.context.own_login()
    return _expect(mover in actors, f"it names {', '.join(map(str, actors)) or 'nobody'}")


async def _polls_see_it(trial: Trial) -> bool:
    path, since = f"{trial.repository.path}/issues", trial.issue.created_at
    newest = {"sort": "updated", "direction": "desc"}
    issues = await Feed().read(trial.client, path, "updated_at", since, state="all", **newest)
    comments = await Feed().read(trial.client, f"{path}/comments", "updated_at", since, **newest)
    history = await Feed().read(trial.client, f"{path}/events", "created_at", since)
    _expect(any(issue["id"] == trial.issue.id for issue in issues), "the issue is not listed")
    _expect(any(c["id"] == trial.comments[0].id for c in comments), "the comment is not listed")
    lines = [payloads.IssueEvent.model_validate(line) for line in history]
    actors = {e.actor.login for e in lines if e.issue and e.issue.id == trial.issue.id}
    return _expect(await trial.context.own_login() in actors, "no label is listed with its actor")


async def _unchanged_is_free(trial: Trial) -> bool:
    first = await trial.client.poll(trial.path, None)
    return _expect((await trial.client.poll(trial.path, first.etag)).data is None, "it answers 200")


async def _edits_name_their_editor(trial: Trial) -> bool:
    posted = (await trial.ticket()).review.checkpoints[0].posted
    assert posted
    path = f"{trial.repository.path}/issues/comments/{posted.comment_id}"
    history = await edits(trial.client, (await trial.client.get(path))["node_id"])
    return _expect(
        await trial.context.own_login() in {edit.login for edit in history}, "it does not"
    )


async def _outsiders_cannot_write(trial: Trial) -> bool:
    # `ghost` is GitHub's own account for deleted users.
    return _expect(not await can_write(trial.client, trial.repository, "ghost"), "it says they can")


async def _commands_get_a_reaction(trial: Trial) -> bool:
    path = f"{trial.repository.path}/issues/comments/{trial.comments[0].id}/reactions"
    return _expect(await trial.client.get(path), "it has none")


async def _another_commit_is_not_merged(trial: Trial) -> bool:
    ticket = await trial.ticket()
    assert ticket.code.pull and ticket.review.checkpoints[0].work
    path = f"{trial.repository.path}/pulls/{ticket.code.pull.number}/merge"
    try:
        await trial.client.put(path, {"sha": ticket.review.checkpoints[0].work.commit})
    except RequestRejected as refusal:
        return _expect(refusal.status in (405, 409), f"it answers {refusal}")
    raise RequestRejected(200, "it was merged")


BEFORE_THE_MERGE: Checks = {
    "The issue has its label.": _issue_shows_the_stage,
    "The card is in its column.": _card_follows,
    "A card's history says who moved it.": _moves_name_their_actor,
    "Polls see the issue, its comments and its labels.": _polls_see_it,
    "Reading what has not changed answers 304.": _unchanged_is_free,
    "A comment's history says who edited it.": _edits_name_their_editor,
    "The permission API denies an outsider write access.": _outsiders_cannot_write,
    "A command gets a reaction.": _commands_get_a_reaction,
    "GitHub refuses to merge at an older commit.": _another_commit_is_not_merged,
}
AFTER_THE_MERGE: Checks = {"The issue is labelled done, and closed.": _issue_shows_the_stage}
