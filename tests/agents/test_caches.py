"""When `setup` runs, and what one ticket's `setup` leaves for the next."""

import asyncio
import os
import time

import pytest

from boardbot.agents.build import cache, setup
from boardbot.agents.build.cache import Cache
from boardbot.agents.build.commands import Shell
from boardbot.agents.build.installs import only_installs
from boardbot.agents.environment.resolver import Environments
from boardbot.agents.environment.values import Environment, RunEnvironment
from boardbot.agents.git.checkout import remove
from boardbot.tickets.policy import Policy
from tests.agents.bench import SECRET, until
from tests.agents.test_submodules import gitmodules, link

pytestmark = pytest.mark.slow

DOWNLOAD = (
    "mkdir -p ~/.cache/pip; [ -e ~/.cache/pip/a ] || { echo fetch''ing; echo a >~/.cache/pip/a; }"
)
INSTALL = 'mkdir -p .venv; echo "$PWD" >.venv/where; ln -sf "$PWD/cart.txt" .venv/link'
SETUP = f"echo install''ing; {DOWNLOAD}; {INSTALL}"


@pytest.fixture
def bench(bench):
    bench.origin.commit("main", {"uv.lock": "1"})
    return bench


async def new_checkout(bench, name, base="main"):
    return await bench.workspaces.scratch(name).base(await bench.workspaces.remote(1), base)


async def set_up(bench, checkout, commands=SETUP, *, config_of=1, is_the_base=True, **environment):
    """Run `setup` in a checkout, or in a new one of this name. Returns all that was said."""
    if isinstance(checkout, str):
        checkout = await new_checkout(bench, checkout)
    said = []
    shell = Shell(
        checkout,
        lambda _, text: said.append(text),
        bench.redactor.redact,
        environment=RunEnvironment(setup=Environment(**environment)),
        cache=Cache.of(bench.data, await bench.workspaces.remote(1), config_of),
    )
    await setup.run(shell, Policy(setup=(commands,)), is_the_base=is_the_base)
    return "".join(said)


def cached(bench):
    return b"".join(path.read_bytes() for path in bench.data.glob("caches/*/*/*"))


@pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
async def test_a_second_ticket_gets_a_copy_of_its_own_that_no_agent_has_touched(bench):
    await bench.configure(setup=SETUP)
    spoil = "echo spoilt | tee -a .venv/where ~/.cache/pip/a; echo 2 >uv.lock"
    await bench.deliver(f"{spoil}; test ! -e {bench.data}/caches")
    await bench.rework("echo 1 >uv.lock; touch more")
    assert (await bench.transcript()).count("installing") == 2
    await bench.open(9)
    ticket = await bench.run("cat .venv/where ~/.cache/pip/a; readlink .venv/link; touch b", "1-9")
    own = bench.data / "workspaces/1-9/checkout"
    assert ticket.code.summary.split() == [str(own), "a", f"{own}/cart.txt"]
    assert [file.path for file in ticket.code.pending_push.work.files] == ["b"]
    assert (own / ".venv/where").stat().st_nlink == 1
    assert b"spoilt" not in cached(bench) and b"cart.txt" in cached(bench)


async def test_setup_is_skipped_until_something_that_it_depends_on_changes(bench):
    await bench.configure(setup=SETUP)
    await bench.deliver("echo two >cart.txt")

    async def runs_before(script):
        before = (await bench.transcript()).count("installing")
        await bench.rework(f"date +%N >cart.txt; {script}")
        return (await bench.transcript()).count("installing") > before

    assert not await runs_before("mkdir api; touch api/requirements-dev.txt")
    assert await runs_before("rm -r .venv")
    assert await runs_before("true")
    assert bench.origin.files() == {"cart.txt", "ci.yml", "uv.lock", "api/requirements-dev.txt"}
    for folder in (bench.checkout, bench.home):
        await remove(folder)
        assert await runs_before("true")


async def test_other_commands_scripts_or_variables_and_an_unfinished_setup_are_run(bench):
    bench.origin.commit("main", {"prepare.sh": "echo install''ing; test ! -e ~/broken"})
    checkout = await new_checkout(bench, "a")

    async def runs(commands="sh ./prepare.sh", **environment):
        return "installing" in await set_up(bench, checkout, commands, **environment)

    assert [await runs(), await runs()] == [True, False]
    (checkout.home / "broken").touch()
    assert [await runs(variables={"A": "1"}), await runs(), await runs()] == [True] * 3
    (checkout.home / "broken").unlink()
    assert [await runs(), await runs(), await runs(files={".npmrc": "a"})] == [True, False, True]
    assert await runs()
    slow = asyncio.create_task(runs("touch ~/began; sleep 60"))
    await until((checkout.home / "began").exists)
    slow.cancel()
    await asyncio.wait([slow])
    assert await runs()
    changed = bench.origin.commit("main", {"prepare.sh": "echo install''ing anew"})
    await checkout.mirror.fetch(await bench.workspaces.remote(1))
    checkout.start_point = checkout.start_point.model_copy(update={"start": changed})
    await checkout.place()
    assert await runs()


