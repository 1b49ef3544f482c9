"""Set-up, and its bad input."""

import asyncio
import contextlib
import html
import json
import re

import pytest

from boardbot.config import policy_of
from boardbot.github.manifest import OPTIONAL_EVENTS, Manifest
from boardbot.server import listen, setting_up
from boardbot.service import Service
from boardbot.settings import Settings
from boardbot.standin.manifests import faults_in
from boardbot.store.repositories import OPERATOR_LAYER
from boardbot.tickets.model.values import Mode, Stage
from boardbot.web.setup.manifest import Choices, manifest
from boardbot.web.setup.organisation import organisation_in
from boardbot.web.setup.wizard import Wizard
from tests.web.visitor import hidden_fields


@contextlib.asynccontextmanager
async def set_up_for(github, folder, port=0):
    settings = Settings(_env_file=None, github_url=github.url, data_dir=folder, sandbox="none")
    service = await asyncio.to_thread(Service, settings, {})
    with contextlib.closing(service), listen("127.0.0.1", port) as listener:
        async with setting_up(wizard := Wizard(service), listener) as link:
            yield service, wizard, link


async def hands_over(http, link, **answers):
    """GitHub's answer to the manifest that follows from these answers."""
    url, token = link.split("?token=")
    page = (await http.post(url, data={"token": token} | answers)).text
    action = html.unescape(re.search(r'action="([^"]+)"', page)[1])
    return await http.post(action, data=hidden_fields(page) | {"confirmed": "yes"})


async def test_set_up_needs_its_link_survives_mishaps_and_works_once(idle_team, tmp_path):
    github, http = idle_team.github, idle_team.http
    async with set_up_for(github, tmp_path / "d") as (service, wizard, link):
        settings = service.settings
        url, token = link.split("/setup?token=")
        assert (await http.get(f"{url}/healthz")).status_code == 200
        assert (await http.post(f"{url}/webhooks/github")).status_code == 401
        for path in ("/", "/setup", "/setup?token=é", f"/setup/created?state={token}&code=1"):
            refused = await http.get(url + path)
            assert (refused.status_code, token in refused.text) == (403, False)
        assert (await http.post(f"{url}/setup", data={"token": "guess"})).status_code == 403
        form = {"token": token, "organisation": "no such?", "profile": "explorer"}
        assert (await http.post(f"{url}/setup", data=form)).status_code == 400

        created = await hands_over(http, link, organisation="", profile="explorer")
        assert str(created.url).startswith(f"{github.url}/settings/apps/new?state=")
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


async def test_whoever_comes_back_from_a_refusal_is_offered_fewer_events(idle_team, tmp_path):
    github, http = idle_team.github, idle_team.http
    github.world.unknown_events.add("projects_v2_item")
    async with set_up_for(github, tmp_path / "d") as (_, wizard, link):
        # A browser may show its old copy of the page, so the offer is there from the start.
        assert 'name="events" value="needed"' in (await http.get(link)).text
        refused = await hands_over(http, link, organisation="acme")
        assert (refused.status_code, "location" in refused.headers) == (422, False)

        page = (await http.get(link)).text
        assert '<details id="refused" open>' in page and 'value="acme"' in page
        assert all(loss in page for loss in OPTIONAL_EVENTS.values())
        created = await hands_over(http, link, organisation="acme", events="needed")
        await http.get(created.headers["location"])
        assert wizard.finished.is_set()
    assert set(Manifest.packaged().default_events) - set(github.world.events) == {*OPTIONAL_EVENTS}


