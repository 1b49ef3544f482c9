"""The lines of a ticket's timeline."""

from boardbot.checkpoints import escape, words
from boardbot.checkpoints.site import Site
from boardbot.tickets.model import Entry
from boardbot.tickets.notices import Happening

_LINES = {
    Happening.OPENED: "Opened in {}",
    Happening.IMPORTED: "Imported",
    Happening.ARRIVED: "Came in under the intake rule {}",
    Happening.MOVED: "Moved to {}",
    Happening.FIELD_SET: "Set {}",
    Happening.RUN_STARTED: "Run {} started",
    Happening.RUN_RESUMED: "The run resumed after a restart",
    Happening.RUN_FAILED: "Ended early: {}",
    Happening.RUN_PAUSED: "Paused at the provider’s usage limit",
    Happening.SENT_BACK: "Sent back to the agent: {}",
    Happening.STOPPED: "Stopped",
    Happening.PUSHED: "Pushed {}",
    Happening.PULL_OPENED: "Opened {}",
    Happening.PULL_CLOSED: "The pull request was closed",
    Happening.MERGE_ASKED: "Merge of {} requested",
    Happening.MERGED: "Merged",
    Happening.ASKED: "Checkpoint: {}",
    Happening.DECIDED: "{}",
    Happening.INPUT_ASKED: "Input {} asked for",
    Happening.INPUT_ANSWERED: "Input {} answered",
    Happening.SIGNED_OFF: "Signed off {}",
    Happening.FINISHED: "Finished, with nothing to review",
    Happening.DROPPED: "Discarded",
    Happening.REJECTED: "Rejected",
    Happening.REOPENED: "Reopened",
    Happening.GONE: "Out of reach: {}",
}
_NAMES: dict[Happening, dict[str, str]] = {
    Happening.RUN_FAILED: {str(cause): said for cause, said in words.CAUSES.items()},
    Happening.SENT_BACK: {str(cause): said for cause, said in words.CAUSES.items()},
    Happening.ASKED: {str(purpose): said for purpose, said in words.PURPOSES.items()},
    Happening.DECIDED: {str(verdict): said for verdict, said in words.VERDICTS.items()},
}


def timeline_line(entry: Entry, site: Site) -> str:
    what = _LINES[entry.what].format(_detail(entry, site)).strip()
    # A checkpoint may follow from a person's act, but they did not raise it.
    by = f" by {words.person(entry.by)}" if entry.by and entry.what is not Happening.ASKED else ""
    return f"- {words.moment(entry.at)} · {what}{by}"


def _detail(entry: Entry, site: Site) -> str:
    match entry.what:
        case Happening.PUSHED | Happening.MERGE_ASKED | Happening.SIGNED_OFF if entry.detail:
            return words.commit(entry.detail, site)
        case Happening.ARRIVED:
            return escape.code(entry.detail)
        case Happening.PULL_OPENED:
            return escape.link("a pull request", entry.detail)
        case Happening.FIELD_SET | Happening.INPUT_ASKED | Happening.INPUT_ANSWERED:
            return escape.code(entry.detail)
    return _NAMES.get(entry.what, {}).get(entry.detail) or escape.plain(entry.detail)
