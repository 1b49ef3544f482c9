"""Issues, their events, assignees, locks, sub-issues and dependencies."""

from collections.abc import Iterable

from boardbot.standin import access, render
from boardbot.standin.actions import issue_state, issues, links, pulls
from boardbot.standin.errors import Json, found, invalid
from boardbot.standin.model import Account, Issue, IssueEvent, Pull
from boardbot.standin.rest.routing import ISSUE, READ_EITHER, REPO, WRITE_EITHER, Call, Reply, route


def _page(call: Call, listed: Iterable[Issue]) -> Reply:
    visible = [each for each in listed if access.can_see(call.caller, each.repo)]
    return call.page(visible, lambda each: render.rest_issue(call.world, each))


@route("GET", REPO + "/issues", "issues:read")
def list_issues(call: Call) -> Reply:
    state, creator = call.query.get("state", "open"), call.query.get("creator", "").lower()
    labels = {name.strip().lower() for name in call.query.get("labels", "").split(",") if name}
    matching = [
        issue
        for issue in call.since(list(call.repo.issues.values()))
        if state in ("all", issue.state)
        and creator in ("", issue.author.login.lower())
        and labels <= {label.name.lower() for label in issue.labels}
    ]
    return _page(call, call.sorted(matching, "desc"))


@route("GET", ISSUE, READ_EITHER)
def get_issue(call: Call) -> Json:
    return render.rest_issue(call.world, call.issue)


def _assignable(call: Call, *, strict: bool) -> list[Account]:
    named = [call.world.accounts.get(login.lower()) for login in call.names("assignees")]
    able = [each for each in named if each and access.has_role(each, call.repo, "triage")]
    if strict and len(able) < len(named):
        raise invalid("Issue", "assignees")
    return able


def _issue_with_id(call: Call, id: int) -> Issue:
    issue = call.world.find(Issue, id)
    return found(issue if access.can_see(call.caller, issue.repo) else None)


@route("POST", REPO + "/issues", "issues:write")
def create_issue(call: Call) -> Reply:
    # Without access, labels and assignees are dropped silently.
    labels = call.names("labels") if call.allows("triage") else []
    assignees = _assignable(call, strict=True) if call.allows("triage") else []
    parent_id = call.optional("parent_issue_id", int)
    parent = _issue_with_id(call, parent_id) if parent_id else None
    if parent:
        access.require(call.caller, parent.repo, "issues:write", "triage")
        links.check_room(parent)
    title, body = call.required("title", str), call.optional("body", str)
    issue = issues.open_issue(call.world, call.actor, call.repo, title, body, labels, assignees)
    if parent:
        links.add_sub_issue(call.world, call.actor, parent, issue)
    return Reply(render.rest_issue(call.world, issue), 201)


def update_text(call: Call, issue: Issue) -> None:
    if call.has("title") or call.has("body"):
        call.require_author_or("write", issue.author)
        title = call.optional("title", str)
        body = call.optional("body", str) if call.has("body") else issue.body
        issues.edit(call.world, call.actor, issue, issue.title if title is None else title, body)


def update_state(call: Call, issue: Issue, state: str | None, reason: str | None = None) -> None:
    if state == "closed":
        issue_state.close(call.world, call.actor, issue, reason)
    elif state == "open" and isinstance(issue, Pull):
        pulls.reopen(call.world, call.actor, issue)
    elif state == "open":
        issue_state.reopen(call.world, call.actor, issue)


@route("PATCH", ISSUE, WRITE_EITHER)
def update_issue(call: Call) -> Json:
    world, issue = call.world, call.issue
    call.require_author_or("triage", issue.author)
    state = call.choice("state", "open", "closed")
    reason = call.choice("state_reason", "completed", "not_planned", "duplicate", "reopened")
    labels, assignees = issue.labels, issue.assignees
    if call.has("labels") and call.allows("triage"):
        labels = issues.labels_named(world, call.repo, call.names("labels"))
    if call.has("assignees") and call.allows("triage"):
        assignees = _assignable(call, strict=True)
    if state == "open" and issue.closed_by not in (None, call.actor):
        access.require(call.caller, call.repo, WRITE_EITHER, "triage")
    update_text(call, issue)
    issues.set_labels(world, call.actor, issue, labels)
    issues.set_assignees(world, call.actor, issue, assignees)
    update_state(call, issue, state, reason)
    return render.rest_issue(world, issue)


