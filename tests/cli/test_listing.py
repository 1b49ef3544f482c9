import json
import re

from prometheus_client.parser import text_string_to_metric_families

TOKEN = {"Authorization": "Bearer a-long-api-token"}


async def test_tickets_are_listed_by_the_command_the_api_and_the_metrics(idle_team, operator):
    team = idle_team
    await team.start(api_token="a-long-api-token")
    await team.stranger.opens("[red]Odd\x1b[2J title" + " that goes on" * 15)
    reviewed = await team.writer.opens()
    await team.writer.comments(reviewed, "/request-changes more")

    table = (await operator("tickets")).out
    assert ("[red]Odd[2J title" in table, "In Review" in table) == (True, True)
    assert len(table.splitlines()) == 3

    async def get(path, **params):
        return await team.http.get(team.url + path, params=params, headers=TOKEN)

    first = (await get("/api/v1/tickets", limit=1)).json()
    second = (await get("/api/v1/tickets", after=first["next"], repo="Acme/Shop")).json()
    assert first["tickets"] + second["tickets"] == json.loads(
        (await operator("tickets", "--json")).out
    )
    assert (await get("/api/v1/tickets", stage="review")).json() == second
    record = (await get(f"/api/v1/tickets/{second['tickets'][0]['id']}")).json()
    assert [(c["by"], c["text"]) for c in record["changes_requested"]] == [("write", "more")]
    assert record["commit"] == record["checkpoints"][-1]["commit"] == reviewed.pull.model.head_sha
    refused = [await get("/api/v1/tickets/1-1"), await get("/api/v1/tickets", stage="later")]
    refused.append(await team.http.get(f"{team.url}/api/v1/tickets"))
    assert [answer.status_code for answer in refused] == [404, 400, 401]

    metrics = {
        family.name: family
        for family in text_string_to_metric_families((await get("/metrics")).text)
    }
    stages = {
        sample.labels["stage"]: sample.value for sample in metrics["boardbot_tickets"].samples
    }
    assert (stages["parked"], stages["review"], stages["done"]) == (1, 1, 0)


async def test_a_parked_event_is_listed_and_tried_again(team, operator):
    issue = await team.writer.opens()
    team.github.faults.fail("GET", "/permission$", 403, times=None)
    await team.writer.comments(issue, "/approve")
    await team.waits(minutes=4)
    assert "nothing was done" in issue.reply()
    team.github.faults.clear()
    (parked,) = re.findall(r"event-\d+", (await operator("parked")).out)
    assert (await operator("parked", "--retry", "event-0")).code == 2
    await operator("parked", "--retry", parked)
    await team.settle()
    assert (issue.column, (await operator("parked")).out) == ("Done", "Nothing is parked.\n")


async def test_the_wrong_folder_gets_no_database_and_no_all_clear(operator, tmp_path):
    elsewhere = {"data_dir": "elsewhere", "database_url": None}
    assert "warn  Database: There is none" in (await operator("doctor", **elsewhere)).out
    for command in ("import acme/shop", "parked", "tickets", "logs 1"):
        ran = await operator(*command.split(), **elsewhere)
        assert (ran.code, "BOARDBOT_DATA_DIR" in ran.out) == (2, True)
    assert not (tmp_path / "elsewhere").exists()
