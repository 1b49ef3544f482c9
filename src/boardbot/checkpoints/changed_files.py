"""A branch's work: its commit and its files."""

from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, grouped
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import FileChange

FILES_TITLE = "Changed files"
RESOLUTION_TITLE = "How the conflicts were resolved"
MAX_FILES = 3000  # as many as GitHub lists on a pull request


def show_work(document: Document, checkpoint: Checkpoint, ticket: Ticket, site: Site) -> None:
    """Show the commit and its files. Once answered, leave out what can still change."""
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
        document.fold(RESOLUTION_TITLE, diff, is_open=not checkpoint.outcome)
    if not checkpoint.only_resolution:
        document.fold(FILES_TITLE, grouped(rows, "| File | Lines |\n| --- | --: |"))
    document.say(" · ".join(facts))


def _file_row(file: FileChange) -> str:
    lines = "binary" if file.added is None else f"+{file.added:,} −{file.removed or 0:,}"
    return escape.table_row(escape.code(file.path, 500), lines)
