"""What speaks for a branch's work: `verify`, the checks, and what reviewers have yet to see."""

from collections.abc import Sequence

from boardbot.markdown import escape
from boardbot.markdown.document import Document, bullets, grouped
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import BaseFailure, Work
from boardbot.tickets.policy import Policy
from boardbot.tickets.rollup import rollup

_MAX_NAMED = 5
_SIGNS = {"passed": "✅", "failed": "❌", "cancelled": "⚠️", "action_required": "⚠️"}


def show_evidence(
    document: Document, checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site
) -> None:
    """Show it for an open checkpoint. A sign-off also says what evidence is missing."""
    work = checkpoint.work
    if work is None or checkpoint.outcome:
        return
    is_sign_off = checkpoint.purpose is Purpose.REVIEW
    lines = _verify(work, ticket, policy, site) if is_sign_off else []
    checks = rollup(ticket, policy)
    if checks.results and checks.commit == work.commit:
        lines.append(_verdict(checks))
        if not checks.names("pending"):
            results = sorted(checks.results, key=lambda check: (check.state, check.name))
            document.fold("Checks", grouped(map(_check_line, results)))
    elif is_sign_off:
        lines.append("➖ No checks have reported on this commit")
    if (conflict := ticket.conflict) and conflict.commit == work.commit:
        base = escape.code(ticket.code.base) if ticket.code.base else "its base"
        lines.append(f"⚠️ Conflicts with {base}{phrases.in_files(conflict.paths)}")
    document.say(bullets([*lines, *_changes_since(checkpoint, work, site)]))


def fails_on_base(failure: BaseFailure) -> str:
    verb = "fails" if len(failure.commands) == 1 else "fail"
    base = f"{escape.code(failure.branch)} ({escape.code(failure.commit[:7])})"
    return f"{_named(failure.commands)} {verb} on this work, and also on the untouched {base}"


def _verify(work: Work, ticket: Ticket, policy: Policy, site: Site) -> list[str]:
    verified = ticket.code.verified
    if verified is None and not policy.verify:
        return ["➖ No `verify` command is configured, so boardbot has not tested this"]
    if verified is None:
        return ["⚠️ `verify` is not known to have run on this commit"]
    lines, named = [], _named(verified.commands) if verified.commands else ""
    if verified.base_failure:
        lines.append(f"❌ {fails_on_base(verified.base_failure)}")
    if verified.commit != work.commit:
        ran = f"{named} passed" if named else "`verify` ended"
        earlier = escape.code(verified.commit[:7])  # no link: it may never have been pushed
        lines.append(f"⚠️ {ran} on {earlier}, but did not run on this commit")
    elif named:
        lines.append(f"✅ {named} passed on {phrases.commit(work.commit, site)}")
    if verified.skipped:
        lines.append(
            f"➖ Skipped, as the work is outside their `paths`: {_named(verified.skipped)}"
        )
    return lines


def _named(commands: Sequence[str]) -> str:
    return phrases.some([escape.code(each, 100) for each in commands], _MAX_NAMED)


def _changes_since(checkpoint: Checkpoint, work: Work, site: Site) -> list[str]:
    called = checkpoint.call.called if checkpoint.call else None
    people: dict[str, list[str]] = {}
    for login, commit in called.last_seen.items() if called else ():
        if not work.covers(commit):
            people.setdefault(commit, []).append(phrases.person(login))
    return [
        f"🔍 {escape.link('What changed', site.compare_url(commit, work.commit))} "
        f"since {phrases.series(names)} last looked"
        for commit, names in people.items()
    ]


def _verdict(checks: Checks) -> str:
    """The checks in a phrase. Running ones are not counted, or each would cost an edit."""
    if failed := sorted(checks.names("failed")):
        return f"❌ {phrases.some([escape.code(name, 60) for name in failed], _MAX_NAMED)} failed"
    if waiting := checks.names("action_required"):
        return f"⚠️ {escape.code(waiting[0], 60)} needs someone to act on it"
    if checks.names("pending"):
        return "⏳ Checks are running"
    passed = f"{phrases.count(len(checks.names('passed')), 'check')} passed"
    if cancelled := checks.names("cancelled"):
        return f"⚠️ {passed}, {len(cancelled):,} cancelled"
    return f"✅ {passed}"


def _check_line(check: Check) -> str:
    name = escape.escaped(escape.clip(escape.one_line(check.name), 100), links=False)
    url = check.url if len(check.url) <= 500 else ""
    return f"- {_SIGNS[check.state]} {escape.link(name, url)}: {check.state.replace('_', ' ')}"
