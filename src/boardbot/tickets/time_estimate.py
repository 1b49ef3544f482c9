"""The time to merge of a ticket that has no `Timing`, worked out from its timeline."""

from collections import defaultdict
from datetime import datetime
from itertools import pairwise

from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind as Kind
from boardbot.tickets.model.timing import Phase

# The phase that follows each kind of entry. The other kinds leave it as it was.
_BEGINS: dict[Kind, Phase | None] = {
    Kind.RUN_STARTED: Phase.AGENT,
    Kind.RUN_FAILED: Phase.QUEUE,
    Kind.RUN_PAUSED: Phase.QUEUE,
    Kind.SENT_BACK: Phase.QUEUE,
    Kind.FINDINGS_SENT: Phase.QUEUE,
    Kind.DECIDED: Phase.QUEUE,
    Kind.MERGE_ASKED: Phase.CI,  # a timeline does not say when checks ran
    Kind.OPENED: Phase.PEOPLE,
    Kind.MOVED: Phase.PEOPLE,
    Kind.ASKED: Phase.PEOPLE,
    Kind.SIGNED_OFF: Phase.PEOPLE,
    Kind.REOPENED: Phase.PEOPLE,
    Kind.FINISHED: None,
    Kind.DROPPED: None,
    Kind.MERGED: None,
}
_STARTS = (Kind.OPENED, Kind.MOVED)


def time_to_merge(ticket: Ticket) -> dict[Phase, float]:
    """Seconds in each phase, up to the latest merge. The ticket must have its whole history."""
    entries = [entry for entry in ticket.timeline if entry.what in _BEGINS]
    feedback = [note.at for note in ticket.agent.notes if note.kind is NoteKind.FEEDBACK]
    seconds: dict[Phase, float] = defaultdict(float)
    to_merge: dict[Phase, float] = {}
    has_begun, since = ticket.family.from_loop is not None, entries[0].at
    for entry, following in pairwise(entries):
        phase, until = _BEGINS[entry.what], max(since, following.at)
        if following.what is Kind.RUN_STARTED:
            has_begun = True
            if entry.what in _STARTS:
                phase = Phase.QUEUE
            elif phase in (Phase.PEOPLE, Phase.CI, None):
                # Changes that were requested after a sign-off left a note, but no entry.
                asked = _first_between(feedback, since, until)
                seconds[Phase.QUEUE] += (until - asked).total_seconds()
                since += until - asked
        if phase and has_begun:
            seconds[phase] += (until - since).total_seconds()
        if following.what is Kind.MERGED:
            to_merge = dict(seconds)
        since = until
    return to_merge


def _first_between(times: list[datetime], since: datetime, until: datetime) -> datetime:
    return next((at for at in times if since <= at <= until), until)
