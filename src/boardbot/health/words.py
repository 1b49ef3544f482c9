"""What each kind of finding means, and what to do about it. No sentence names a repository."""

from boardbot.health.model import Finding, Kind
from boardbot.messages import phrases

_PARKED = "See why with `boardbot parked`, then retry it."
_WORDS = {
    Kind.DISK_FULL: ("The disk is full", "Free some space for the data folder and the database."),
    Kind.CANNOT_STORE: ("The database takes no writes", "Check the database and its disk."),
    Kind.KEY_REFUSED: (
        "GitHub refuses the App’s key",
        "Commands and new issues wait. Check the App’s id, its key and the machine’s clock.",
    ),
    Kind.GITHUB_DOWN: (
        "GitHub is not answering",
        "Commands and new issues wait. Check GitHub’s status and the network.",
    ),
    Kind.NOT_INSTALLED: ("The App is not installed on any account", ""),
    Kind.SUSPENDED: (
        "An installation of the App is suspended",
        "An owner of that account can unsuspend it.",
    ),
    Kind.NO_CONTACT: ("There is no recent word from GitHub on the App’s key and installations", ""),
    Kind.NO_SANDBOX: ("The sandbox does not work, so no agent can run", "Run `boardbot doctor`."),
    Kind.UNANSWERED: ("Something that was done on GitHub is unanswered", ""),
    Kind.NOTIFY_FAILING: (
        "Notifications are not being delivered",
        "Check `BOARDBOT_NOTIFY_URL` and its receiver.",
    ),
    Kind.DISK_LOW: ("Runs are stopped, because the disk is nearly full", "Free some space."),
    Kind.RATE_LIMIT: ("GitHub’s rate limit holds back calls", ""),
    Kind.QUOTA_LOW: ("GitHub’s quota is nearly spent, so polls and pages wait", ""),
    Kind.CONTENT_BUDGET: ("The hourly budget for new content holds back some comments", ""),
    Kind.USAGE_LIMIT: ("The agent{subject} is paused by its provider’s usage limit", ""),
    Kind.DAILY_CAP: ("The daily cap on spend holds back runs", ""),
    Kind.BAD_CONFIG: ("The config cannot be used", ""),
    Kind.NO_BOARD: ("No board, so labels alone are used", ""),
    Kind.JOB_PARKED: ("A job{subject} is parked", _PARKED),
    Kind.EVENT_PARKED: ("An event{subject} is parked", _PARKED),
    Kind.DELIVERY_PARKED: ("A webhook could not be read", _PARKED),
    Kind.JOB_FAILING: ("A job{subject} is failing, and will be tried again", ""),
}


def summary(findings: list[Finding]) -> Finding:
    """One finding for several of a kind, which names nothing."""
    return Finding(
        kind=findings[0].kind,
        since=min((each.since for each in findings if each.since), default=None),
        until=max((each.until for each in findings if each.until), default=None),
    )


def sentence(finding: Finding) -> str:
    subject = f" “{finding.subject}”" if finding.subject else ""
    since = f", since {phrases.moment(finding.since)}" if finding.since else ""
    until = f", until {phrases.moment(finding.until)}" if finding.until else ""
    return f"{_WORDS[finding.kind][0].format(subject=subject)}{since}{until}."


def advice(kind: Kind) -> str:
    return _WORDS[kind][1]
