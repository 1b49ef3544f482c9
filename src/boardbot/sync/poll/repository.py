"""Polling a repository for the events that webhooks missed, or for all if there are none."""

from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import AwareDatetime, BaseModel

from boardbot.github import Feed, RepositoryApi, RequestRejected, models
from boardbot.jobs.job_types import Job
from boardbot.markdown.checkboxes import digest
from boardbot.markdown.markers import marker
from boardbot.messages import ticket_comments
from boardbot.store import epics, kv, last_synced, polls, repositories, tickets
from boardbot.store.database import Tx
from boardbot.store.inbox import IncomingEvent
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.config import configured
from boardbot.sync.read.pulls import reviews_of
from boardbot.sync.write.labels import define_labels
from boardbot.tickets import events as e
from boardbot.tickets import intake_rules, non_tickets
from boardbot.tickets.access import Actor
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.ticket import Ticket, make_ticket_id
from boardbot.webhooks import incoming
from boardbot.webhooks.handlers import is_ticket

_EMPTY_FOR = timedelta(minutes=30)
_ALL_PULLS_EVERY = timedelta(minutes=15)


class Cursors(BaseModel):
    comments: Feed = Feed()
    events: Feed = Feed()
    issues: Feed = Feed()
    head_etag: str | None = None
    empty_until: AwareDatetime | None = None
    all_pulls_at: AwareDatetime | None = None


async def reconcile(context: Context, key: str) -> None:
    repository = await context.tickets.repository(int(key))
    if repository.active and await context.api(repository).may_poll():
        saved = await context.records.read(polls.cursors_key(repository.id))
        cursors = Cursors.model_validate(saved)
        await _Poll(context, repository, cursors, await context.own_login()).run()