async def test_a_first_setup_that_failed_fills_the_cache_when_it_is_tried_again(bench):
    await bench.configure(setup=f"{SETUP}; false")
    await bench.run("true")
    assert not cached(bench)
    await bench.configure(setup=SETUP)
    await bench.say("approve")
    await bench.run("true")
    assert "from the cache" in await set_up(bench, "b")


async def test_tickets_that_start_together_share_one_setup_and_later_ones_its_downloads(bench):
    said = "".join(await asyncio.gather(*(set_up(bench, name) for name in "abc")))
    assert (said.count("installing"), said.count("from the cache")) == (1, 2)
    for files in ({"cart.txt": "which an unknown command may read"}, {"uv.lock": "2"}):
        bench.origin.commit("main", files)
        said = await set_up(bench, "d")
        assert ("installing" in said, "fetching" in said) == (True, False)
    assert "fetching" in await set_up(bench, "e", config_of=2)


async def test_the_store_that_pnpm_keeps_in_the_checkout_counts_as_downloads(bench):
    commands = "ls -A; mkdir -p .pnpm-store node_modules; touch .pnpm-store/a node_modules/a"
    await set_up(bench, "a", commands)
    bench.origin.commit("main", {"pnpm-lock.yaml": "2"})
    listed = (await set_up(bench, "b", commands)).splitlines()
    assert (".pnpm-store" in listed, "node_modules" in listed) == (True, False)


async def test_a_plan_has_the_same_setup_as_the_work_that_follows(bench):
    bench.environments = Environments({}, bench.data / "host")
    await bench.configure(
        default_mode="plan_required",
        env={"DATABASE": "127.0.0.1:$SERVICE_PORT_1"},
        setup='echo "found $DATABASE."',
        services=[{"run": "true"}],
    )
    await bench.run("echo The plan")
    await bench.say("approve")
    await bench.deliver("touch a")
    transcript = await bench.transcript()
    assert (transcript.count("found 127"), "found 127.0.0.1:1." in transcript) == (1, True)


@pytest.mark.parametrize(
    ("fetched_by", "said"), [("boardbot", "from the cache"), ("setup", "Cloning")]
)
async def test_a_second_ticket_has_what_setup_put_in_a_submodule(bench, fetched_by, said):
    commit = bench.origin.commit("main", {".gitignore": "built\n"})
    address = "../origin.git" if fetched_by == "boardbot" else bench.url
    bench.origin.store("main", gitmodules(lib=address) | {"lib": link(commit)})
    commands = "git -c protocol.file.allow=always submodule update --init; touch lib/built"
    await set_up(bench, "a", commands)
    checkout = await new_checkout(bench, "b")
    assert said in await set_up(bench, checkout, commands)
    assert {"built", "cart.txt"} <= {path.name for path in (checkout.path / "lib").iterdir()}


@pytest.mark.parametrize(
    ("origin", "manifest", "reused"),
    [
        ('{"editable": true}', '"1.0"', True),
        ("{}", '"1.0"', False),
        ('{"editable": true}', '"file:lib"', False),
    ],
)
async def test_a_copy_of_the_repositorys_own_package_is_not_used_at_another_commit(
    bench, origin, manifest, reused
):
    pip = f"""#!/bin/sh
        mkdir -p .venv/lib.dist-info
        echo '{{"dir_info": {origin}, "url": "file://'$PWD'"}}' >.venv/lib.dist-info/direct_url.json
    """
    files = {"bin/pip": ("100755", pip.encode()), "package.json": f'{{"lib": {manifest}}}'.encode()}
    bench.origin.store("main", files)
    await set_up(bench, "a", "bin/pip install -r requirements.txt")
    bench.origin.commit("main", {"lib/source": "newer"})
    said = await set_up(bench, "b", "bin/pip install -r requirements.txt")
    assert ("from the cache" in said) is reused


