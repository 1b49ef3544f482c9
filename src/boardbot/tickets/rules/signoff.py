"""Every route to Done."""

from boardbot.tickets.asks import Outcome, Purpose, Verdict
from boardbot.tickets.base import Stage
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Act
from boardbot.tickets.model import Merge
from boardbot.tickets.notices import Happening, Notice
from boardbot.tickets.rules import stages


def require_shown(draft: Draft, act: Act) -> None:
    """Refuse unless the branch stands at a commit that was shown before the act."""
    ticket = draft.ticket
    if ticket.work is None or ticket.merged:
        return
    if act.moved_to:
        stages.ask_for_review(draft, act.moved_to)
        raise Refusal(Notice.BRANCH_MOVED, commit=act.moved_to.commit)
    showing = [c for c in ticket.checkpoints if c.work and c.work.commit == ticket.work.commit]
    if not any(c.posted and c.posted.at <= act.at for c in showing):
        if ticket.checkpoint not in showing:
            stages.ask_for_review(draft)
        raise Refusal(Notice.STALE_ANSWER)


def sign_off(draft: Draft, act: Act, note: str = "", *, merge: bool = False) -> None:
    ticket = draft.ticket
    require_shown(draft, act)
    if ticket.checkpoint and ticket.checkpoint.purpose is Purpose.REVIEW:
        ticket.checkpoint.outcome = _approval(draft, note)
    finish(draft, note)
    draft.log(Happening.SIGNED_OFF, ticket.work.commit if ticket.work else "")
    if merge or draft.policy.merge.on_approve:
        ask_merge(draft)


def finish(draft: Draft, note: str = "") -> None:
    stages.enter(draft, Stage.DONE)
    draft.ticket.sign_off = _approval(draft, note)


def ask_merge(draft: Draft) -> None:
    ticket = draft.ticket
    if ticket.work and ticket.open_pull:
        ticket.merge = Merge(commit=ticket.work.commit, by=draft.by)
        draft.log(Happening.MERGE_ASKED, ticket.work.commit)


def _approval(draft: Draft, note: str) -> Outcome:
    return Outcome(verdict=Verdict.APPROVED, by=draft.by, note=note, at=draft.at)