@dataclass
class _Poll:
    context: Context
    repository: Repository
    cursors: Cursors
    own_login: str
    seen: list[IncomingEvent] = field(default_factory=list)
    pulls_changed: set[str] = field(default_factory=set)

    @property
    def api(self) -> RepositoryApi:
        return self.context.api(self.repository)

    async def run(self) -> None:
        context, cursors = self.context, self.cursors
        floor = self.repository.since
        # Issues last, so that every comment and event read is of an issue that is then known.
        comments = await self.api.comments.poll(cursors.comments, floor)
        history = await self.api.issues.poll_events(cursors.events, floor)
        issues = await self.api.issues.poll(cursors.issues, floor)
        if issues:
            cursors.empty_until = None
        if await self._default_branch_moved():
            await context.database.write(self._note_push)
        self.repository = await configured(
            self.context, await context.tickets.repository(self.repository.id)
        )
        for issue in issues:
            await self._issue(issue)
        for event in history:
            self._history(event)
        for comment in comments:
            await self._comment(comment)
        if await context.database.write(self._commit):
            await define_labels(self.context, self.repository)

    async def _default_branch_moved(self) -> bool:
        cursors, now = self.cursors, self.context.clock()
        if cursors.empty_until and now < cursors.empty_until:
            return False
        branch = self.repository.default_branch
        try:
            moved, cursors.head_etag = await self.api.contents.poll_branch(
                branch, cursors.head_etag
            )
        except RequestRejected as rejection:
            if not rejection.missing:
                raise
            cursors.empty_until = now + _EMPTY_FOR  # a 404 always costs quota
            return False
        return moved

    def _note_push(self, tx: Tx) -> None:
        repositories.want_config(tx, self.repository.id)
        self.pulls_changed.update(
            tickets.under_review_in(tx, self.repository.id, self.repository.default_branch)
        )

    def _commit(self, tx: Tx) -> bool:
        """Store all events in one transaction, so that no ticket is claimed on half of them."""
        context, repository = self.context, self.repository
        opened = {s.ticket_id for s in self.seen if isinstance(s.event, e.Opened)}
        relevant = [
            s
            for s in self.seen
            if s.ticket_id in opened
            or isinstance(s.event, e.Commanded)
            or (
                isinstance(s.event, e.Labeled)
                and non_tickets.is_for_boardbot(s.event, repository.policy)
            )
            or is_ticket(tx, s.ticket_id)
        ]
        context.tickets.add_to_inbox(tx, sorted(relevant, key=lambda each: each.event.at))
        for ticket_id in {*self.pulls_changed, *self._pulls_due(tx)}:
            context.queue.request(tx, Job.WATCH_PULL, ticket_id)
        for ticket_id in epics.watched(tx, repository.id):
            context.queue.request(tx, Job.WATCH_EPIC, ticket_id)
        if intake_rules.failure_rules(repository.policy):
            context.queue.request(tx, Job.WATCH_FAILURES, repository.id)
        kv.save(tx, polls.cursors_key(repository.id), self.cursors)
        return tickets.any_in(tx, repository.id)

    def _pulls_due(self, tx: Tx) -> list[str]:
        """No feed lists checks, and one can be run again days later, so all are read at times."""
        now, last = self.context.clock(), self.cursors.all_pulls_at
        if last and abs(now - last) < _ALL_PULLS_EVERY:
            return tickets.awaiting_checks(tx, self.repository.id, now)
        self.cursors.all_pulls_at = now
        return tickets.unmerged_in(tx, self.repository.id)

    async def _ticket_at(self, number: int) -> tuple[Ticket | None, bool]:
        """The ticket that this issue or pull request belongs to, and whether it is its PR."""

        def find(tx: Tx) -> tuple[Ticket | None, bool]:
            of_pull = tickets.with_pull(tx, self.repository.id, number)
            ticket_id = of_pull or make_ticket_id(self.repository.id, number)
            return tickets.get(tx, ticket_id), bool(of_pull)

        return await self.context.database.read(find)

    async def _issue(self, issue: models.Issue) -> None:
        ticket, is_its_pull = await self._ticket_at(issue.number)
        is_own = issue.user.login == self.own_login
        if ticket and is_its_pull:
            self.pulls_changed.add(ticket.id)
            if ticket.code.pull_ticket:
                await self._as_issue(ticket, issue)
            try:
                self.seen += await reviews_of(self.context, ticket)
            except RequestRejected as rejection:
                self.context.warn_once("cannot poll reviews", rejection)
        elif ticket:
            await self._as_issue(ticket, issue)
        elif issue.pull_request is not None:
            self.seen += [] if is_own else _mentions(self.repository, issue)
        elif not is_own and issue.created_at >= self.repository.since:
            self.seen.append(incoming.opened(self.repository.id, issue, polled=True))

    async def _as_issue(self, ticket: Ticket, issue: models.Issue) -> None:
        await self._look_for_checkpoint(ticket)
        self.seen += [
            IncomingEvent(ticket.id, news, polled=True) for news in _differences(ticket, issue)
        ]

    async def _look_for_checkpoint(self, ticket: Ticket) -> None:
        """Check that the checkpoint's comment still exists, since no feed lists deletions."""
        posted = ticket.checkpoint.posted if ticket.checkpoint else None
        if posted is None or ticket.github.gone:
            return
        try:
            await self.api.comments.get(posted.comment_id, f"{ticket.id}:checkpoint")
        except RequestRejected as rejection:
            if rejection.missing:
                now, comment_id = self.context.clock(), posted.comment_id
                deleted = e.CommentChanged(at=now, by=incoming.NOBODY, comment_id=comment_id)
                self.seen.append(IncomingEvent(ticket.id, deleted, f"deleted:{comment_id}"))

    def _history(self, event: models.IssueEvent) -> None:
        if event.issue is None or event.actor.login == self.own_login:
            return
        reason = event.state_reason or event.issue.state_reason
        if change := incoming.issue_event(
            event.event, event.actor.actor, event.created_at, event.label.name, reason, None
        ):
            ticket_id = make_ticket_id(self.repository.id, event.issue.number)
            self.seen.append(
                IncomingEvent(ticket_id, change[0], f"event:{event.id}", change[1], polled=True)
            )

    async def _comment(self, comment: models.Comment) -> None:
        ticket, on_pull = await self._ticket_at(comment.number)
        if comment.user.login == self.own_login:
            if ticket and (ticket.code.pull_ticket or not on_pull):
                await self._own_comment(ticket, comment)
        elif comment.created_at >= self.repository.since:
            ticket_id = ticket.id if ticket else make_ticket_id(self.repository.id, comment.number)
            policy = await self.context.database.read(
                lambda tx: repositories.policy_for(tx, ticket_id)
            )
            pull = comment.number if on_pull else None
            if not comment.user.actor.is_bot:
                self.seen.append(
                    incoming.commented(
                        ticket_id, comment, policy, self.own_login, pull=pull, polled=True
                    )
                )
            elif pull and (remark := incoming.bot_commented(ticket_id, comment, policy)):
                self.seen.append(remark)

    async def _own_comment(self, ticket: Ticket, comment: models.Comment) -> None:
        """Report an edit to our comment. It has an actor only if one person made all new edits."""
        known = await self.context.database.read(
            lambda tx: (
                last_synced.archived_comment(tx, ticket.id, comment.id)
                | last_synced.get(tx, ticket.id).comments
            )
        )
        name = next((name for name, c in known.items() if c.id == comment.id), None)
        if name is None or known[name].digest == digest(comment.body):
            return
        editors: list[Actor] = []
        history = []
        try:
            history = await self.api.edits(comment.node_id)
        except RequestRejected as rejection:
            self.context.warn_once("cannot read who edited a comment", rejection)
            editors.append(incoming.NOBODY)
        for edit in history:
            if edit.login == self.own_login:
                editors = []
            elif edit.at >= (known[name].seen_at or edit.at):
                editors.append(Actor(login=edit.login or "", is_bot=edit.is_bot or not edit.login))
        if not editors:
            return  # our own edit, not yet noted
        work = await self.context.tickets.repository(ticket.work_repository_id)
        managed = ticket_comments.managed_comments(
            ticket, self.repository.policy, self.context.site(self.repository, work)
        )
        before = next((f"{marker(name)}\n{c.body}" for c in managed if c.key == name), None)
        by = editors[0] if len(set(editors)) == 1 else incoming.NOBODY
        self.seen.append(incoming.own_comment_changed(ticket.id, comment, by, before))


def _differences(ticket: Ticket, issue: models.Issue) -> list[e.Event]:
    at = issue.updated_at
    found: list[e.Event] = []
    if issue.text != ticket.text:
        found.append(e.Edited(at=at, by=Actor(login=""), text=issue.text))
    if issue.people_assigned != ticket.github.assignees:
        found.append(e.Assigned(at=at, assignees=issue.people_assigned))
    if issue.locked != ticket.github.locked:
        found.append(e.Locked(at=at, locked=issue.locked))
    return found


def _mentions(repository: Repository, issue: models.Issue) -> list[IncomingEvent]:
    links = issue.pull_request or models.PullLink()
    state = "merged" if links.merged_at else issue.state
    pull = Pull.model_validate(
        {
            "repository_id": repository.id,
            "number": issue.number,
            "url": links.html_url,
            "state": state,
        }
    )
    event = e.PullChanged(at=issue.updated_at, pull=pull)
    numbers = incoming.numbers_named(f"{issue.title}\n{issue.body}")
    return [
        IncomingEvent(make_ticket_id(repository.id, number), event, polled=True)
        for number in numbers
    ]
