"""The command, the API and the page give the same statistics of a real service's tickets."""

import json
import subprocess
import sys

from tests.web.visitor import Visitor, signed_in

TOKEN = "a-long-api-token"


async def test_results_by_the_command_the_api_and_the_page(idle_team, operator):
    team = idle_team
    vault = team.github.add_repo("acme/vault", private=True)
    await team.start(api_token=TOKEN)
    team.github.allow_sign_in(team.url)

    async def get(path, **params):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return await team.http.get(f"{team.url}/api/v1/{path}", params=params, headers=headers)

    assert "No tickets were merged" in (await operator("stats")).out
    merged = await team.writer.opens()
    head = merged.pull.model.head_sha
    await team.waits(minutes=10)
    team.github.check_run(head, "tests", "success")
    await team.settle()
    await team.waits(minutes=30)
    await team.writer.comments(merged, "/merge")
    hidden = await team.admin.opens(repo=vault, labels=["backlog"])
    await team.admin.comments(hidden, "/reject")

    found = (await get("stats", by="Agent")).json()
    assert found == json.loads((await operator("stats", "--by", "agent", "--json")).out)
    assert (found["merged"], found["rejected"], found["dropped"]) == (1, 1, 0)
    assert [group["name"] for group in found["groups"]] == ["command", "(no agent)"]
    assert [round(found["time_to_merge"][part] / 600) for part in ("ci", "people")] == [1, 3]
    assert "100%" in (await operator("stats", "ACME/shop", "--since", "7d")).out

    for name, option, forms in (
        ("since", ["--since"], "7d"),
        ("by", ["--by"], "model"),
        ("repo", [], "acme/shop"),
    ):
        ran, reply = await operator("stats", *option, "odd"), await get("stats", **{name: "odd"})
        assert (ran.code, reply.status_code) == (2, 400)
        assert forms in ran.out and forms in reply.json()["error"]
    assert (await team.http.get(f"{team.url}/api/v1/stats")).status_code == 401

    assert (await Visitor(team).get("/stats")).status_code == 401
    admin, writer = await signed_in(team, "admin"), await signed_in(team, "write")
    pages = [await visitor.reads("/stats?by=repo") for visitor in (admin, writer)]
    signs = ("acme/vault", "Merged 1, Rejected 1", "Merged 1, Rejected 0")
    assert [[sign in page for sign in signs] for page in pages] == [
        [True, True, False],
        [False, False, True],
    ]
    barred, absent = [await writer.get(f"/stats?repo=acme/{name}") for name in ("vault", "none")]
    assert (barred.status_code, barred.text.replace("vault", "none")) == (400, absent.text)
    refused = await writer.get("/stats?since=<b>&repo=acme/shop")
    assert 'value="&lt;b&gt;"' in refused.text and "<option selected>acme/shop" in refused.text
    empty = await writer.reads("/stats?since=2999-01-01")
    assert "in this period" in empty and "0%" not in empty

    first = (await get("tickets", updated_since="2001-01-01T00:00 02:00", limit=1)).json()
    (listed,) = first["tickets"]
    assert listed["created_at"] < listed["merged_at"] == listed["ended_at"]
    await team.writer.reopens(merged)
    rest = (await get("tickets", updated_since="2001-01-01", after=first["next"])).json()["tickets"]
    assert [(each["stage"], bool(each["ended_at"])) for each in rest] == [
        ("dropped", True),
        ("review", False),
    ]
    latest = (await get("tickets", updated_since=rest[-1]["updated_at"])).json()
    assert latest == {"tickets": rest[-1:], "next": None}
    assert "7d" in (await get("tickets", updated_since="soon")).json()["error"]
    assert (await get("tickets", updated_since="7d", after=listed["id"])).status_code == 400


def test_the_command_imports_neither_the_job_queue_nor_the_github_client():
    script = "import sys, boardbot.cli.stats; print({'dbos', 'githubkit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
