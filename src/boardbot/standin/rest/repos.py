"""Repositories, people and their access."""

from boardbot.standin import access, render
from boardbot.standin.errors import Json, Refusal, found, not_found
from boardbot.standin.model import Account, Team
from boardbot.standin.rest.routing import REPO, Call, Reply, route

_COARSE_ROLES = {"maintain": "write", "triage": "read"}


@route("GET", REPO, "metadata:read")
def get_repo(call: Call) -> Json:
    repo = call.repo
    shown = render.repo(call.world, repo)
    if repo.parent:
        shown["parent"] = render.repo(call.world, repo.parent)
    if access.allows(call.caller, repo, "contents:write", "write"):  # hidden from everyone else
        shown |= {
            "allow_merge_commit": "merge" in repo.merge_methods,
            "allow_squash_merge": "squash" in repo.merge_methods,
            "merge_commit_message": "PR_BODY" if repo.commits_pull_body else "PR_TITLE",
            "squash_merge_commit_message": "PR_BODY"
            if repo.commits_pull_body
            else "COMMIT_MESSAGES",
            "allow_rebase_merge": "rebase" in repo.merge_methods,
            "allow_auto_merge": repo.allow_auto_merge,
            "delete_branch_on_merge": repo.delete_branch_on_merge,
        }
    return shown


@route("GET", REPO + "/collaborators", "metadata:read", "write")
def list_collaborators(call: Call) -> Reply:
    repo, wanted = call.repo, call.query.get("permission", "pull")
    role = {"pull": "read", "push": "write"}.get(wanted, wanted)
    owners = [each for each in repo.owner.members if access.has_role(each, repo, "admin")]
    people = dict.fromkeys([*repo.roles, *(owners or [repo.owner])])
    found = [each for each in people if access.has_role(each, repo, role)]
    return call.page(found, lambda each: render.account(call.world, each))


@route("GET", REPO + "/collaborators/{username}/permission", "metadata:read", "write")
def get_permission(call: Call) -> Json:
    user = call.world.account(call.params["username"])
    role = "none" if user.type == "Bot" else access.role_of(user, call.repo)
    return {
        "permission": _COARSE_ROLES.get(role, role),
        "role_name": "" if role == "none" else role,
        "user": render.account(call.world, user),
    }


@route("GET", "/user")
def get_viewer(call: Call) -> Json:
    if call.caller.kind == "anonymous":
        raise Refusal(401, "Requires authentication")
    if call.caller.installation:
        raise Refusal(403, "Resource not accessible by integration")
    return render.account(call.world, call.actor)


@route("GET", "/users/{username}")
def get_user(call: Call) -> Json:
    return render.account(call.world, call.world.account(call.params["username"]))


def _organization(call: Call) -> Account:
    account = call.world.account(call.params["org"])
    return found(account if account.type == "Organization" else None)


@route("GET", "/orgs/{org}")
def get_organization(call: Call) -> Json:
    return render.organization(call.world, _organization(call)) | {"type": "Organization"}


def _team(call: Call) -> Team:
    org, caller = _organization(call), call.caller
    if caller.installation:
        here = caller.installation.account is org
        if not here or not access.covers(caller.permissions, "members", "read"):
            raise Refusal(403, "Resource not accessible by integration")
    elif call.actor not in org.members:
        raise not_found()
    return found(org.teams.get(call.params["team_slug"].lower()))


@route("GET", "/orgs/{org}/teams/{team_slug}")
def get_team(call: Call) -> Json:
    _team(call)
    slug = call.params["team_slug"].lower()
    return {"name": slug, "slug": slug, "privacy": "closed"}


@route("GET", "/orgs/{org}/teams/{team_slug}/memberships/{username}")
def get_team_membership(call: Call) -> Json:
    org, team = _organization(call), _team(call)
    state = found(_membership(org, team, call.world.account(call.params["username"])))
    return {"url": call.world.api_url + call.path, "role": "member", "state": state}


def _membership(org: Account, team: Team, user: Account) -> str | None:
    children = (each for each in org.teams.values() if each.parent is team)
    inherited = (_membership(org, child, user) for child in children)
    return team.members.get(user) or next(filter(None, inherited), None)
