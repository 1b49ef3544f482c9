"""What each delivery means. It asks nothing of GitHub, so one bad delivery delays no other."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from boardbot.github import models
from boardbot.jobs.job_types import Job
from boardbot.store import epics, inbox, last_synced, repositories, tickets
from boardbot.store.database import Tx
from boardbot.store.deliveries import Delivery
from boardbot.store.inbox import IncomingEvent
from boardbot.store.repositories import Repository
from boardbot.ticket_service import TicketService
from boardbot.tickets import events as e
from boardbot.tickets import intake_rules
from boardbot.tickets.model.ticket import make_ticket_id
from boardbot.tickets.model.values import IssueText
from boardbot.tickets.rules.moves import OPENING_ECHO
from boardbot.webhooks import incoming
from boardbot.webhooks import payloads as p


@dataclass
class DeliveryContext:
    """One delivery, being read within a transaction."""

    tickets: TicketService
    tx: Tx
    delivery: Delivery
    own_login: str

    def see(self, *seen: IncomingEvent | None) -> None:
        self.tickets.receive(self.tx, filter(None, seen), self.delivery.guid)

    def request(self, kind: Job, *keys: object) -> None:
        for key in keys:
            self.tickets.queue.request(self.tx, kind, key)

    def is_own(self, user: models.User) -> bool:
        return user.login == self.own_login

    def repository(self, payload: p.Payload, since: datetime | None = None) -> Repository | None:
        if payload.repository is None or payload.installation is None:
            return None
        known = repositories.get(self.tx, payload.repository.id)
        if known is None or not known.active or known.installation_id != payload.installation.id:
            self.request(Job.DISCOVER, "")
        if known is None:
            known = self.enrol(payload.installation.id, payload.repository, since)
        return known if known.active else None

    def enrol(
        self, installation_id: int, found: models.Repository, since: datetime | None = None
    ) -> Repository:
        since = since or self.delivery.received_at.replace(microsecond=0)
        repositories.save(self.tx, described(installation_id, found, since))
        return repositories.require(self.tx, found.id)


def described(installation_id: int, found: models.Repository, since: datetime) -> Repository:
    return Repository(
        id=found.id,
        installation_id=installation_id,
        full_name=found.full_name,
        default_branch=found.default_branch or "main",
        private=found.private,
        personal=found.owner is not None and found.owner.is_person,
        since=since,
    )


def is_ticket(tx: Tx, key: str) -> bool:
    """Whether it is one, or is about to be."""
    return tickets.exists(tx, key) or inbox.has(tx, key, incoming.OPENED)


def _ticket_of(reading: DeliveryContext, repository: Repository, issue: models.Issue) -> str | None:
    """The issue's ticket. A new issue gets one even if its `opened` is late or lost."""
    key = make_ticket_id(repository.id, issue.number)
    if is_ticket(reading.tx, key):
        return key
    if issue.pull_request is not None or reading.is_own(issue.user):
        return None
    if issue.created_at < repository.since:
        return None
    reading.see(incoming.opened(repository.id, issue, polled=True))
    return key


def _issues(reading: DeliveryContext, payload: p.IssuePayload) -> None:
    issue, action, at = payload.issue, payload.action, payload.issue.updated_at
    is_new = action == "opened" or (action == "labeled" and at - issue.created_at <= OPENING_ECHO)
    is_transfer = payload.changes.old_issue is not None
    repository = reading.repository(
        payload, issue.created_at if is_new and not is_transfer else None
    )
    if repository is None:
        return
    if action in ("closed", "deleted", "transferred"):
        reading.request(Job.WATCH_BLOCKERS, *tickets.blocked(reading.tx))
    if action in ("closed", "reopened", "deleted", "transferred"):
        reading.request(Job.WATCH_EPIC, *epics.watched(reading.tx, repository.id))
    if reading.is_own(payload.sender):
        return
    if action == "opened":
        origin = "import" if is_transfer else "person"
        reading.see(incoming.opened(repository.id, issue, polled=False, origin=origin))
        return
    if action in ("deleted", "transferred"):
        key = make_ticket_id(repository.id, issue.number)
        if is_ticket(reading.tx, key):
            gone = e.Gone.model_validate(
                {"at": max(at, reading.delivery.received_at), "how": action}
            )
            reading.see(IncomingEvent(key, gone, "gone"))
    elif ticket := _ticket_of(reading, repository, issue):
        reading.see(_issue_changed(ticket, payload))
    elif action == "labeled" and intake_rules.is_only_label(payload.label.name, repository.policy):
        reading.see(_issue_changed(make_ticket_id(repository.id, issue.number), payload))


