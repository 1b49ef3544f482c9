"""What boardbot assumes of GitHub, each tried on the throwaway ticket.

A check raises `AssumptionFailed` if its assumption fails, and returns False if it does not apply.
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


class AssumptionFailed(Exception):
    pass


@dataclass
class LiveTicket:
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


Check = Callable[[LiveTicket], Awaitable[bool]]
Checks = dict[str, Check]


async def retry_check(check: Check, live: LiveTicket) -> bool:
    """Run a check up to four times, since GitHub's lists can lag a write by some seconds."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(AssumptionFailed),
        stop=stop_after_attempt(4),
        wait=wait_exponential(),
        reraise=True,
    )
    return bool(await retrying(check, live))


def _expect(holds: object, otherwise: str) -> bool:
    if not holds:
        raise AssumptionFailed(otherwise)
    return True


async def _issue_shows_the_stage(live: LiveTicket) -> bool:
    ticket, issue = await live.ticket(), await live.api.issues.get(live.issue.number)
    labels = {label.name.casefold() for label in issue.labels}
    wanted = {label.casefold() for label in view.labels(ticket, live.repository.policy)}
    _expect(wanted <= labels, f"its labels are {', '.join(labels) or 'none'}")
    return _expect((issue.state == "closed") == ticket.stage.ended, f"it is {issue.state}")


async def _board(live: LiveTicket) -> OpenBoard | None:
    opened = await board_of(live.context, live.repository)
    record = BoardRecord.model_validate(await live.context.records.read(board_key(live.repository)))
    if record.problem and not (
        live.repository.personal and not live.context.settings.projects_token
    ):
        raise RequestRejected(403, record.problem)
    return opened


async def _card_follows(live: LiveTicket) -> bool:
    ticket, opened = await live.ticket(), await _board(live)
    if opened is None:
        return False
    known = (await live.context.database.read(lambda tx: last_synced.get(tx, ticket.id))).card
    card = await opened.api.read_card(known.item_id) if known else None
    column = card.column if card else None
    wanted = view.column(ticket, live.repository.policy)
    return _expect(squeeze(column or "") == squeeze(wanted), f"it is in {column or 'no column'}")


async def _moves_name_their_actor(live: LiveTicket) -> bool:
    if (opened := await _board(live)) is None:
        return False
    changes = await opened.api.column_changes(
        opened.board, live.issue.node_id, live.issue.created_at
    )
    actors = {change.actor for change in changes}
    mover = opened.token_login or await live.context.own_login()
    return _expect(mover in actors, f"it names {', '.join(map(str, actors)) or 'nobody'}")


async def _polls_see_it(live: LiveTicket) -> bool:
    since = live.issue.created_at
    issues = await live.api.issues.poll(Feed(), since)
    comments = await live.api.comments.poll(Feed(), since)
    history = await live.api.issues.poll_events(Feed(), since)
    _expect(any(issue.id == live.issue.id for issue in issues), "the issue is not listed")
    _expect(any(c.id == live.comments[0].id for c in comments), "the comment is not listed")
    actors = {e.actor.login for e in history if e.issue and e.issue.id == live.issue.id}
    return _expect(await live.context.own_login() in actors, "no label is listed with its actor")


async def _unchanged_is_free(live: LiveTicket) -> bool:
    return _expect(await live.api.issues.supports_etags(live.issue.number), "it answers 200")


async def _edits_name_their_editor(live: LiveTicket) -> bool:
    posted = (await live.ticket()).review.checkpoints[0].posted
    assert posted
    comment = await live.api.comments.get(posted.comment_id)
    history = await live.api.edits(comment.node_id)
    return _expect(
        await live.context.own_login() in {edit.login for edit in history}, "it does not"
    )


async def _outsiders_cannot_write(live: LiveTicket) -> bool:
    # `ghost` is GitHub's own account for deleted users.
    return _expect(not await can_write(live.api, "ghost"), "it says they can")


async def _commands_get_a_reaction(live: LiveTicket) -> bool:
    return _expect(await live.api.comments.has_reactions(live.comments[0].id), "it has none")


async def _another_commit_is_not_merged(live: LiveTicket) -> bool:
    ticket = await live.ticket()
    assert ticket.code.pull and ticket.review.checkpoints[0].work
    older = ticket.review.checkpoints[0].work.commit
    try:
        await live.api.pulls.merge(ticket.code.pull.number, older)
    except RequestRejected as rejection:
        return _expect(rejection.status in (405, 409), f"it answers {rejection}")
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
