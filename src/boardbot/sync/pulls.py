"""Pushing a ticket's work, and opening and closing its pull request."""

from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial

from boardbot.agents.workspaces import PushFailed
from boardbot.checkpoints.pulls import pull_body, pull_title
from boardbot.github import Refused
from boardbot.sync.scene import Json, Scene
from boardbot.tickets.asks import Cause
from boardbot.tickets.events import Published, PublishFailed, PullChanged
from boardbot.tickets.model import Pull, Ticket


async def publish(scene: Scene, ticket: Ticket) -> None:
    if ticket.handover is None:
        await _adopt_stray_pull(scene, ticket)
        return
    commit = ticket.handover.work.commit
    try:
        work = await scene.context.workspaces.publish(ticket, scene.policy)
        pull = ticket.open_pull or await _open_pull(scene, ticket)
    except PushFailed as failure:
        cause, detail = failure.cause, failure.detail
    except Refused as refusal:
        cause = Cause.PUSH_REFUSED
        detail = f"The branch is pushed, but GitHub opened no pull request: {refusal}"
    else:
        await scene.report(Published(at=scene.now, commit=commit, work=work, pull=pull))
        return
    await scene.report(PublishFailed(at=scene.now, commit=commit, cause=cause, detail=detail))


def _name(ticket: Ticket) -> str:
    return f"pull-{ticket.id}"


def _open_on_branch(
    scene: Scene, ticket: Ticket, since: datetime | None = None
) -> AsyncIterator[Json]:
    # Naming the owner leaves out forks that have a branch of the same name.
    repository = scene.work_repository
    head = f"{repository.owner}:{ticket.branch}"
    return scene.work_client.pages(f"{repository.path}/pulls", head=head, state="open")


async def _open_pull(scene: Scene, ticket: Ticket) -> Pull:
    repository, name = scene.work_repository, _name(ticket)
    request = {
        "title": scene.context.redactor.redact(pull_title(ticket)),
        "body": scene.marked(name, pull_body(ticket, scene.site)),
        "head": ticket.branch,
        "base": await scene.context.workspaces.base(ticket, scene.policy),
    }
    scene.shown.pull_base = request["base"]
    create = partial(scene.work_client.post, f"{repository.path}/pulls", request)
    try:
        return _pull(
            scene, await scene.create_once(name, create, partial(_open_on_branch, scene, ticket))
        )
    except Refused:
        async for existing in _open_on_branch(scene, ticket):  # someone has opened one by hand
            if (existing["head"].get("repo") or {}).get("id") == repository.id:
                return _pull(scene, existing)
        raise


async def _adopt_stray_pull(scene: Scene, ticket: Ticket) -> None:
    """The ticket was stopped or rejected while it was unclear whether its PR had been opened."""
    if _name(ticket) not in scene.shown.unclear:
        return
    # First, since the look-up ends the doubt, and nothing may fail between that and the report.
    work = await scene.context.workspaces.describe(ticket, scene.policy)
    found = await scene.find_unclear(_name(ticket), partial(_open_on_branch, scene, ticket))
    if found and work:
        pull = _pull(scene, found)
        await scene.report(Published(at=scene.now, commit=work.commit, work=work, pull=pull))
    else:
        await scene.save()


def _pull(scene: Scene, pull: Json) -> Pull:
    return Pull(repository_id=scene.work_repository.id, number=pull["number"], url=pull["html_url"])


async def close_rejected(scene: Scene, ticket: Ticket) -> None:
    if ticket.rejection and (pull := ticket.open_pull):
        repository = scene.work_repository
        try:
            await scene.work_client.patch(
                f"{repository.path}/pulls/{pull.number}", {"state": "closed"}
            )
        except Refused as refusal:
            scene.context.warn_once(f"cannot close {pull.url}", refusal)
            return
        await scene.report(
            PullChanged(at=scene.now, pull=pull.model_copy(update={"state": "closed"}))
        )
