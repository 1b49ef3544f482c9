"""Requests for review."""

from boardbot.standin import access, render
from boardbot.standin.actions import issues
from boardbot.standin.errors import Refusal
from boardbot.standin.model import Account
from boardbot.standin.rest.routing import PULL, Call, Reply, route

_MAX_REVIEWERS = 15


@route("POST", PULL + "/requested_reviewers", "pull_requests:write", "triage")
def request_reviewers(call: Call) -> Reply:
    """Ask everyone who is named, or nobody if one of them cannot be asked."""
    users = [_user(call, login) for login in call.optional("reviewers", list) or ()]
    teams = [_team(call, slug) for slug in call.optional("team_reviewers", list) or ()]
    if len(users) + len(teams) > _MAX_REVIEWERS:
        raise Refusal(422, f"Reviews may be requested from at most {_MAX_REVIEWERS} at once.")
    for user in users:
        issues.record(call.world, call.actor, call.pull, "review_requested", reviewer=user)
    for team in teams:
        issues.record(call.world, call.actor, call.pull, "review_requested", team=team)
    return Reply(render.pull_summary(call.world, call.pull), 201)


def _user(call: Call, login: str) -> Account:
    user, repo = call.world.accounts.get(login.lower()), call.repo
    if user is call.pull.author:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if user is None or not (user in repo.roles or access.has_role(user, repo, "admin")):
        raise _no_collaborator(call)
    return user


def _team(call: Call, slug: str) -> str:
    team = call.repo.owner.teams.get(slug.lower())
    if team is None or not team.has_access:
        raise _no_collaborator(call)
    if call.caller.installation and not access.covers(call.caller.permissions, "members", "read"):
        unseen = f"Could not resolve to a node with the global id of 'T_{slug}'."
        raise Refusal(422, f'Validation Failed: "{unseen}"')
    return slug.lower()


def _no_collaborator(call: Call) -> Refusal:
    return Refusal(
        422,
        "Reviews may only be requested from collaborators. One or more of the users or teams you "
        f"specified is not a collaborator of the {call.repo.full_name} repository.",
    )
