"""A branch's work: its files, its commit and its checks."""

from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, grouped
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import FileChange
from boardbot.tickets.policy import Policy
from boardbot.tickets.rollup import rollup

MAX_FILES = 3000  # as many as GitHub lists on a pull request
_MAX_FAILED_NAMED = 3
_SIGNS = {"passed": "✅", "failed": "❌", "cancelled": "⚠️", "action_required": "⚠️"}


def show_work(
    document: Document, checkpoint: Checkpoint, ticket: Ticket, policy: Policy, site: Site
) -> None:
    """Show the commit, files and checks. Once answered, leave out what can still change."""
    work = checkpoint.work
    if work is None:
        return
    if checkpoint.held:
        facts = [f"Commit {escape.code(work.commit[:7])}, not pushed"]
    else:
        pull = None if checkpoint.outcome else ticket.code.pull
        facts = [f"Pull request {phrases.pull(pull, site)}"] if pull else []
        facts.append(f"{'commit' if facts else 'Commit'} {phrases.commit(work.commit, site)}")
    added = sum(file.added or 0 for file in work.files)
    removed = sum(file.removed or 0 for file in work.files)
    facts.append(f"{phrases.count(len(work.files), 'file')}, +{added:,} −{removed:,}")
    rows = [_file_row(file) for file in work.files[:MAX_FILES]]
    if unlisted := len(work.files) - len(rows):
        rows.append(escape.table_row(f"and {phrases.count(unlisted, 'more file')}", ""))
    if checkpoint.resolution:
        diff = sanitize.fences(checkpoint.resolution, "diff")
        document.fold("How the conflicts were resolved", diff, is_open=not checkpoint.outcome)
    if not checkpoint.only_resolution:
        document.fold("Changed files", grouped(rows, "| File | Lines |\n| --- | --: |"))
    checks = rollup(ticket, policy)
    if checks.results and checks.commit == work.commit and not checkpoint.outcome:
        facts.append(_verdict(checks))
        if not checks.names("pending"):
            results = sorted(checks.results, key=lambda check: (check.state, check.name))
            document.fold("Checks", grouped(map(_check_line, results)))
    document.say(" · ".join(facts))


def _file_row(file: FileChange) -> str:
    lines = "binary" if file.added is None else f"+{file.added:,} −{file.removed or 0:,}"
    return escape.table_row(escape.code(file.path, 500), lines)


def _verdict(checks: Checks) -> str:
    """The checks in a phrase. Running ones are not counted, or each would cost an edit."""
    if failed := sorted(checks.names("failed")):
        names = [escape.code(name, 60) for name in failed[:_MAX_FAILED_NAMED]]
        more = ["more"] if len(failed) > len(names) else []
        return f"❌ {phrases.series(names + more)} failed"
    if waiting := checks.names("action_required"):
        return f"⚠️ {escape.code(waiting[0], 60)} needs someone to act on it"
    if checks.names("pending"):
        return "⏳ checks are running"
    passed = f"{phrases.count(len(checks.names('passed')), 'check')} passed"
    if cancelled := checks.names("cancelled"):
        return f"⚠️ {passed}, {len(cancelled):,} cancelled"
    return f"✅ {passed}"


def _check_line(check: Check) -> str:
    name = escape.escaped(escape.clip(escape.one_line(check.name), 100), links=False)
    url = check.url if len(check.url) <= 500 else ""
    return f"- {_SIGNS[check.state]} {escape.link(name, url)}: {check.state.replace('_', ' ')}"
