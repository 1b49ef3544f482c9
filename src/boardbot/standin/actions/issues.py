"""Opening, editing, labelling, assigning and locking issues. Pull requests are issues too."""

import re
from collections.abc import Sequence
from typing import Any

from boardbot.standin import render
from boardbot.standin.errors import Json, check_length, invalid
from boardbot.standin.hooks import announce_issue
from boardbot.standin.model import Account, Edit, Issue, IssueEvent, Label, Pull, Repo, Writing
from boardbot.standin.world import World

BODY_LIMIT = 65_536
TITLE_LIMIT = 256


def check_text(title: str, body: str | None) -> None:
    if not title.strip():
        raise invalid("Issue", "title", "missing_field")
    check_length("Issue", "title", title, TITLE_LIMIT)
    check_length("Issue", "body", body, BODY_LIMIT)


def record(world: World, actor: Account, issue: Issue, event: str, **details: Any) -> None:
    happened = IssueEvent(**world.fresh(), issue=issue, actor=actor, event=event, **details)
    issue.timeline.append(world.add(happened))
    issue.updated_at = world.now()


def file(world: World, issue: Issue) -> None:
    """Add an issue to its repository, sending no webhook."""
    issue.repo.last_number = issue.number
    issue.repo.issues[issue.number] = world.add(issue)


def open_issue(
    world: World,
    author: Account,
    repo: Repo,
    title: str,
    body: str | None,
    labels: Sequence[str] = (),
    assignees: Sequence[Account] = (),
) -> Issue:
    check_text(title, body)
    applied = labels_named(world, repo, labels)
    issue = Issue(
        **world.fresh(),
        repo=repo,
        number=repo.last_number + 1,
        author=author,
        title=title,
        body=body or None,
        labels=applied,
        assignees=list(assignees),
    )
    file(world, issue)
    announce_issue(world, "opened", author, issue)
    for label in applied:
        _tell_label(world, author, issue, "labeled", label)
    for assignee in assignees:
        _tell_assignee(world, author, issue, "assigned", assignee)
    return issue


def rewrite(world: World, editor: Account, writing: Writing, body: str | None) -> None:
    if not writing.edits:
        # The history appears with the first edit, and begins with the original.
        original = Edit(**world.fresh(), editor=writing.author, diff=writing.body)
        original.created_at = original.updated_at = writing.created_at
        writing.edits.append(original)
    writing.edits.insert(0, Edit(**world.fresh(), editor=editor, diff=body))
    writing.body = body
    writing.updated_at = world.now()


def edit(world: World, editor: Account, issue: Issue, title: str, body: str | None) -> None:
    check_text(title, body)
    changes: Json = {}
    if title != issue.title:
        changes["title"] = {"from": issue.title}
        record(world, editor, issue, "renamed", rename=(issue.title, title))
        issue.title = title
    if (body or None) != issue.body:
        changes["body"] = {"from": issue.body or ""}
        rewrite(world, editor, issue, body or None)
    if changes:
        announce_issue(world, "edited", editor, issue, changes=changes)


def mark_closed(
    world: World, actor: Account, issue: Issue, reason: str | None, commit: str | None = None
) -> None:
    issue.state, issue.closed_at, issue.closed_by = "closed", world.now(), actor
    issue.state_reason = None if isinstance(issue, Pull) else reason or "completed"
    if isinstance(issue, Pull):
        issue.auto_merge = None
        if issue in issue.repo.merge_queue:
            issue.repo.merge_queue.remove(issue)
    record(world, actor, issue, "closed", commit_id=commit, reason=issue.state_reason)
    announce_issue(world, "closed", actor, issue)


def mark_reopened(world: World, actor: Account, issue: Issue) -> None:
    issue.state, issue.closed_at, issue.closed_by = "open", None, None
    issue.state_reason = None if isinstance(issue, Pull) else "reopened"
    record(world, actor, issue, "reopened")
    announce_issue(world, "reopened", actor, issue)


def check_label(name: str, color: str, description: str | None) -> None:
    if not name.strip():
        raise invalid("Label", "name", "missing_field")
    check_length("Label", "name", name, 50)
    check_length("Label", "description", description, 100)
    if not re.fullmatch(r"[0-9a-fA-F]{6}", color):
        raise invalid("Label", "color")


def create_label(
    world: World, repo: Repo, name: str, color: str = "ededed", description: str | None = None
) -> Label:
    check_label(name, color, description)
    if name.lower() in repo.labels:
        raise invalid("Label", "name", "already_exists")
    label = Label(**world.fresh(), name=name, color=color, description=description)
    repo.labels[name.lower()] = world.add(label)
    return label


def labels_named(world: World, repo: Repo, names: Sequence[str]) -> list[Label]:
    """Find labels by name, creating those that do not exist, as GitHub does."""
    labels = [repo.labels.get(name.lower()) or create_label(world, repo, name) for name in names]
    if any(label.archived_at for label in labels):
        raise invalid("Label", "name", message="Archived labels cannot be applied")
    return list(dict.fromkeys(labels))


def set_labels(world: World, actor: Account, issue: Issue, wanted: Sequence[Label]) -> None:
    removed = [label for label in issue.labels if label not in wanted]
    added = [label for label in dict.fromkeys(wanted) if label not in issue.labels]
    issue.labels = list(dict.fromkeys(wanted))
    for label in removed:
        _tell_label(world, actor, issue, "unlabeled", label)
    for label in added:
        _tell_label(world, actor, issue, "labeled", label)


def _tell_label(world: World, actor: Account, issue: Issue, action: str, label: Label) -> None:
    record(world, actor, issue, action, label=label)
    announce_issue(world, action, actor, issue, label=render.label(world, issue.repo, label))


def set_assignees(world: World, actor: Account, issue: Issue, wanted: Sequence[Account]) -> None:
    before, issue.assignees = issue.assignees, list(dict.fromkeys(wanted))
    for assignee in before:
        if assignee not in wanted:
            _tell_assignee(world, actor, issue, "unassigned", assignee)
    for assignee in issue.assignees:
        if assignee not in before:
            _tell_assignee(world, actor, issue, "assigned", assignee)


def _tell_assignee(world: World, actor: Account, issue: Issue, action: str, who: Account) -> None:
    record(world, actor, issue, action, assignee=who)
    announce_issue(world, action, actor, issue, assignee=render.account(world, who))


def set_lock(
    world: World, actor: Account, issue: Issue, locked: bool, reason: str | None = None
) -> None:
    if issue.locked != locked:
        action = "locked" if locked else "unlocked"
        issue.locked, issue.lock_reason = locked, reason
        record(world, actor, issue, action, reason=reason)
        announce_issue(world, action, actor, issue)
