"""Addresses of GitHub's own pages that a browser is sent to."""

from urllib.parse import urlencode


def apps_url(web_url: str, organisation: str) -> str:
    """The list of an organisation's Apps or, with none, of the user's own."""
    owner = f"/organizations/{organisation}" if organisation else ""
    return f"{web_url}{owner}/settings/apps"


def registration_url(web_url: str, organisation: str, state: str) -> str:
    """Where an App's manifest is posted."""
    return f"{apps_url(web_url, organisation)}/new?state={state}"


def install_url(app_url: str) -> str:
    return f"{app_url}/installations/new"


def sign_in_url(web_url: str, client_id: str, redirect_uri: str, state: str, challenge: str) -> str:
    query = {
        "client_id": client_id,
        "redirect_uri": redirect_uri,
        "state": state,
        "code_challenge": challenge,
        "code_challenge_method": "S256",
    }
    return f"{web_url}/login/oauth/authorize?{urlencode(query)}"