@pytest.mark.parametrize(
    ("version", "missing"),
    [
        ("3.16.9", {"sub_issues", "issue_dependencies"}),
        ("3.17.0", {"sub_issues", "issue_dependencies"}),
        ("enterprise-server@3.19.2", {"sub_issues"}),
    ],
)
async def test_enterprise_server_is_asked_only_for_its_own_events(
    idle_team, tmp_path, version, missing
):
    github, http = idle_team.github, idle_team.http
    github.become_enterprise_server()
    github.world.enterprise_version, github.world.unknown_events = version, missing
    async with set_up_for(github, tmp_path / "d") as (_, _, link):
        assert ("needs 3.17 or later" in (await http.get(link)).text) == (version == "3.16.9")
        assert (await hands_over(http, link, organisation="acme")).status_code == 302
    assert set(Manifest.packaged().default_events) - set(github.world.events) == missing


@pytest.mark.parametrize(
    ("github_url", "public_url", "active"),
    [
        ("https://git.example", None, False),
        ("https://git.example", "http://localhost:8000", False),
        ("https://git.example", "https://bot.example/board", True),
        ("https://git.example", "http://10.0.0.7:8000", True),
        ("https://github.com", "http://10.0.0.7:8000", False),
        ("https://github.com", "http://[::1]:8000", False),
        ("https://github.com", "https://bot.example", True),
    ],
)
def test_the_webhook_is_on_only_where_github_can_reach_it(github_url, public_url, active):
    settings = Settings(_env_file=None, public_url=public_url, github_url=github_url)
    address = public_url or "http://127.0.0.1:8000"
    made = manifest(
        settings, Choices(organisation=f"https://git.example/{'a' * 39}/"), address
    ).as_json()
    assert made["hook_attributes"]["active"] is active
    assert made["hook_attributes"]["url"].startswith(address) is active
    assert (len(made["name"]), made["callback_urls"][0]) == (34, f"{address}/auth/callback")
    assert faults_in(made, (), is_enterprise="github.com" not in github_url) == []


@pytest.mark.parametrize("layout", ["seven", "five"])
def test_issues_start_by_themselves_only_by_choice(layout):
    def starts(**chosen):
        policy = policy_of(Choices(**chosen).layer, {"layout": layout})
        return policy.first_stage is Stage.QUEUED and policy.claims_from_queue

    assert (starts(), starts(starts="by_themselves")) == (False, True)


@pytest.mark.parametrize(
    "pasted",
    [
        *("acme", " ACME\r\n", "\ufeff@Acme\u200b", "@ acme", "“acme”", "acme/shop", "/acme/"),
        *("@acme/reviewers", "acme/shop#12", "orgs/acme", "github.com/acme", "acme.github.io/shop"),
        "<https://www.github.com/acme?tab=repositories>",
        "HTTPS://GitHub.com/orgs/acme/repositories?q=a/b",
        "https://github.com/orgs/acme/projects/1/views/2",
        "https://github.com/organizations/acme/settings/apps",
        "https://github.com/acme/orgs/issues/12#issuecomment-1",
        "https://api.github.com/repos/acme/shop",
        "git@github.com:acme/shop.git",
        "ssh://git@github.com:22/acme/shop.git",
    ],
)
def test_an_organisation_is_read_from_whatever_is_pasted(pasted):
    assert organisation_in(pasted, "https://github.com") == "acme"
    for host in ("git.example", "octo.ghe.com"):
        on_enterprise = re.sub(r"(?i)github\.com", host, pasted)
        assert organisation_in(on_enterprise, f"https://{host}") == "acme"


@pytest.mark.parametrize(
    ("pasted", "advice"),
    [
        *((each, "such as `acme`") for each in ("Acme Inc", "@", "ana@acme.example", "a" * 40)),
        ("https://github.com/", "such as `acme`"),
        ("https://github.com/settings/organizations", "such as `acme`"),
        ("https://github.com/enterprises/acme", "such as `acme`"),
        ("https://github.com/users/ana/projects/1", "leave this empty"),
        ("https://git.example/orgs/acme", "BOARDBOT_GITHUB_URL"),
    ],
)
def test_what_names_no_organisation_is_refused_with_advice(pasted, advice):
    with pytest.raises(ValueError, match=advice):
        organisation_in(pasted, "https://github.com")
