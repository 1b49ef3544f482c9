"""Credentials, installations and who may do what."""

import re

import pytest

from tests.standin.rig import SHOP


async def test_the_app_signs_in_with_a_short_jwt(rig):
    app = await rig.jwt.get("/app")
    assert (app["slug"], app["permissions"]["issues"]) == ("boardbot", "write")
    assert str(app["id"]) == rig.github.describe()["env"]["BOARDBOT_APP_ID"]
    for bad in (rig.signed_in(lifetime=900), rig.signed_in(lifetime=-1), rig.signed_in(issuer=1)):
        assert await bad.status("GET", "/app") == 401
    assert await rig.app.status("GET", "/app") == 401
    assert await rig.jwt.status("GET", SHOP) == 401
    assert await rig.client("nonsense").status("GET", SHOP) == 401


async def test_every_way_to_the_installation_agrees(rig):
    (installation,) = await rig.jwt.get("/app/installations")
    for path in (
        f"/app/installations/{installation['id']}",
        "/orgs/acme/installation",
        "/users/acme/installation",
        "installation",
    ):
        assert await rig.jwt.get(path) == installation


async def test_a_token_lasts_an_hour_or_until_revoked(rig):
    assert re.fullmatch(r"ghs_[\w.-]{500,}", rig.app.token)
    rig.wait(minutes=59)
    assert await rig.app.status("GET", SHOP) == 200
    rig.wait(minutes=1)
    assert await rig.app.status("GET", SHOP) == 401
    fresh = await rig.installation()
    await fresh.do("DELETE", "/installation/token")
    assert await fresh.status("GET", SHOP) == 401


async def test_a_token_can_be_narrowed_but_not_widened(rig):
    rig.github.add_repo("acme/vault", private=True)
    narrow = await rig.installation(repositories=["shop"], permissions={"contents": "read"})
    assert await rig.app.status("GET", "/repos/acme/vault") == 200
    assert await narrow.status("GET", "/repos/acme/vault") == 404
    assert await narrow.status("POST", "issues", title="No") == 403
    assert (await narrow.get("/installation/repositories"))["total_count"] == 1
    path = f"/app/installations/{rig.github.installation_id()}/access_tokens"
    assert await rig.jwt.status("POST", path, permissions={"checks": "write"}) == 422
    assert await rig.jwt.status("POST", path, repositories=["elsewhere"]) == 422


async def test_an_installation_comes_and_goes(rig):
    rig.github.remove_from_installation("acme/shop")
    assert await rig.app.status("POST", "issues", title="No") == 403
    assert await rig.jwt.status("GET", "installation") == 404
    await rig.writer.open("Unheard")
    rig.github.add_to_installation("acme/shop")
    rig.github.suspend()
    assert await rig.app.status("GET", SHOP) == 403
    rig.github.suspend(suspended=False)
    rig.github.uninstall()
    assert await rig.app.status("GET", SHOP) == 401
    rig.github.install()
    assert await rig.events() == [
        "installation_repositories.removed",
        "installation_repositories.added",
        "installation.suspend",
        "installation.unsuspend",
        "installation.deleted",
        "installation.created",
    ]


@pytest.mark.parametrize(
    ("login", "permission", "role"),
    [("admin", "admin", "admin"), ("triage", "read", "triage"), ("stranger", "read", "read")],
)
async def test_permission_is_coarser_than_role(rig, login, permission, role):
    reply = await rig.app.get(f"collaborators/{login}/permission")
    assert (reply["permission"], reply["role_name"]) == (permission, role)


async def test_association_says_nothing_of_access(rig):
    hidden = rig.client(rig.github.add_user("hidden", "maintain", association="CONTRIBUTOR"))
    assert (await hidden.open())["author_association"] == "CONTRIBUTOR"
    assert (await rig.app.get("collaborators/hidden/permission"))["permission"] == "write"


async def test_accounts_have_types(rig):
    rig.github.add_user("stale[bot]")
    assert (await rig.app.get("/users/stale[bot]"))["type"] == "Bot"
    assert (await rig.app.get("/orgs/acme"))["type"] == "Organization"
    assert (await rig.writer.get("/user"))["login"] == "write"
    assert await rig.app.status("GET", "/user") == 403


async def test_child_teams_count_and_invitations_are_pending(rig):
    rig.github.add_team("leads", pending=["triage"])
    rig.github.add_team("night", ["write"], parent="leads")
    path = "/orgs/acme/teams/leads/memberships"
    assert (await rig.app.get(f"{path}/write"))["state"] == "active"
    assert (await rig.app.get(f"{path}/triage"))["state"] == "pending"
    assert await rig.app.status("GET", f"{path}/admin") == 404


async def test_a_renamed_repository_redirects(rig):
    await rig.writer.open()
    await rig.events()
    rig.github.rename_repo("store")
    moved = await rig.app.send("GET", "issues/1")
    assert moved.status_code == 301
    issue = await rig.app.get(moved.headers["location"].removeprefix(rig.github.api_url))
    assert issue["html_url"].endswith("/acme/store/issues/1")
    assert await rig.events() == ["repository.renamed"]


async def test_only_the_apps_calls_are_listed(rig):
    rig.github.requests.clear()
    await rig.writer.open()
    await rig.app.get("issues/1")
    listed = await rig.http.get(f"{rig.github.api_url}/_requests")
    assert listed.json() == [{"method": "GET", "path": f"{SHOP}/issues/1"}]
