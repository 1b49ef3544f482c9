"""Keeping track of an issue's labels and parent, and of what its agent is not told."""

from collections.abc import Iterable

from boardbot.tickets import events as e
from boardbot.tickets import notices, tags
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy

MAX_LEFT_OUT = 20  # past this a crowd causes no more edits of the status comment
MAX_MISSED = 20
MAX_INCLUDED_AT_ONCE = 10


def _team_labels(labels: Iterable[str], policy: Policy) -> list[str]:
    by_name = {name.casefold(): name for name in labels if not tags.is_managed(name, policy)}
    return [by_name[name] for name in sorted(by_name)]


def is_news(event: e.IssueRead, ticket: Ticket, policy: Policy) -> bool:
    known = ticket.context.team_labels, ticket.context.parent_issue
    return known != (_team_labels(event.labels, policy), event.parent_issue)


def issue_read(draft: Draft, event: e.IssueRead | e.Opened) -> None:
    draft.ticket.context.team_labels = _team_labels(event.labels, draft.policy)
    draft.ticket.context.parent_issue = event.parent_issue


def opened(draft: Draft, event: e.Opened) -> None:
    issue_read(draft, event)
    draft.ticket.context.had_comments = event.has_comments


def label_changed(draft: Draft, event: e.Labeled | e.Unlabeled) -> None:
    known = draft.ticket.context
    others = [name for name in known.team_labels if name.casefold() != event.label.casefold()]
    added = [event.label] if isinstance(event, e.Labeled) else []
    known.team_labels = _team_labels(others + added, draft.policy)


def remark_left_out(draft: Draft, event: e.Remarked) -> None:
    source = event.source
    if source and not event.by.is_bot and not draft.ticket.stage.ended:
        _leave_out(draft, *([source.id] if event.body.strip() else []), *source.inline)


def _leave_out(draft: Draft, *comment_ids: int) -> None:
    known = draft.ticket.context
    ids = dict.fromkeys([*known.left_out, *comment_ids])
    known.left_out = [each for each in ids if each not in known.included][:MAX_LEFT_OUT]


def context_read(draft: Draft, event: e.ContextRead) -> None:
    _leave_out(draft, *event.left_out)
    known = draft.ticket.context
    missed = {each.name: each for each in (*known.missed, *event.missed[:MAX_MISSED])}
    known.missed = [each for name, each in missed.items() if name not in event.given][-MAX_MISSED:]


def include(draft: Draft, event: e.Commanded, text: str) -> None:
    """Pass on what the command names, as it stood when the command was typed."""
    if event.unincluded:
        raise Refusal(notices.CannotInclude(given=event.unincluded))
    if not 0 < len(event.included) <= MAX_INCLUDED_AT_ONCE:
        raise Refusal(notices.IncludeUsage())
    known, notes = draft.ticket.context, draft.ticket.agent.notes
    for excerpt in event.included:
        about = f"{excerpt.name}, by {excerpt.author}"
        words = f"{excerpt.title}\n\n{excerpt.text}".strip("\n")
        if not any((note.about, note.text) == (about, words) for note in notes):
            draft.tell_agent(NoteKind.INCLUDED, words, about)
        if excerpt.comment_id and excerpt.comment_id not in known.included:
            known.included.append(excerpt.comment_id)
        known.missed = [each for each in known.missed if each.name != excerpt.name]
    if len(text.split()) > len(event.included):  # the writer had more to say
        draft.tell_agent(NoteKind.COMMENT, text)
    _leave_out(draft)
