"""What boardbot assumes of GitHub, each tried on the throwaway ticket.

A check raises `Broken` if its assumption fails, and returns False if it does not apply.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from boardbot.github import Feed, RepositoryApi, RequestRejected, models
from boardbot.store import last_synced
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.access import can_write
from boardbot.sync.read.boards import BoardRecord, OpenBoard, board_key, board_of
from boardbot.tickets import view
from boardbot.tickets.layouts import squeeze
from boardbot.tickets.model.ticket import Ticket, make_ticket_id


class Broken(Exception):
    pass


@dataclass
class Trial:
    context: Context
    repository: Repository
    issue: models.Issue
    comments: list[models.Comment] = field(default_factory=list)

    @property
    def api(self) -> RepositoryApi:
        return self.context.api(self.repository)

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
    ticket, issue = await trial.ticket(), await trial.api.issues.get(trial.issue.number)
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
    card = await where.api.read_card(known.item_id) if known else None
    column = card.column if card else None
    wanted = view.column(ticket, trial.repository.policy)
    return _expect(squeeze(column or "") == squeeze(wanted), f"it is in {column or 'no column'}")


async def _moves_name_their_actor(trial: Trial) -> bool:
    if (where := await _board(trial)) is None:
        return False
    changes = await where.api.column_changes(
        where.board, trial.issue.node_id, trial.issue.created_at
    )
    actors = {change.actor for change in changes}
    mover = where.token_login or await trial.context.own_login()
    return _expect(mover in actors, f"it names {', '.join(map(str, actors)) or 'nobody'}")


async def _polls_see_it(trial: Trial) -> bool:
    since = trial.issue.created_at
    issues = await trial.api.issues.poll(Feed(), since)
    comments = await trial.api.comments.poll(Feed(), since)
    history = await trial.api.issues.poll_events(Feed(), since)
    _expect(any(issue.id == trial.issue.id for issue in issues), "the issue is not listed")
    _expect(any(c.id == trial.comments[0].id for c in comments), "the comment is not listed")
    actors = {e.actor.login for e in history if e.issue and e.issue.id == trial.issue.id}
    return _expect(await trial.context.own_login() in actors, "no label is listed with its actor")


async def _unchanged_is_free(trial: Trial) -> bool:
    return _expect(await trial.api.issues.supports_etags(trial.issue.number), "it answers 200")


async def _edits_name_their_editor(trial: Trial) -> bool:
    posted = (await trial.ticket()).review.checkpoints[0].posted
    assert posted
    comment = await trial.api.comments.get(posted.comment_id)
    history = await trial.api.edits(comment.node_id)
    return _expect(
        await trial.context.own_login() in {edit.login for edit in history}, "it does not"
    )


async def _outsiders_cannot_write(trial: Trial) -> bool:
    # `ghost` is GitHub's own account for deleted users.
    return _expect(not await can_write(trial.api, "ghost"), "it says they can")


async def _commands_get_a_reaction(trial: Trial) -> bool:
    return _expect(await trial.api.comments.has_reactions(trial.comments[0].id), "it has none")


async def _another_commit_is_not_merged(trial: Trial) -> bool:
    ticket = await trial.ticket()
    assert ticket.code.pull and ticket.review.checkpoints[0].work
    older = ticket.review.checkpoints[0].work.commit
    try:
        await trial.api.pulls.merge(ticket.code.pull.number, older)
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