async def test_what_uv_would_build_again_is_built_while_setups_login_is_there(bench):
    own = "mkdir -p ~/.cache/uv .venv/a.dist-info; echo $PWD >.venv/a.dist-info/direct_url.json"
    login = {"variables": {"TOKEN": SECRET}}
    await set_up(bench, "a", f"{SETUP}; {own}", **login)
    assert "from the cache" in await set_up(bench, "b", f"{SETUP}; {own}", **login)
    said = await set_up(bench, "c", f"{SETUP}; {own}", **login, own_secrets=(SECRET,))
    assert ("installing" in said, "fetching" in said) == (True, False)


async def test_a_throwaway_checkout_that_a_crash_left_is_pruned(bench):
    old, new = [(await new_checkout(bench, name)).path.parent for name in "ab"]
    os.utime(old, (0, 0))
    await bench.workspaces.prune(3600)
    assert (old.exists(), new.exists()) == (False, True)


async def test_only_the_untouched_default_branch_writes(bench):
    bench.origin.commit("stacked", {"a": "an agent's work"}, on="main")
    await set_up(bench, await new_checkout(bench, "a", "stacked"))
    await set_up(bench, "b", is_the_base=False)
    await bench.run("exit 1")
    await bench.configure(setup=SETUP)
    await bench.run("true")
    assert "installing" in await bench.transcript()
    assert not cached(bench)


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ("echo $TOKEN >.env", ".env holds a secret"),
        ("cp ~/.netrc .venv/", ".venv/.netrc holds a secret"),
        ("mkdir ~/.cache/uv; echo $TOKEN >~/.cache/uv/a", "~/.cache/uv holds a secret"),
        ("echo hid''den >~/.login", "it writes ~/.login"),
        ("echo more >>cart.txt", "it changes tracked files"),
        ('printf "\\0$PWD" >.venv/a.so', "path is built into .venv/a.so"),
    ],
)
async def test_what_cannot_be_copied_leaves_only_the_downloads(bench, more, why):
    given = {"variables": {"TOKEN": SECRET}, "files": {".netrc": "hidden"}, "own_files": [".netrc"]}
    assert why in await set_up(bench, "a", f"{SETUP}; {more}", **given)
    assert SECRET.encode() not in cached(bench) and b"hidden" not in cached(bench)
    said = await set_up(bench, "b", f"{SETUP}; {more}", **given)
    assert ("installing" in said, "fetching" in said) == (True, False)


async def test_a_damaged_old_or_oversized_entry_is_not_used(bench, monkeypatch):
    await set_up(bench, "a")
    os.truncate(next(bench.data.glob("caches/*/*/checkout.tar")), 700)
    assert "installing" in await set_up(bench, "b")
    await set_up(bench, "c")
    assert "from the cache" in await set_up(bench, "d")
    os.utime(next(bench.data.glob("caches/*/*/entry.json")), (0, 0))
    monkeypatch.setattr(cache, "MAX_ARCHIVE_BYTES", 100)
    assert "Nothing of this `setup` is cached: its files are larger" in await set_up(bench, "e")
    assert not list(bench.data.glob("caches/*/*"))


def test_the_least_recently_used_entries_go_first(tmp_path, monkeypatch):
    names = ["1/a", "1/.draft-new", "2/a", "1/b", "1/c", "1/d", "3/a", "1/.draft-old", "4/a"]
    for age, name in enumerate(names):
        (folder := tmp_path / "caches" / name).mkdir(parents=True)
        (folder / "home.tar").write_bytes(bytes(10))
        os.utime(folder, (0, time.time() - age * 24 * 3600 + 60))

    def left():
        return [name for name in names if (tmp_path / "caches" / name).exists()]

    cache.prune(tmp_path, 7 * 24 * 3600)
    assert left() == ["1/a", "1/.draft-new", "2/a", "1/b", "1/c", "3/a"]
    monkeypatch.setattr(cache, "MAX_BYTES", 25)
    cache.prune(tmp_path)
    assert left() == ["1/a", "1/.draft-new", "2/a"]


@pytest.mark.parametrize(
    ("command", "made", "expected"),
    [
        ("python3 -m venv .venv && .venv/bin/pip install -e '.[a]' -r b/c.txt", ".venv", True),
        (".venv/bin/pip install 'pip>=25.1' --group dev", "src/shop.egg-info", True),
        ("uv sync --locked --extra test", ".venv", True),
        ("pnpm install --frozen-lockfile", "apps/web/node_modules", True),
        ("yarn install --frozen-lockfile --cache-folder ~/.cache/yarn", "node_modules", True),
        (".venv/bin/pip install .", ".venv", False),
        ("uv sync --no-editable", ".venv", False),
        ("npm ci", "dist", False),
        ("npm ci && npm run generate", "node_modules", False),
    ],
)
def test_only_plain_installs_hold_for_other_commits(command, made, expected):
    assert only_installs([command], [made]) is expected
