"""Requests for review, which GitHub grants whole or not at all."""

import pytest

PATH = "pulls/1/requested_reviewers"


async def asked(rig):
    events = await rig.app.get("issues/1/events")
    return [
        each["requested_team"]["slug"]
        if "requested_team" in each
        else each["requested_reviewer"]["login"]
        for each in events
        if each["event"] == "review_requested"
    ]


async def test_a_request_adds_to_those_before_it(rig):
    rig.github.add_team("core", ["write"])
    await rig.app.propose()
    await rig.writer.post(PATH, reviewers=["admin"])
    await rig.app.post(PATH, reviewers=["Triage"], team_reviewers=["core"])
    assert await asked(rig) == ["admin", "triage", "core"]


@pytest.mark.parametrize(
    ("user", "team", "message"),
    [
        ("stranger", "core", "only be requested from collaborators"),
        ("nobody-at-all", "core", "only be requested from collaborators"),
        ("write", "core", "pull request author"),
        ("triage", "missing", "only be requested from collaborators"),
        ("triage", "sales", "only be requested from collaborators"),
    ],
)
async def test_one_reviewer_who_cannot_be_asked_refuses_them_all(rig, user, team, message):
    rig.github.add_team("core", ["write"])
    rig.github.add_team("sales", ["triage"], has_access=False)
    await rig.writer.propose()
    reply = await rig.app.send("POST", PATH, reviewers=["admin", user], team_reviewers=[team])
    assert (reply.status_code, await asked(rig)) == (422, [])
    assert message in reply.json()["message"]


async def test_an_app_that_cannot_read_members_cannot_ask_a_team(rig):
    rig.github.add_team("core", ["write"])
    await rig.app.propose()
    narrow = await rig.installation(permissions={"pull_requests": "write"})
    reply = await narrow.send("POST", PATH, team_reviewers=["core"])
    assert reply.status_code == 422
    assert "Could not resolve" in reply.json()["message"]


async def test_teams_and_administrators_can_be_looked_up(rig):
    rig.github.add_team("core", ["write"])
    assert (await rig.app.get("/orgs/acme/teams/Core"))["slug"] == "core"
    assert await rig.app.status("GET", "/orgs/acme/teams/missing") == 404
    admins = await rig.app.get("collaborators?permission=admin")
    assert [each["login"] for each in admins] == ["admin"]
