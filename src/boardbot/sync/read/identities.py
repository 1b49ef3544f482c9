"""The names and noreply addresses under which GitHub links a commit to an account."""

from urllib.parse import urlsplit

from boardbot.agents.git.authorship import Identity
from boardbot.github import RequestRejected
from boardbot.sync.context import Context


async def of_app(context: Context, installation_id: int) -> Identity:
    login = await context.own_login()
    return _identity(context, login, await _account_id(context, installation_id, login))


async def of_person(context: Context, installation_id: int, login: str) -> Identity | None:
    if not login or login == "ghost" or login.endswith("[bot]"):
        return None
    account_id = await _account_id(context, installation_id, login)
    return _identity(context, login, account_id) if account_id else None


def noreply_host(web_url: str) -> str:
    return f"users.noreply.{(urlsplit(web_url).hostname or '').removeprefix('www.')}"


def _identity(context: Context, login: str, account_id: int | None) -> Identity:
    name = f"{account_id}+{login}" if account_id else login
    return Identity(login, f"{name}@{noreply_host(context.settings.github_url)}")


async def _account_id(context: Context, installation_id: int, login: str) -> int | None:
    """An account's id, which is read once and kept. None if GitHub does not show the account."""
    key = f"account:{login.casefold()}"
    if known := await context.records.read(key):
        return int(known["id"])
    try:
        account_id = await context.github.installation(installation_id).account_id(login)
    except RequestRejected as rejection:
        context.warn_once(f"cannot look up the account {login}", rejection)
        return None
    await context.records.save(key, {"id": account_id})
    return account_id
