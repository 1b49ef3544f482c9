"""Who is calling, and what GitHub lets them do."""

import time

import jwt

from boardbot.standin.errors import Refusal, not_found
from boardbot.standin.model import Account, Repo
from boardbot.standin.model_projects import Project
from boardbot.standin.world import APP_ID, CLIENT_ID, Caller, World, app_key

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
_LEVELS = ("none", "read", "write", "admin")
_JWT_LIFETIME = 600


def identify(world: World, token: str) -> Caller:
    """Find the caller that a token belongs to, even if the token has lapsed."""
    if not token:
        return Caller(world.ghost, "anonymous")
    if token in world.credentials:
        return world.credentials[token]
    if token.startswith("eyJ"):
        return Caller(world.bot, "app")
    raise Refusal(401, "Bad credentials")


def check_credential(world: World, caller: Caller, token: str) -> None:
    if caller.kind == "app":
        _check_jwt(token)
    if caller.expires_at and caller.expires_at <= world.now():
        raise Refusal(401, "Bad credentials")
    if caller.installation:
        if caller.installation.id not in world.installations:
            raise Refusal(401, "Bad credentials")
        if caller.installation.suspended_at:
            raise Refusal(403, "This installation has been suspended")


def _check_jwt(token: str) -> None:
    try:
        claims = jwt.decode(
            token,
            app_key().public_key(),
            algorithms=["RS256"],
            options={"require": ["exp", "iat", "iss"]},
        )
    except jwt.InvalidTokenError as error:
        raise Refusal(401, "A JSON web token could not be decoded") from error
    if str(claims["iss"]) not in (str(APP_ID), CLIENT_ID):
        raise Refusal(401, "Integration not found")
    if claims["exp"] > time.time() + _JWT_LIFETIME + 1:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")


def role_of(account: Account, repo: Repo) -> str:
    if account is repo.owner or repo.owner.members.get(account) == "admin":
        return "admin"
    return repo.roles.get(account, "none" if repo.private else "read")


def has_role(account: Account, repo: Repo, role: str) -> bool:
    return ROLES.index(role_of(account, repo)) >= ROLES.index(role)


def covers(permissions: dict[str, str], name: str, level: str) -> bool:
    return _LEVELS.index(permissions.get(name, "none")) >= _LEVELS.index(level)


def is_installed(caller: Caller, repo: Repo) -> bool:
    if not caller.installation or not caller.installation.covers(repo):
        return False
    return caller.repos is None or repo in caller.repos


def can_see(caller: Caller, repo: Repo) -> bool:
    if caller.installation:
        return is_installed(caller, repo) or not repo.private
    return has_role(caller.account, repo, "read") and ("repo" in caller.scopes or not repo.private)


def allows(caller: Caller, repo: Repo, permission: str, role: str) -> bool:
    """Whether an App has `permission` (`issues:write`, `a:read|b:read`), or a person `role`."""
    if not caller.installation:
        return has_role(caller.account, repo, role)
    choices = [choice.split(":") for choice in permission.split("|")]
    if not repo.private and role == "read" and choices[0][1] == "read":
        return True
    return is_installed(caller, repo) and any(covers(caller.permissions, *each) for each in choices)


def require(caller: Caller, repo: Repo, permission: str, role: str = "read") -> None:
    if not can_see(caller, repo):
        raise not_found()
    if not allows(caller, repo, permission, role):
        raise forbidden(caller, f"Must have {role} access to this repository")


def forbidden(caller: Caller, message: str) -> Refusal:
    return Refusal(
        403, "Resource not accessible by integration" if caller.installation else message
    )


def may_use_boards(caller: Caller, owner: Account, level: str) -> bool:
    if caller.installation:
        # No App permission reaches a person's boards.
        here = caller.installation.account is owner and owner.type == "Organization"
        return here and covers(caller.permissions, "organization_projects", level)
    belongs = caller.account is owner or caller.account in owner.members
    return belongs and "project" in caller.scopes


def can_see_board(caller: Caller, project: Project) -> bool:
    return may_use_boards(caller, project.owner, "read") or (
        project.public and not caller.installation
    )


def association(account: Account, repo: Repo) -> str:
    if account.association:
        return account.association
    if account is repo.owner:
        return "OWNER"
    if account in repo.owner.members:
        return "MEMBER"
    return "COLLABORATOR" if account in repo.roles else "NONE"
