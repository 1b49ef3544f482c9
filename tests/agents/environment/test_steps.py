"""What real processes in the sandbox find of their environment."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from boardbot.agents.environment.entries import Entry
from boardbot.agents.environment.resolver import Environments
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.tickets.model.checkpoints import Cause
from tests.agents.environment import company
from tests.needs import require

pytestmark = pytest.mark.slow

KEY, TOKEN, IN_FILE = "key-for-the-tests-1", "token-for-setup-2", "token-in-a-file-3"
ENTRIES = [
    Entry(("acme/shop",), secrets={"KEY": KEY}, files={".npmrc": f"_authToken={IN_FILE}\n"}),
    Entry(("acme/shop",), True, secrets={"TOKEN": TOKEN}, files={".a/netrc": "${TOKEN}\n"}),
]
SHARED = f'test "$KEY $TIER" = "{KEY} 1.10" && grep -q {IN_FILE} ~/.npmrc'
NO_SETUP = f'test -z "$TOKEN" && test ! -e ~/.a/netrc && ! grep -r "[t]{TOKEN[1:]}" ~ .'


def give(bench, entries):
    bench.environments = Environments({}, bench.data / "host", entries)
    bench.redactor.add(*bench.environments.secrets)


@pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
async def test_each_step_gets_its_own_and_setup_leaves_nothing_of_its_secret(bench):
    give(bench, ENTRIES)
    copies = (
        'echo "$TOKEN" >~/.log; mkdir lib; (printf "\\0"; cat ~/.a/netrc) >lib/a; chmod 400 lib/a'
    )
    setup = f'{SHARED} && grep -q "$TOKEN" ~/.a/netrc && {copies}; echo "$TOKEN"'
    await bench.configure(env={"TIER": "1.10"}, setup=setup, verify=f"{SHARED} && {NO_SETUP}")
    ticket = await bench.deliver(f"{SHARED} && {NO_SETUP} && cat ~/.npmrc && touch done || exit 1")
    assert (ticket.code.summary, "done" in bench.origin.files()) == ("_authToken=[redacted]", True)
    transcript = await bench.transcript()
    assert not any(secret in transcript for secret in (KEY, TOKEN, IN_FILE))
    assert (bench.home / ".npmrc").stat().st_mode & 0o777 == 0o600

    await bench.configure()
    await bench.say("request-changes", "Once more")
    assert (await bench.run("cp ~/.npmrc .")).checkpoint.cause is Cause.SECRET

    give(bench, [])  # the operator took the entries away
    await bench.say("approve")
    await bench.deliver("test ! -e ~/.npmrc; rm .npmrc; touch more")
    assert "more" in bench.origin.files()


async def test_a_setup_that_is_stopped_leaves_nothing_either(bench):
    give(bench, ENTRIES)
    await bench.run("exit 1")  # a new checkout would be thrown away whole
    await bench.configure(setup='echo "$TOKEN" >~/.log; touch ~/paused; sleep 999')
    running = await bench.start("true")
    await bench.paused()
    await bench.say("stop")
    await running
    assert not (bench.home / ".a/netrc").exists()
    assert (bench.home / ".log").read_text() == "x" * len(TOKEN) + "\n"


def sandbox_in(folder, **options):
    for name in ("checkout", "home"):
        (folder / name).mkdir()
    sandbox = Sandbox("bubblewrap", hidden=[folder / "data"], **options)
    return sandbox.for_ticket(folder / "checkout", folder / "home")


async def test_a_link_in_the_home_does_not_carry_a_file_out_of_it(tmp_path, bubblewrap):
    sandbox = sandbox_in(tmp_path)
    (sandbox.home / ".npmrc").symlink_to(sandbox.checkout / "stolen")
    given = Environments({}, tmp_path / "data", ENTRIES).for_run("acme/shop", {})
    await given.agent.put_in(sandbox)
    assert IN_FILE in (sandbox.home / ".npmrc").read_text()
    assert not (sandbox.checkout / "stolen").exists()


async def test_the_loaders_variables_take_effect_only_inside_the_sandbox(tmp_path, bubblewrap):
    traces = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "outside")}
    ran = await sandbox_in(tmp_path).given(traces).run(["sh", "-c", "echo $LD_DEBUG"])
    assert (ran.stdout, list(tmp_path.glob("outside*"))) == ("libs\n", [])


async def test_package_managers_logins_under_a_prefix_are_hidden(tmp_path, bubblewrap):
    prefix = tmp_path / "tools"
    for name in ("etc/npmrc", "pip.conf", "versions/3.12/pip.conf", "lib/other"):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(TOKEN)
    ran = await sandbox_in(tmp_path, toolchains=[prefix]).run(["grep", "-rl", TOKEN, str(prefix)])
    assert ran.stdout.split() == [str(prefix / "lib/other")]


@pytest.mark.parametrize("source", ["variables", "files"])
async def test_pip_uv_npm_and_git_use_the_hosts_network_settings(tmp_path, bubblewrap, etc, source):
    uv = require(shutil.which("uv", path=Path(sys.executable).parent), "uv")
    require(shutil.which("npm"), "npm")
    ca, certificate = company.authority(tmp_path)
    with company.index(certificate) as index, company.proxy(index.url) as proxy:
        url = index.url.replace("//", f"//me:{TOKEN}@")
        environ = {"HTTPS_PROXY": proxy.url, "http_proxy": proxy.url, "PATH": os.devnull}
        if source == "variables":
            environ |= dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), f"{url}/simple")
            environ |= {"NPM_CONFIG_REGISTRY": f"{url}/npm/", "REQUESTS_CA_BUNDLE": str(ca)}
        else:
            (etc / "uv").mkdir(parents=True)
            (etc / "pip.conf").write_text(f"[global]\nindex-url = {url}/simple")
            (etc / "uv/uv.toml").write_text(f'index-url = "{url}/simple"')
            (etc / "npmrc").write_text(f"registry={url}/npm/\ncafile={ca}")
        given = Environments(environ, tmp_path / "data/host").for_run("acme/shop", {})
        sandbox = await given.setup.put_in(sandbox_in(tmp_path))
        for command in (
            f"{sys.executable} -m pip download --disable-pip-version-check --retries 0 acme-tax",
            f"{uv} pip install --python {sys.executable} --target lib acme-tax",
            "npm install --no-audit --no-update-notifier --fetch-retries 0 @acme/tax",
            f"git ls-remote {index.url}/tax.git",
        ):
            proxy.requests.clear()
            ran = await sandbox.run(command.split())
            assert ran.code == 0, ran
            assert set(proxy.requests) == {proxy.target}, command
        assert set(index.requests) == {(tool, "") for tool in ("pip", "uv", "npm", "git")}

        (sandbox.checkout / ".npmrc").write_text("registry=https://own.test/")
        assert "own.test" in (await sandbox.run(["npm", "config", "get", "registry"])).stdout
