"""A notification's body: fields for programs, and a `text` for Slack."""

from datetime import UTC

from boardbot.messages import phrases, slack
from boardbot.messages.links import Site
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import number_of
from boardbot.tickets.notifications import INTAKE_CAP, HealthChange, Notification

_MAX_NAMED = 10


def payload(
    delivery_id: str, notification: Notification, site: Site | None, public_url: str | None
) -> dict[str, object]:
    """`site` is that of the notification's ticket, if it has one."""
    checkpoint, health = notification.checkpoint, notification.health
    ticket = _ticket(notification, site) if site else None
    if ticket:
        lines = _about_ticket(notification, ticket)
    else:
        lines = _about_health(health) if health else _about_daily_cap(notification)
        lines += [slack.link("Overview", f"{public_url}/")] if public_url else []
    return {
        "id": delivery_id,
        "event": notification.topic,
        "at": f"{notification.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "text": "\n".join(lines),
        "ticket": ticket,
        "checkpoint": checkpoint and checkpoint.model_dump(include={"id", "purpose", "cause"}),
        "cap": notification.cap,
        "who": notification.who,
        "health": health
        and {"state": health.state, "began": [*health.began], "ended": [*health.ended]},
    }


def _ticket(notification: Notification, site: Site) -> dict[str, str | int | None]:
    assert notification.ticket_id
    number = number_of(notification.ticket_id)
    return {
        "id": notification.ticket_id,
        "repo": site.repository,
        "issue": number,
        "title": notification.title,
        "url": f"{site.repository_url}/issues/{number}",
        "pull_url": notification.pull_url,
        "page_url": site.page_url(notification.ticket_id),
    }


def _about_ticket(notification: Notification, ticket: dict[str, str | int | None]) -> list[str]:
    names = [slack.plain(name, 100) for name in notification.who]
    act = f"Waiting for {phrases.some(names, _MAX_NAMED) or 'anyone with write access'}."
    if notification.checkpoint:
        heading = phrases.subject(Checkpoint(**notification.checkpoint.model_dump()))
        if reason := notification.checkpoint.reason:
            act = f"Asked again, because {phrases.REASONS[reason]}. {act}"
    elif notification.cap == INTAKE_CAP:
        heading = f"The intake rule “{slack.plain(notification.rule)}” has reached its hourly cap"
        act = "This and later tickets wait in Backlog, unless someone starts them."
    elif notification.topic == "merged":
        heading, act = "Merged", ""
    else:
        heading = "Input needed"
    issue = slack.link(f"{ticket['repo']}#{ticket['issue']}", str(ticket["url"]))
    pages = {"Pull request": ticket["pull_url"], "Ticket page": ticket["page_url"]}
    links = " · ".join(slack.link(label, str(url)) for label, url in pages.items() if url)
    return [f"*{heading}*", f"{issue} {slack.plain(notification.title)}", f"{act} {links}".strip()]


def _about_daily_cap(notification: Notification) -> list[str]:
    assert notification.limit
    return [
        f"*The day’s spending limit of {phrases.cost(notification.limit)} is reached*",
        "Where that limit applies, To Do waits until midnight UTC. Tickets that are under way "
        "are blocked, and each needs an approver to let it go on.",
    ]


def _about_health(change: HealthChange) -> list[str]:
    return [
        f"*boardbot is {change.state}*",
        *(f"For the operator: {slack.escaped(text)}" for text in change.began.values()),
        *(f"Over: {slack.escaped(text)}" for text in change.ended.values()),
    ]
