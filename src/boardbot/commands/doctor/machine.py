"""Checks of this machine."""

import shutil
from collections.abc import Mapping

from boardbot.agents.catalog import AgentUnavailable, Catalog, CatalogError
from boardbot.agents.sandbox import Sandbox
from boardbot.clock import system_clock
from boardbot.commands.doctor.report import Report
from boardbot.desk import Desk
from boardbot.settings import Settings
from boardbot.store import parked


def check_sandbox(report: Report, settings: Settings) -> None:
    if shutil.which("git") is None:
        report.fail("Git", "It is not on PATH.", "Install git 2.34 or later.")
    sandbox = Sandbox(
        settings.sandbox, hidden=settings.private_paths, toolchains=settings.toolchain_paths
    )
    if problem := sandbox.problem():
        report.fail("Sandbox", "No agent can run.", problem)
    elif settings.sandbox == "none":
        text = "There is none: an agent can read the App's key and the database."
        report.warn("Sandbox", text, "On Linux, install bubblewrap and unset BOARDBOT_SANDBOX.")
    else:
        report.ok("Sandbox", "bubblewrap works.")


def check_agent(report: Report, settings: Settings, environ: Mapping[str, str]) -> None:
    try:
        catalog = Catalog(
            default=settings.agent,
            command=settings.agent_command,
            agents_file=settings.agents_file,
            environ=environ,
            clock=system_clock,
        )
        agent = catalog.choose(None)
    except (CatalogError, AgentUnavailable) as error:
        report.fail("Agent", "The default agent cannot run.", str(error))
    else:
        login = ", and has a credential (not tried on its provider)" if agent.secrets else ""
        report.ok("Agent", f"{agent.name} is installed{login}.")


async def check_database(report: Report, desk: Desk) -> None:
    if items := await desk.database.read(parked.every):
        report.warn(
            "Database", f"Parked: {len(items)}.", "See why with `boardbot parked`, then retry them."
        )
    else:
        report.ok(
            "Database", f"{desk.database.engine.dialect.name}, migrated, with nothing parked."
        )
