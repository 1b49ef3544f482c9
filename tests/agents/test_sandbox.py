import asyncio
import os
import sys
import uuid

import pytest

from boardbot.agents.sandbox import processes
from boardbot.agents.sandbox.bubblewrap import Sandbox
from tests.agents.bench import processes_with, until

either_kind = pytest.mark.parametrize("sandbox_kind", ["bubblewrap", "none"], indirect=True)


def write(path, text="classified"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def cell_in(folder, kind, *, hidden=(), toolchains=(), **options):
    checkout, home = folder / "data/7/checkout", folder / "data/7/home"
    checkout.mkdir(parents=True)
    home.mkdir()
    sandbox = Sandbox(kind, hidden=[folder / "data", *hidden], toolchains=toolchains)
    return sandbox.for_ticket(checkout, home, **options)


async def sh(ticket_sandbox, script):
    return await ticket_sandbox.run(["sh", "-c", script])


async def test_secrets_stay_hidden_even_under_a_mounted_folder(tmp_path, bubblewrap):
    key, env = write(tmp_path / "key.pem"), write(tmp_path / ".env")
    others = [write(tmp_path / "data/boardbot.db"), write(tmp_path / "data/8/checkout/work")]
    shown = write(tmp_path / "tool.txt", "visible")
    ticket_sandbox = cell_in(tmp_path, bubblewrap, hidden=[key, env], toolchains=[tmp_path])
    ran = await ticket_sandbox.run(["cat", *map(str, [key, env, *others, shown])])
    assert (ran.stdout, "denied" in ran.stderr) == ("visible", False)  # yarn stops at a refusal
    assert (await sh(ticket_sandbox, f"touch own ~/own && ls {tmp_path}/data")).stdout == "7\n"


async def test_a_hidden_file_is_hidden_under_each_name_of_its_folder(tmp_path, bubblewrap):
    key = write(tmp_path / "real/key.pem")
    write(tmp_path / "real/tool", "visible")
    (tmp_path / "link").symlink_to("real")
    ticket_sandbox = cell_in(tmp_path, bubblewrap, hidden=[key], readable=[tmp_path / "link"])
    assert (await sh(ticket_sandbox, f"cat {tmp_path}/link/*")).stdout == "visible"


async def test_toolchains_show_but_not_the_credentials_beside_them(
    tmp_path, bubblewrap, monkeypatch
):
    home = tmp_path / "operator"
    private = [".cargo/credentials.toml", ".ssh/id", ".local/share/keyrings/login", ".netrc"]
    for name in private:
        write(home / name)
    write(home / ".nvm/v20/lib/words", "from-lib\n")
    write(home / ".nvm/v20/bin/tool", '#!/bin/sh\ncat "${0%/*}/../lib/words"').chmod(0o755)
    write(home / ".local/share/pipx/app/bin/app", "#!/bin/sh\necho linked").chmod(0o755)
    bins = [home / name for name in ("bin", ".cargo/bin", ".local/bin", ".nvm/v20/bin")]
    for folder in bins:
        folder.mkdir(exist_ok=True)
    (home / ".local/bin/app").symlink_to(home / ".local/share/pipx/app/bin/app")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, [*bins, home, ".", os.environ["PATH"]])))
    ran = await sh(cell_in(tmp_path, bubblewrap), f"tool; app; cd {home}; cat {' '.join(private)}")
    assert ran.stdout == "from-lib\nlinked\n"


async def test_the_running_python_works_and_cannot_be_changed(tmp_path, bubblewrap):
    code = "import boardbot, os, pydantic as p; print(os.access(p.__file__, os.W_OK))"
    assert (
        await cell_in(tmp_path, bubblewrap).run([sys.executable, "-c", code])
    ).stdout == "False\n"


async def test_a_read_only_checkout_takes_no_write(tmp_path, bubblewrap):
    ticket_sandbox = cell_in(tmp_path, bubblewrap, read_only_checkout=True)
    assert "Read-only" in (await sh(ticket_sandbox, "touch ~/notes && touch file")).stderr
    assert (ticket_sandbox.home / "notes").exists()


async def test_the_service_s_environment_shows_in_no_process(tmp_path, bubblewrap, monkeypatch):
    monkeypatch.setenv("BOARDBOT_WEBHOOK_SECRET", "classified")
    ran = await sh(cell_in(tmp_path, bubblewrap), "env; cat /proc/[0-9]*/environ")
    assert "HOME=" in ran.stdout
    assert "classified" not in ran.stdout


async def test_cancelling_ends_even_a_detached_child(tmp_path, bubblewrap):
    ticket_sandbox, mark = cell_in(tmp_path, bubblewrap), uuid.uuid4().hex
    script = f"setsid sh -c 'touch up; sleep 999; : {mark}' & wait"
    running = asyncio.create_task(sh(ticket_sandbox, script))
    await until((ticket_sandbox.checkout / "up").exists)
    assert processes_with(mark)
    running.cancel()
    await asyncio.wait([running])
    assert not processes_with(mark)


@either_kind
async def test_children_end_with_their_parent(tmp_path, sandbox_kind):
    mark = uuid.uuid4().hex
    ran = await sh(cell_in(tmp_path, sandbox_kind), f"sh -c 'sleep 999; : {mark}' & exit 3")
    assert ran.code == 3
    await until(lambda: not processes_with(mark))


@either_kind
async def test_a_cancelled_start_leaves_no_process(tmp_path, sandbox_kind):
    ticket_sandbox, mark = cell_in(tmp_path, sandbox_kind), uuid.uuid4().hex
    for steps in range(1, 8):
        running = asyncio.create_task(sh(ticket_sandbox, f"sleep 999; : {mark}"))
        for _ in range(steps):
            await asyncio.sleep(0)
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled()
    await until(lambda: not processes_with(mark))


@either_kind
async def test_a_flood_is_cut_to_its_tail_and_unread_input_does_no_harm(tmp_path, sandbox_kind):
    argv = ["sh", "-c", "head -c 3000000 /dev/zero; echo end"]
    ran = await cell_in(tmp_path, sandbox_kind).run(argv, stdin=b"x" * 1_000_000)
    assert (ran.code, len(ran.stdout), ran.stdout[-4:]) == (0, processes.TAIL_BYTES, "end\n")


@either_kind
async def test_a_missing_program_is_reported_as_such(tmp_path, sandbox_kind):
    with pytest.raises(FileNotFoundError):
        await cell_in(tmp_path, sandbox_kind).run(["no-such-program"])


@pytest.mark.parametrize(
    ("script", "named"), [(None, "install it"), ("echo 'no uid map' >&2; exit 1", "no uid map")]
)
def test_an_unusable_sandbox_names_the_fix(tmp_path, monkeypatch, script, named):
    if script:
        write(tmp_path / "bwrap", f"#!/bin/sh\n{script}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    problem = Sandbox("bubblewrap", hidden=[]).problem()
    assert named in problem
    assert "BOARDBOT_SANDBOX=none" in problem
    assert "\n" not in problem
    assert Sandbox("none", hidden=[]).problem() is None