def _issue_changed(key: str, payload: p.IssuePayload) -> IncomingEvent | None:
    issue, by, at = payload.issue, payload.sender.actor, payload.issue.updated_at
    match payload.action:
        case "edited":
            return IncomingEvent(key, e.Edited(at=at, by=by, text=issue.text))
        case "assigned" | "unassigned":
            return IncomingEvent(key, e.Assigned(at=at, assignees=issue.people_assigned))
        case "locked" | "unlocked":
            return IncomingEvent(key, e.Locked(at=at, locked=payload.action == "locked"))
    label, reason = payload.label.name, issue.state_reason
    act = incoming.issue_act(payload.action, by, at, label, reason, issue.text)
    return IncomingEvent(key, act[0], fingerprint=act[1]) if act else None


def _issue_comment(reading: DeliveryContext, payload: p.CommentPayload) -> None:
    repository = reading.repository(payload)
    if repository is None or reading.is_own(payload.sender):
        return
    issue, comment, by = payload.issue, payload.comment, payload.sender.actor
    of_pull = tickets.with_pull(reading.tx, repository.id, issue.number)
    ticket = of_pull or _ticket_of(reading, repository, issue)
    if not reading.is_own(comment.user):
        if payload.action == "created" and not by.is_bot:
            seen = incoming.commented(
                ticket or make_ticket_id(repository.id, issue.number),
                comment,
                repositories.policy_for(reading.tx, ticket) if ticket else repository.policy,
                pull=issue.number if of_pull else None,
                text=None if of_pull else issue.text,
            )
            if ticket or isinstance(seen.event, e.Commanded):
                reading.see(seen)
    elif ticket and payload.action == "edited":
        before = payload.changes.body.text if payload.changes.body else None
        reading.see(incoming.own_comment_changed(ticket, comment, by, before))
    elif ticket and payload.action == "deleted":
        deleted = e.CommentChanged(at=reading.delivery.received_at, by=by, comment_id=comment.id)
        reading.see(IncomingEvent(ticket, deleted))


def _pull_request(reading: DeliveryContext, payload: p.PullPayload) -> None:
    repository, pull = reading.repository(payload), payload.pull_request
    if repository is None or reading.is_own(payload.sender):
        return
    ticket = tickets.with_pull(reading.tx, repository.id, pull.number)
    if ticket in (None, own_key := make_ticket_id(repository.id, pull.number)):
        reading.see(_own_pull_changed(own_key, payload, exists=ticket is not None))
    if ticket:
        reading.request(Job.WATCH_PULL, ticket)  # its state is read afresh: order is not kept
    elif payload.action in ("opened", "edited", "closed", "reopened") and not reading.is_own(
        pull.user
    ):
        for number in incoming.numbers_named(f"{pull.title}\n{pull.body}"):
            if is_ticket(reading.tx, key := make_ticket_id(repository.id, number)):
                reading.see(IncomingEvent(key, incoming.pull_changed(repository.id, pull)))


def _own_pull_changed(key: str, payload: p.PullPayload, *, exists: bool) -> IncomingEvent | None:
    """News for the ticket that a pull request is, or that a label may make of it."""
    pull, by, action = payload.pull_request, payload.sender.actor, payload.action
    text = IssueText(title=pull.title, body=pull.body)
    if exists and action == "edited":
        return IncomingEvent(key, e.Edited(at=pull.updated_at, by=by, text=text))
    if action == "labeled" or (exists and action == "unlabeled"):
        act = incoming.issue_act(action, by, pull.updated_at, payload.label.name, None, text)
        return IncomingEvent(key, act[0], fingerprint=act[1]) if act else None
    return None