@route("POST", ISSUE + "/assignees", WRITE_EITHER, "triage")
def add_assignees(call: Call) -> Reply:
    wanted = [*call.issue.assignees, *_assignable(call, strict=False)]
    issues.set_assignees(call.world, call.actor, call.issue, wanted)
    return Reply(render.rest_issue(call.world, call.issue), 201)


@route("DELETE", ISSUE + "/assignees", WRITE_EITHER, "triage")
def remove_assignees(call: Call) -> Json:
    unwanted = {login.lower() for login in call.names("assignees")}
    wanted = [each for each in call.issue.assignees if each.login.lower() not in unwanted]
    issues.set_assignees(call.world, call.actor, call.issue, wanted)
    return render.rest_issue(call.world, call.issue)


@route("PUT", ISSUE + "/lock", WRITE_EITHER, "write")
@route("DELETE", ISSUE + "/lock", WRITE_EITHER, "write")
def set_lock(call: Call) -> Reply:
    reason = call.choice("lock_reason", "off-topic", "too heated", "resolved", "spam")
    issues.set_lock(call.world, call.actor, call.issue, call.method == "PUT", reason)
    return Reply(status=204)


def _events(issue: Issue) -> list[IssueEvent]:
    return [each for each in issue.timeline if isinstance(each, IssueEvent)]


@route("GET", ISSUE + "/events", READ_EITHER)
def list_events(call: Call) -> Reply:
    return call.page(_events(call.issue), lambda each: render.event(call.world, each))


@route("GET", REPO + "/issues/events", READ_EITHER)
def list_repo_events(call: Call) -> Reply:
    def show(event: IssueEvent) -> Json:
        issue = render.rest_issue(call.world, event.issue)
        return render.event(call.world, event) | {"issue": issue}

    events = [event for issue in call.repo.issues.values() for event in _events(issue)]
    return call.page(sorted(events, key=lambda event: -event.id), show)


@route("GET", ISSUE + "/parent", "issues:read")
def get_parent(call: Call) -> Json:
    return render.rest_issue(call.world, _issue_with_id(call, found(call.issue.parent).id))


@route("GET", ISSUE + "/sub_issues", "issues:read")
def list_sub_issues(call: Call) -> Reply:
    return _page(call, call.issue.sub_issues)


@route("POST", ISSUE + "/sub_issues", "issues:write", "triage")
def add_sub_issue(call: Call) -> Reply:
    child = _issue_with_id(call, call.required("sub_issue_id", int))
    replace = bool(call.optional("replace_parent", bool))
    links.add_sub_issue(call.world, call.actor, call.issue, child, replace)
    return Reply(render.rest_issue(call.world, call.issue), 201)


@route("DELETE", ISSUE + "/sub_issue", "issues:write", "triage")
def remove_sub_issue(call: Call) -> Json:
    child = _issue_with_id(call, call.required("sub_issue_id", int))
    links.remove_sub_issue(call.world, call.actor, call.issue, child)
    return render.rest_issue(call.world, call.issue)


@route("GET", ISSUE + "/dependencies/blocked_by", "issues:read")
def list_blockers(call: Call) -> Reply:
    return _page(call, call.issue.blocked_by)


@route("GET", ISSUE + "/dependencies/blocking", "issues:read")
def list_blocked(call: Call) -> Reply:
    return _page(call, call.issue.blocking)


@route("POST", ISSUE + "/dependencies/blocked_by", "issues:write", "triage")
def add_blocker(call: Call) -> Reply:
    blocker = _issue_with_id(call, call.required("issue_id", int))
    links.add_blocker(call.world, call.actor, call.issue, blocker)
    return Reply(render.rest_issue(call.world, call.issue), 201)


@route("DELETE", ISSUE + "/dependencies/blocked_by/{issue_id}", "issues:write", "triage")
def remove_blocker(call: Call) -> Json:
    blocker = _issue_with_id(call, call.number("issue_id"))
    links.remove_blocker(call.world, call.actor, call.issue, blocker)
    return render.rest_issue(call.world, call.issue)
