"""Accounts, repositories and the App."""

from datetime import UTC, datetime
from urllib.parse import quote

from boardbot.standin.errors import Json
from boardbot.standin.model import Account, Installation, Node, Repo
from boardbot.standin.world import APP_ID, CLIENT_ID, World


def stamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z") if moment else None


def ids(node: Node) -> Json:
    return {"id": node.id, "node_id": node.node_id}


def times(node: Node) -> Json:
    return {"created_at": stamp(node.created_at), "updated_at": stamp(node.updated_at)}


def api_url(world: World, repo: Repo) -> str:
    return f"{world.api_url}/repos/{repo.full_name}"


def web_url(world: World, repo: Repo) -> str:
    return f"{world.url}/{repo.full_name}"


def account(world: World, account: Account) -> Json:
    return ids(account) | {
        "login": account.login,
        "type": account.type,
        "site_admin": False,
        "url": f"{world.api_url}/users/{quote(account.login)}",
        "html_url": f"{world.url}/{quote(account.login)}",
        "avatar_url": f"{world.url}/avatars/{account.id}",
    }


def maybe_account(world: World, who: Account | None) -> Json | None:
    return account(world, who) if who else None


def organization(world: World, account: Account) -> Json:
    return ids(account) | {"login": account.login, "url": f"{world.api_url}/orgs/{account.login}"}


def repo_name(repo: Repo) -> Json:
    return ids(repo) | {"name": repo.name, "full_name": repo.full_name, "private": repo.private}


def repo(world: World, repo: Repo) -> Json:
    return {
        **repo_name(repo),
        **times(repo),
        "owner": account(world, repo.owner),
        "description": None,
        "fork": repo.parent is not None,
        "url": api_url(world, repo),
        "html_url": web_url(world, repo),
        "clone_url": f"{web_url(world, repo)}.git",
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "archived": False,
        "disabled": False,
        "has_issues": True,
    }


def app(world: World) -> Json:
    return {
        "id": APP_ID,
        "slug": world.slug,
        "name": world.slug,
        "node_id": f"A_kw{APP_ID}",
        "client_id": CLIENT_ID,
        "owner": account(world, world.app_owner),
        "html_url": f"{world.url}/apps/{world.slug}",
        "permissions": dict(world.permissions),
        "events": list(world.events),
    }


def installation(world: World, installation: Installation) -> Json:
    return times(installation) | {
        "id": installation.id,
        "account": account(world, installation.account),
        "app_id": APP_ID,
        "app_slug": world.slug,
        "target_id": installation.account.id,
        "target_type": installation.account.type,
        "repository_selection": "all" if installation.selected is None else "selected",
        "access_tokens_url": f"{world.api_url}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{world.api_url}/installation/repositories",
        "html_url": f"{world.url}/settings/installations/{installation.id}",
        "permissions": dict(installation.permissions),
        "events": list(world.events),
        "suspended_at": stamp(installation.suspended_at),
    }
