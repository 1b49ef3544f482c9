"""Set-up, and its bad input."""

import asyncio
import contextlib
import html
import json
import re

import pytest

from boardbot.config import policy_of
from boardbot.server import listen, setting_up
from boardbot.service import Service
from boardbot.settings import Settings
from boardbot.store.repositories import OPERATOR_LAYER
from boardbot.tickets.model.values import Mode, Stage
from boardbot.web.setup.manifest import Choices, manifest
from boardbot.web.setup.wizard import Wizard
from tests.web.visitor import hidden_fields


async def test_set_up_needs_its_link_survives_mishaps_and_works_once(idle_team, tmp_path):
    github, http = idle_team.github, idle_team.http
    settings = Settings(
        _env_file=None, github_url=github.url, data_dir=tmp_path / "d", sandbox="none"
    )
    service = await asyncio.to_thread(Service, settings, {})
    with contextlib.closing(service), listen("127.0.0.1", 0) as listener:
        async with setting_up(wizard := Wizard(service), listener) as link:
            url, token = link.split("/setup?token=")
            assert (await http.get(f"{url}/healthz")).status_code == 200
            assert (await http.post(f"{url}/webhooks/github")).status_code == 401
            for path in ("/", "/setup", "/setup?token=é", f"/setup/created?state={token}&code=1"):
                refused = await http.get(url + path)
                assert (refused.status_code, token in refused.text) == (403, False)
            assert (await http.post(f"{url}/setup", data={"token": "guess"})).status_code == 403
            form = {"token": token, "organisation": "no such?", "profile": "explorer"}
            assert (await http.post(f"{url}/setup", data=form)).status_code == 400

            page = (await http.post(f"{url}/setup", data=form | {"organisation": ""})).text
            action = html.unescape(re.search(r'action="([^"]+)"', page)[1])
            assert action.startswith(f"{github.url}/settings/apps/new?state=")
            created = await http.post(action, data=hidden_fields(page) | {"confirmed": "yes"})
            back = created.headers["location"]
            assert (await http.get(re.sub(r"code=\w+", "code=wrong", back))).status_code == 400

            settings.app_file.mkdir()  # in the way
            assert ((await http.get(back)).status_code, wizard.finished.is_set()) == (500, False)
            settings.app_file.rmdir()
            done = await http.get(back)
            assert done.headers["location"] == f"{github.url}/apps/boardbot/installations/new"
            assert [(await http.get(again)).status_code for again in (back, link)] == [410, 410]
        policy = policy_of(await service.tickets.records.read(OPERATOR_LAYER))
    assert (policy.first_stage, policy.first_mode) == (Stage.PARKED, Mode.SPA_PLAN)
    assert (policy.done_when, policy.merge.delete_branch) == ("merged", False)
    assert settings.app_file.stat().st_mode & 0o777 == 0o600
    assert json.loads(settings.app_file.read_text())["client_secret"] == github.world.client_secret
    assert list(settings.data_dir.glob(".app-*")) == []


@pytest.mark.parametrize(
    ("public_url", "active"),
    [(None, False), ("http://localhost:8000", False), ("https://bot.example/board", True)],
)
def test_the_webhook_is_on_only_where_github_can_reach_it(public_url, active):
    settings = Settings(_env_file=None, public_url=public_url, github_url="https://git.example")
    address = public_url or "http://127.0.0.1:8000"
    made = manifest(
        settings, Choices(organisation=f"https://git.example/{'a' * 39}/"), address
    ).as_json()
    assert made["hook_attributes"]["active"] is active
    assert made["hook_attributes"]["url"].startswith(address) is active
    assert (len(made["name"]), made["callback_urls"][0]) == (34, f"{address}/auth/callback")


@pytest.mark.parametrize("layout", ["seven", "five"])
def test_issues_start_by_themselves_only_by_choice(layout):
    def starts(**chosen):
        policy = policy_of(Choices(**chosen).layer, {"layout": layout})
        return policy.first_stage is Stage.QUEUED and policy.claims_from_queue

    assert (starts(), starts(starts="by_themselves")) == (False, True)
