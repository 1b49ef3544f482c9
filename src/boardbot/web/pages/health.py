"""The overview's health panel: the part of the service's health that its viewer may see."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

from boardbot.github import GitHubApp, GitHubError
from boardbot.github.web_urls import install_url
from boardbot.health import words
from boardbot.health.model import Finding, Health, Kind, Waiting

_NEEDS_INSTALLING = {Kind.NOT_INSTALLED: "Install the App", Kind.SUSPENDED: "Open the App’s page"}
# These can keep GitHub from saying who may see what, so anyone who is signed in is told of them.
_FOR_ANYONE = {
    *_NEEDS_INSTALLING,
    *(Kind.DISK_FULL, Kind.CANNOT_STORE, Kind.KEY_REFUSED, Kind.GITHUB_DOWN, Kind.NO_CONTACT),
    *(Kind.RATE_LIMIT, Kind.QUOTA_LOW),
}


@dataclass(frozen=True)
class Viewer:
    shown: Collection[int]  # the repositories on the page
    writable: Collection[int]
    has_unchecked: bool  # whether GitHub did not say what they may see of some repository


@dataclass(frozen=True)
class Line:
    text: str
    advice: str
    is_fault: bool  # and not a pause, or a lack of evidence
    repository_id: int | None
    ticket_id: str | None
    detail: str
    link: str  # the words of a link to the App's installation page


@dataclass(frozen=True)
class Panel:
    lines: list[Line]
    is_healthy: bool
    is_partial: bool  # something is wrong with the service, which only its teams may see
    backlog: Waiting | None
    install_url: str | None


async def panel(health: Health, viewer: Viewer, github: GitHubApp) -> Panel:
    relevant = [finding for finding in health.findings if _concerns(finding, viewer)]
    visible = [finding for finding in relevant if _may_see(finding, viewer)]
    lines = list(dict.fromkeys(_line(finding, viewer) for finding in visible))
    url = None
    if any(line.link for line in lines):
        with contextlib.suppress(GitHubError):
            url = install_url((await github.identity()).url)
    return Panel(
        lines=lines,
        is_healthy=not relevant and not viewer.has_unchecked,
        is_partial=len(visible) < len(relevant),
        backlog=health.backlog if viewer.writable and health.backlog.count else None,
        install_url=url,
    )


def _concerns(finding: Finding, viewer: Viewer) -> bool:
    if viewer.has_unchecked and finding.kind in _FOR_ANYONE:
        return True
    return not finding.repository_ids or not finding.repository_ids.isdisjoint(viewer.shown)


def _may_see(finding: Finding, viewer: Viewer) -> bool:
    return finding.kind in _FOR_ANYONE or bool(finding.repository_ids or viewer.writable)


def _line(finding: Finding, viewer: Viewer) -> Line:
    here = finding.repository_ids.intersection(viewer.shown)
    repository_id = min(here) if len(here) == 1 else None
    # These causes name no repository. Another error of the whole service may.
    names_nothing = finding.kind in (Kind.KEY_REFUSED, Kind.GITHUB_DOWN, Kind.NOTIFY_FAILING)
    return Line(
        text=words.sentence(finding),
        advice=words.advice(finding.kind),
        is_fault=finding.until is None and finding.kind is not Kind.NO_CONTACT,
        repository_id=repository_id,
        ticket_id=finding.ticket_id,
        detail=finding.detail if names_nothing or repository_id in viewer.writable else "",
        link=_NEEDS_INSTALLING.get(finding.kind, ""),
    )
