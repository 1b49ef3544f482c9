"""The service's health, as `/healthz` and the overview have it."""

from boardbot.bootstrap import has_database
from boardbot.cli.doctor.report import Report
from boardbot.health import words
from boardbot.health.check import Checker
from boardbot.health.model import DOWN, Kind
from boardbot.messages import phrases
from boardbot.messages.pauses import by_and_since

# Other checks look at these afresh, and name the account or repository.
_CHECKED_ELSEWHERE = {
    Kind.DISK_LOW,
    Kind.NOT_INSTALLED,
    Kind.SUSPENDED,
    Kind.BAD_CONFIG,
    Kind.NO_BOARD,
}


async def check_health(report: Report, checker: Checker) -> None:
    if not has_database(checker.settings):
        fix = "If the service has run already, set BOARDBOT_DATA_DIR to its folder."
        report.warn("Database", f"There is none in {checker.settings.data_dir} yet.", fix)
        return
    health = await checker.check()
    if health.state != "down":
        name = checker.tickets.database.engine.dialect.name
        report.ok("Database", f"{name}, migrated, and it takes writes.")
    for kind, found in health.by_kind().items():
        if kind is Kind.NO_CONTACT:
            report.warn("Health", "No service has reached GitHub lately.", "Run `boardbot serve`.")
        elif kind not in _CHECKED_ELSEWHERE:
            more = f" And {len(found) - 1:,} more of the kind." if found[1:] else ""
            cause = f" ({found[0].detail[:200]})" if found[0].detail else ""
            say = report.fail if kind in (*DOWN, Kind.KEY_REFUSED) else report.warn
            say("Health", f"{words.sentence(found[0])}{cause}{more}", words.advice(kind))
    if health.state == "healthy":
        report.ok("Health", "The service reaches GitHub, and nothing is late, failing or parked.")
    for pause in health.pauses.entries:
        name = (
            ""
            if pause.repository_id is None
            else (await checker.tickets.repository(pause.repository_id)).full_name
        )
        command = f"boardbot resume {name}".strip()
        paused = f"Runs are paused in {name or 'every repository'}, {by_and_since(pause)}."
        report.warn("Pause", paused, f"`{command}` ends that.")
    if since := health.backlog.since:
        waiting = f"{health.backlog.count:,}, since {phrases.moment(since)}"
        report.ok("Backlog", f"Bulk work and outsiders' acts that wait their turn: {waiting}.")
