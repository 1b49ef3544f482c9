"""Ending a loop with a program that posts with a person's token, and answers every comment.

Such a program stops once it gets no comment, so past a limit it gets only a reaction.
"""

from datetime import timedelta

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import React, Reply
from boardbot.tickets.events import Source
from boardbot.tickets.model.streaks import Streak

MAX_COMMENTS = 50
MAX_REPLIES = 10
GAP = timedelta(hours=1)  # this long with no comment ends a streak
PAUSE = timedelta(minutes=15)  # and so does this long after it passed a limit


def admit(draft: Draft, source: Source | None) -> bool:
    """Count a comment. If it is one too many to act on, say so the first time."""
    streak = _streak(draft)
    if streak.comments <= MAX_COMMENTS:
        streak.comments += 1
        if streak.replies <= MAX_REPLIES or streak.comments > MAX_COMMENTS:
            streak.at = max(streak.at, draft.at)
        if streak.comments <= MAX_COMMENTS:
            return True
        minutes = PAUSE // timedelta(minutes=1)
        draft.reply(notices.TooManyComments(limit=MAX_COMMENTS, minutes=minutes), source)
    elif source:
        draft.emit(React(source=source, accepted=False))
    return False


def limit_replies(draft: Draft, source: Source) -> None:
    """Count a comment that only got replies, and past the limit react to it instead."""
    streak = _streak(draft)
    if any(isinstance(each, React) and each.accepted for each in draft.effects):
        streak.replies = 0
    elif any(isinstance(each, Reply) for each in draft.effects):
        streak.replies += 1
        if streak.replies > MAX_REPLIES:
            draft.effects[:] = [each for each in draft.effects if not isinstance(each, Reply)]
            draft.emit(React(source=source, accepted=False))


def _streak(draft: Draft) -> Streak:
    display = draft.ticket.display
    display.streaks = {
        login: each for login, each in display.streaks.items() if not _has_ended(each, draft)
    }
    return display.streaks.setdefault(draft.by, Streak(at=draft.at))


def _has_ended(streak: Streak, draft: Draft) -> bool:
    is_paused = streak.comments > MAX_COMMENTS or streak.replies > MAX_REPLIES
    return draft.at - streak.at >= (PAUSE if is_paused else GAP)
