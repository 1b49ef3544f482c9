"""The issue's labels, and whether it is open."""

import contextlib

from boardbot.github import Later, Refused, segment
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.scene import Scene
from boardbot.tickets import tags, view
from boardbot.tickets.model import Ticket

LOOKS = {
    "backlog": ("ededed", "Parked: no agent will start"),
    "todo": ("c5def5", "Queued for an agent"),
    "in-progress": ("fbca04", "An agent is working on it"),
    "plan-ready": ("d4c5f9", "A plan waits for approval"),
    "needs-input": ("f9d0c4", "Waiting for a person"),
    "blocked": ("d93f0b", "Stuck until a person decides"),
    "in-review": ("5319e7", "Finished work waits for review"),
    "done": ("0e8a16", "Signed off"),
    "reviewed": ("c2e0c6", "A person reviewed the work"),
    "discarded": ("cfd3d7", "Dropped"),
    "rejected": ("b60205", "Rejected for good"),
}


async def sync_labels(scene: Scene, ticket: Ticket) -> None:
    """Labels are added and removed one by one: replacing the list would race with people."""
    if not view.is_shown(ticket):
        return
    shown, path = scene.shown, f"{scene.issue_path}/labels"
    wanted = view.labels(ticket, scene.policy)
    if shown.labels is None:
        present = [label["name"] async for label in scene.client.pages(path)]
        shown.labels = [name for name in present if tags.is_managed(name, scene.policy)]
    have = {name.casefold() for name in shown.labels}
    extra = [name for name in shown.labels if name.casefold() not in map(str.casefold, wanted)]
    missing = [name for name in wanted if name.casefold() not in have]
    if not extra and not missing:
        return
    # If this stops halfway, any of them may be on the issue.
    shown.labels = None
    await scene.save()
    for name in extra:
        try:
            await scene.client.delete(f"{path}/{segment(name)}")
        except Refused as refusal:
            if refusal.status != 404:
                raise
    if missing:
        await scene.client.post(path, {"labels": missing}, idempotent=True)
    shown.labels = wanted
    await scene.save()


async def sync_state(scene: Scene, ticket: Ticket) -> None:
    if ticket.own_pull:
        return  # only a merge or `/reject` closes someone's pull request
    shown, wanted = scene.shown, view.issue_state(ticket)
    if shown.state is None:
        issue = await scene.client.get(scene.issue_path)
        reason = "completed" if issue.get("state_reason") in (None, "completed") else "not_planned"
        shown.state = "open" if issue["state"] == "open" else reason
        await scene.save()
        if shown.state != wanted and await scene.has_unread_events():
            shown.state = None  # one of them may be the reason
            await scene.save()
            raise Later(1, "events are waiting")
    if shown.state != wanted:
        shown.state = None  # if no answer comes, it may be either
        await scene.save()
        change = {"state": "closed", "state_reason": wanted}
        await scene.client.patch(
            scene.issue_path, {"state": "open"} if wanted == "open" else change
        )
        shown.state = wanted
        await scene.save()


async def define_labels(context: Context, repository: Repository) -> None:
    """Offer the labels in GitHub's picker. One that a team has already is left as it is."""
    client, prefix = context.client(repository), repository.policy.label_prefix
    key = f"labels:{repository.id}"
    if (await context.desk.records.read(key)).get("prefix") == prefix:
        return
    path = f"{repository.path}/labels"
    present = {label["name"].casefold(): label async for label in client.pages(path)}
    for name, (color, description) in LOOKS.items():
        label, look = (
            present.get((prefix + name).casefold()),
            {"color": color, "description": description},
        )
        # GitHub makes a label grey, with no description, when it is first put on an issue.
        if label and (label.get("description") or label["color"] != "ededed"):
            continue
        if not await client.spare():
            return
        with contextlib.suppress(Refused):
            if label:
                await client.patch(f"{path}/{segment(label['name'])}", look)
            else:
                await client.post(path, {"name": prefix + name} | look, idempotent=True)
    await context.desk.records.save(key, {"prefix": prefix})
