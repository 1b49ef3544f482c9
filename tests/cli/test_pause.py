"""Pausing from the command line and from the overview, against a running service."""

import pytest

from boardbot.sync import dispatch
from boardbot.sync.write import pauses
from tests.stories.scripted_agent import Busy
from tests.web.visitor import hidden_fields, path_of, signed_in

pytestmark = pytest.mark.slow


async def test_no_run_starts_until_the_operator_resumes(idle_team, operator, monkeypatch):
    team, busy = idle_team, Busy()
    monkeypatch.setattr(pauses, "AT_ONCE", 1)
    await team.start(max_concurrent_runs=1)
    team.agent.will(busy)
    running, first, second = [await team.writer.opens(title) for title in ("a", "b", "c")]

    assert (await operator("pause")).out.splitlines() == [
        "Paused runs in every repository. Commands are still answered.",
        "1 run under way will finish.",
        "`boardbot resume` ends this pause.",
    ]
    await team.settle()
    assert "Runs are paused everywhere, by the operator, since 20" in first.status
    assert "paused" not in second.status + running.status
    await team.waits(minutes=30)
    assert "Runs are paused" in second.status
    busy.finish()
    await team.settle()
    assert [each.column for each in (running, first, second)] == ["In Review", "To Do", "To Do"]

    await team.stop()
    assert "already paused, by the operator" in (await operator("pause")).out
    await team.start()
    for issue, said in (
        (first, "/start"),
        (second, "/status"),
        (running, "@boardbot why?"),
        (running, "/request-changes round to cents"),
    ):
        await team.writer.comments(issue, said)
        assert "Runs are paused everywhere" in issue.reply()
    health = (await team.http.get(f"{team.url}/healthz")).json()
    assert (health["health"], health["paused"]["everywhere"]) == ("healthy", True)
    assert "boardbot_paused 1.0" in (await team.http.get(f"{team.url}/metrics")).text
    assert len(team.agent.turns) == 1

    team.agent.will("echo Because.", Busy())
    assert (await operator("resume")).out == "Ended the pause on every repository.\n"
    await team.settle()
    assert ("Because." in running.reply(), len(team.agent.turns)) == (True, 3)
    await team.waits(minutes=30)
    assert not any("Runs are paused" in each.status for each in (running, first, second))
    assert (await operator("resume")).out == "Nothing is paused.\n"


async def test_administrators_pause_only_what_is_theirs(idle_team, operator, monkeypatch):
    team = idle_team
    api = team.github.add_repo("acme/api")
    team.github.set_permission("write", "admin", repo="acme/shop")
    await team.start()
    team.github.allow_sign_in(team.url)
    await team.stranger.opens()
    lead, owner = await signed_in(team, "write"), await signed_in(team, "admin")

    async def presses(visitor, **button):
        form = {"csrf": hidden_fields(await visitor.reads("/"))["csrf"], "proof": visitor.proof}
        reply = await visitor.send("POST", "/pause", data=form | button)
        await team.settle()
        return reply.status_code

    shop = team.repo.id
    assert "Pause acme/shop" in await lead.reads("/")
    for refused in ("all", api.id, 0, "x"):
        assert await presses(lead, pause=refused) == 403
    assert await presses(lead, pause=shop, csrf="other") == 403
    assert await presses(lead, pause=shop, proof="other") == 403
    assert await presses(lead, pause=shop) == 303
    assert "Paused in <strong>acme/shop</strong>, by write" in await owner.reads("/")

    visiting = await team.admin.opens(body="### Repository\n\nacme/shop", repo=api)
    elsewhere = await team.admin.opens(repo=api)
    assert (visiting.column, elsewhere.column) == ("To Do", "In Review")
    assert "paused in the repository where the agent works, by **write**" in visiting.status

    live = f"{path_of(visiting)}/live"
    seen = (await owner.get(live)).json()["version"]
    assert await presses(owner, pause="all") == 303
    assert "paused everywhere" in (await owner.get(live, params={"version": seen})).json()["parts"]
    assert await presses(lead, resume="all") == 403
    said = (await operator("resume", " ACME/api ")).out
    assert "acme/api has no pause of its own.\nStill paused: every repository, by admin" in said
    assert await presses(owner, resume="all") == 303
    for wrong in ("", "shop", "acme/shed"):
        ran = await operator("pause", wrong)
        assert (ran.code, "OWNER/REPO" in ran.out) == (2, True)
    assert "acme/api and acme/shop" in ran.out

    team.github.set_permission("write", "write", repo="acme/shop")
    assert "Resume acme/shop" in await lead.reads("/")  # by the access that is remembered
    assert await presses(lead, resume=shop) == 403

    is_claimable = dispatch._is_claimable

    async def paused_meanwhile(*arguments):
        await operator("pause", "acme/api")
        return await is_claimable(*arguments)

    monkeypatch.setattr(dispatch, "_is_claimable", paused_meanwhile)
    assert await presses(owner, resume=shop) == 303
    assert (visiting.column, len(team.agent.turns)) == ("To Do", 1)
    assert "paused in this repository, by the operator" in visiting.status

    monkeypatch.undo()
    assert await presses(owner, pause=shop) == 303
    ended = (await operator("resume")).out.splitlines()
    assert ended == [f"Ended the pause on acme/{name}." for name in ("api", "shop")]
    await team.settle()
    assert visiting.column == "In Review"
