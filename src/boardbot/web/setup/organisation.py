"""Reading an organisation's name from whatever the operator pastes."""

import re
from urllib.parse import unquote

from boardbot.tickets.invisible import without_invisible

_LOGIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,38}")
# A scheme, a user and a host: of a page, an API call or a git remote. No login has a dot.
_HOST = re.compile(
    r"(?:[a-z+]+://(?:[^/@]+@)?([^/]+?)|(?:[^/@]+@)?([\w-]+(?:\.[\w-]+)+|localhost))"
    r"(?::\d+(?=/|$)|(?=/|$)|:)"
)
_BEFORE_THE_NAME = re.compile(r"(api/v3/)?(orgs|organizations|repos|sponsors|stafftools/users)/")
_GITHUBS_OWN_PAGES = {
    *("account", "api", "apps", "codespaces", "dashboard", "enterprises", "explore", "github-apps"),
    *("issues", "login", "marketplace", "new", "notifications", "organizations", "orgs", "pulls"),
    *("search", "settings", "topics"),
}


def organisation_in(typed: str, github_url: str = "") -> str:
    """The login, or nothing for a personal account. A `ValueError` says what to type instead."""
    text = without_invisible(typed).lower().strip().strip("\"'`<>“”‘’").rstrip(".,").strip()
    if not text:
        return ""
    if address := _HOST.match(text):
        host, text = address[1] or address[2], text[address.end() :]
        if host.endswith(".github.io"):
            text = host.partition(".")[0]
        elif text and github_url == "https://github.com" and not f".{host}".endswith(".github.com"):
            raise ValueError(
                "That address is not on github.com. For GitHub Enterprise, set "
                "`BOARDBOT_GITHUB_URL` and start boardbot again."
            )
    path = unquote(re.split(r"[?#]", text)[0]).lstrip("/")
    if path.startswith("users/"):
        raise ValueError("That is a personal account. To use your own, leave this empty.")
    if prefix := _BEFORE_THE_NAME.match(path):
        path = path[prefix.end() :]
    name = path.partition("/")[0].removeprefix("@").strip()
    if name in _GITHUBS_OWN_PAGES or not _LOGIN.fullmatch(name):
        raise ValueError(
            "That is not an organisation’s name. Give it as in its address, such as `acme`, "
            "or paste the address of any of its pages."
        )
    return name
