"""A ticket as the API and `boardbot tickets --json` give it. These keys are public."""

from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from boardbot.store.repositories import Repository
from boardbot.tickets import results, view
from boardbot.tickets.landing_wait import landing_wait
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint, Outcome, Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules.reviews import approving


def summary(
    ticket: Ticket, repository: Repository, updated_at: datetime | None = None
) -> dict[str, Any]:
    waiting, spend = ticket.checkpoint, ticket.budget.total_spend
    return {
        "id": ticket.id,
        "repo": repository.full_name,
        "issue": ticket.issue.number,
        "title": ticket.text.title,
        "author": ticket.issue.author,
        "stage": ticket.stage.value,
        "column": view.column(ticket, repository.policy),
        "labels": view.labels(ticket, repository.policy),
        "type": ticket.type.value,
        "mode": view.mode(ticket, repository.policy).value,
        "waiting_for": waiting.kind if waiting else None,
        "landing": _landing(ticket),
        "conflicts": list(ticket.conflict.paths) if ticket.conflict else None,
        "pull_request": ticket.code.pull.url if ticket.code.pull else None,
        "runs": ticket.budget.runs,
        "usd": spend.usd,
        "tokens": spend.tokens,
        "gone": ticket.github.gone,
        "created_at": to_jsonable_python(ticket.issue.created_at),
        "updated_at": to_jsonable_python(updated_at),
        "ended_at": to_jsonable_python(results.ended_at(ticket)),
        "merged_at": to_jsonable_python(results.merged_at(ticket)),
    }


def record(
    ticket: Ticket, repository: Repository, updated_at: datetime | None = None
) -> dict[str, Any]:
    pulls = [pull for pull in (ticket.code.pull, *ticket.code.other_pulls) if pull]
    details = {
        "request": ticket.request and {"title": ticket.request.title, "body": ticket.request.body},
        "branch": ticket.code.branch,
        "base": ticket.code.base,
        "commit": ticket.code.work and ticket.code.work.commit,
        "pull_requests": [{"url": pull.url, "state": pull.state} for pull in pulls],
        "checkpoints": [_checkpoint(checkpoint) for checkpoint in ticket.review.checkpoints],
        "interactions": [request.id for request in ticket.review.inputs],
        "subtasks": [
            {"issue": subtask.number, "title": subtask.request.title, "stage": subtask.stage}
            for subtask in ticket.family.subtasks
        ],
        "changes_requested": [
            {"by": note.by, "at": note.at, "text": note.text}
            for note in ticket.agent.notes
            if note.kind is NoteKind.FEEDBACK
        ],
        "timeline": [
            {"what": entry.what, "at": entry.at, "by": entry.by or None, "detail": entry.detail}
            for entry in ticket.timeline
        ],
        "reviewers": _reviewers(ticket),
        "sign_off": _outcome(ticket.review.sign_off),
        "rejection": _outcome(ticket.review.rejection),
    }
    return summary(ticket, repository, updated_at) | dict(to_jsonable_python(details))


def _landing(ticket: Ticket) -> dict[str, Any] | None:
    wait, merge, place = landing_wait(ticket), ticket.code.merge, ticket.code.train
    if wait is None:
        return None
    return {
        "waits_for": wait,
        "detail": merge.detail if merge and merge.waits_for == wait else "",
        "behind": place.behind if place else None,
        "signed_off": ticket.review.sign_off is not None,
        "merge_asked_by": merge.by if merge else None,
    }


def _reviewers(ticket: Ticket) -> list[dict[str, Any]]:
    current = approving(ticket)
    return [
        {
            "by": login,
            "verdict": Verdict.APPROVED if opinion.approves else Verdict.CHANGES_REQUESTED,
            "at": opinion.at,
            "commit": opinion.commit,
            "outdated": opinion.approves and login not in current,
        }
        for login, opinion in ticket.review.opinions.items()
    ]


def _checkpoint(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        "number": checkpoint.id,
        "kind": checkpoint.kind,
        "text": checkpoint.text,
        "commit": checkpoint.work and checkpoint.work.commit,
        "reason": checkpoint.reason,
        "resolution": checkpoint.resolution or None,
        "only_resolution": checkpoint.only_resolution,
        "outcome": _outcome(checkpoint.outcome),
    }


def _outcome(outcome: Outcome | None) -> dict[str, Any] | None:
    if outcome is None:
        return None
    return {
        "verdict": outcome.verdict,
        "by": outcome.by or None,
        "at": outcome.at,
        "note": outcome.note,
    }
