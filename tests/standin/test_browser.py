"""Creating the App from a manifest, installing it and signing in."""

import json

import httpx

from boardbot.github.manifest import Manifest
from boardbot.standin.world import CLIENT_ID

SERVICE = "https://bot.example"
# The example of RFC 7636.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


def query_of(reply):
    return httpx.URL(reply.headers["location"]).params


async def test_a_manifest_becomes_credentials_once_and_within_an_hour(rig):
    async def register(org="acme", **changes):
        described = (
            Manifest.packaged().as_json()
            | {"redirect_url": SERVICE, "setup_url": f"{SERVICE}/set"}
            | changes
        )
        url = f"{rig.github.url}/organizations/{org}/settings/apps/new?state=s"
        return await rig.http.post(url, data={"manifest": json.dumps(described), "confirmed": "y"})

    async def convert(code):
        return await rig.http.post(f"{rig.github.api_url}/app-manifests/{code}/conversions")

    assert (await register("nobody")).status_code == 404
    assert (await register(hook_attributes={"active": False})).status_code == 422
    assert (await register(colour="red")).status_code == 422
    late, back = query_of(await register()), query_of(await register())
    app = (await convert(back["code"])).json()
    assert (back["state"], app["webhook_secret"], rig.github.webhook_url) == ("s", None, None)
    assert app["pem"] == rig.github.env()["BOARDBOT_PRIVATE_KEY"]
    assert (await convert(back["code"])).status_code == 404
    rig.wait(minutes=61)
    assert (await convert(late["code"])).status_code == 404

    rig.github.uninstall("acme")
    installed = await rig.http.post(f"{app['html_url']}/installations/new")
    assert query_of(installed)["installation_id"] == str(rig.github.installation_id("acme"))


async def test_a_code_needs_its_verifier_and_gives_a_token_for_eight_hours(rig):
    async def authorize():
        query = {
            "client_id": CLIENT_ID,
            "redirect_uri": f"{SERVICE}/auth/callback",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
        }
        url = f"{rig.github.url}/login/oauth/authorize"
        return await rig.http.post(url, params=query, data={"login": "triage"})

    async def exchange(code, **changes):
        secret = rig.github.world.client_secret
        given = {"client_id": CLIENT_ID, "client_secret": secret, "code_verifier": VERIFIER}
        reply = await rig.http.post(
            f"{rig.github.url}/login/oauth/access_token", data=given | {"code": code} | changes
        )
        return httpx.QueryParams(reply.raise_for_status().text)

    assert (await authorize()).status_code == 400  # not a callback URL of the App's
    rig.github.allow_sign_in(SERVICE)
    first, second = query_of(await authorize())["code"], query_of(await authorize())["code"]
    assert (await exchange(first, client_secret="x"))["error"] == "incorrect_client_credentials"
    assert (await exchange(first, code_verifier="x"))["error"] == "bad_verification_code"
    person = rig.client((await exchange(second))["access_token"])
    assert (await exchange(second))["error"] == "bad_verification_code"
    assert (await person.get("/user"))["login"] == "triage"
    rig.wait(hours=8)
    assert await person.status("GET", "/user") == 401