def _review(reading: DeliveryContext, payload: p.ReviewPayload) -> None:
    repository, number = reading.repository(payload), payload.pull_request.number
    ticket = repository and tickets.with_pull(reading.tx, repository.id, number)
    if ticket and payload.action == "submitted":
        policy = repositories.policy_for(reading.tx, ticket)
        reading.see(incoming.reviewed(ticket, number, payload.review, policy))


def _push(reading: DeliveryContext, payload: p.PushPayload) -> None:
    repository = reading.repository(payload)
    if repository is None or payload.ref.startswith(("refs/heads/boardbot/", "refs/tags/")):
        return
    if payload.ref == f"refs/heads/{repository.default_branch}":
        repositories.want_config(reading.tx, repository.id)
        reading.request(Job.CONFIGURE, repository.id)
        reading.request(Job.WATCH_PULL, *tickets.under_review_in(reading.tx, repository.id))


def _checks(reading: DeliveryContext, payload: p.CheckPayload) -> None:
    commit = payload.check_run.head_sha if payload.check_run else payload.sha
    reading.request(Job.WATCH_PULL, *tickets.with_head(reading.tx, commit))


def _dependencies(reading: DeliveryContext, payload: p.Payload) -> None:
    reading.request(Job.WATCH_BLOCKERS, *tickets.blocked(reading.tx))
    _sub_issues(reading, payload)


def _sub_issues(reading: DeliveryContext, payload: p.Payload) -> None:
    if repository := reading.repository(payload):
        reading.request(Job.WATCH_EPIC, *epics.watched(reading.tx, repository.id))


def _outcome(reading: DeliveryContext, payload: p.Payload) -> None:
    """Of a workflow or a deployment."""
    repository = reading.repository(payload)
    is_over = payload.action in ("completed", "created")
    if repository and is_over and intake_rules.failure_rules(repository.policy):
        reading.request(Job.WATCH_FAILURES, repository.id)


def _project_item(reading: DeliveryContext, payload: p.ProjectItemPayload) -> None:
    item, by = payload.item, payload.sender.actor
    ticket = tickets.with_node(reading.tx, item.content_node_id)
    if ticket is None or reading.is_own(payload.sender):
        return
    card = last_synced.get(reading.tx, ticket).card
    if card is None or item.project_node_id not in (card.board_id, None):
        return
    change = payload.changes.field_value or p.FieldChange()
    if payload.action == "deleted":
        reading.see(incoming.dragged(ticket, by, item.updated_at, None))
    elif payload.action == "edited" and change.field_node_id in (card.field_id, None):
        if item.project_node_id and change.is_complete:
            column = change.to.name if isinstance(change.to, p.FieldOption) else None
            reading.see(incoming.dragged(ticket, by, item.updated_at, column))
        else:
            reading.request(Job.WATCH_CARD, ticket)


def _installation(reading: DeliveryContext, payload: p.InstallationPayload) -> None:
    reading.request(Job.DISCOVER, "")
    if payload.installation and payload.action in ("created", "added"):
        for found in [*(payload.repositories or []), *payload.repositories_added]:
            if repositories.get(reading.tx, found.id) is None:
                reading.enrol(payload.installation.id, found)


def _repository(reading: DeliveryContext, payload: p.Payload) -> None:
    reading.request(Job.DISCOVER, "")


READERS: dict[str, tuple[type[p.Payload], Callable[[DeliveryContext, Any], None]]] = {
    "issues": (p.IssuePayload, _issues),
    "issue_comment": (p.CommentPayload, _issue_comment),
    "issue_dependencies": (p.Payload, _dependencies),
    "sub_issues": (p.Payload, _sub_issues),
    "workflow_run": (p.Payload, _outcome),
    "deployment_status": (p.Payload, _outcome),
    "pull_request": (p.PullPayload, _pull_request),
    "pull_request_review": (p.ReviewPayload, _review),
    "push": (p.PushPayload, _push),
    "check_run": (p.CheckPayload, _checks),
    "status": (p.CheckPayload, _checks),
    "projects_v2_item": (p.ProjectItemPayload, _project_item),
    "installation": (p.InstallationPayload, _installation),
    "installation_repositories": (p.InstallationPayload, _installation),
    "repository": (p.Payload, _repository),
}
