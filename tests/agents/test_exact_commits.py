"""A commit holds what the agent changed, and nothing that only looks changed."""

import os

import pytest

from boardbot.tickets import events as e
from tests.agents.bench import BRANCH

pytestmark = pytest.mark.slow
COMMIT = "git add -A; git commit -qm Mine"
ODD = 'a "b"\n*\\ %s\udcff '
MISSTORED = {
    ".gitattributes": b"*.txt text\n*.bat eol=crlf\n*.c ident\n*.md text=auto\n"
    b"*.ps1 working-tree-encoding=UTF-16\n*.nb filter=strip\n",
    "dos.txt": b"one\r\ntwo\r\n",
    f"{ODD}.txt": b"odd\r\n",
    "run.bat": b"one\r\n",
    "mixed.md": b"one\r\ntwo\n",
    "id.c": b"$Id: 1234 $\n",
    "wide.ps1": "one\n".encode("utf-16"),
    "notes.nb": b"output\n",
}


def changed(bench):
    return set(bench.origin.git("diff", "--name-status", f"main...{BRANCH}").split("\n"))


async def test_files_that_are_not_stored_as_their_attributes_say(bench):
    bench.origin.store("main", MISSTORED)
    await bench.configure(setup="git config filter.strip.clean 'sed /output/d'")
    await bench.deliver("touch -- * a")
    assert changed(bench) == {"A\ta"}

    # The agent's own git sees no change either, and an edit is one line, also across a merge.
    await bench.configure()
    await bench.say("request-changes", "More")
    await bench.run("git config --unset filter.strip.clean; touch b; exit 1")
    bench.origin.store(BRANCH, {"run.bat": b"theirs\r\n"})
    await bench.deliver(f"touch -- *; printf 'three\\r\\n' >>dos.txt; {COMMIT}")
    assert changed(bench) == {"A\ta", "A\tb", "M\tdos.txt", "M\trun.bat"}
    assert bench.origin.git("show", "--format=", "--numstat", BRANCH) == "1\t0\tdos.txt"


async def test_attributes_apply_to_what_the_agent_writes_and_to_nothing_else(bench):
    bench.origin.store("main", {"dos.txt": b"one\r\n"})
    await bench.deliver("echo '* text' >.gitattributes; printf 'a\\r\\n' >new; touch dos.txt")
    assert changed(bench) == {"A\t.gitattributes", "A\tnew"}
    assert bench.origin.git("cat-file", "-s", f"{BRANCH}:new") == "2"


async def test_the_agents_git_settings_hide_and_add_nothing(bench):
    files = {".gitignore": b"*.log\n", "kept.log": b"x", "far/away": b"x", "dos": b"x\r\n"}
    bench.origin.store("main", files)
    await bench.deliver("""
        git sparse-checkout set near; test ! -e far; mkdir other; touch other/new
        git update-index --assume-unchanged cart.txt; echo two >>cart.txt
        git update-index --skip-worktree ci.yml; echo two >>ci.yml
        git config core.autocrlf input; touch dos
    """)
    expected = {"A\tother/new", "M\tcart.txt", "M\tci.yml"}
    assert changed(bench) == expected
    await bench.rework("test -e far/away; rm .git/index; touch a new.log")
    assert changed(bench) == expected | {"A\ta"}


async def test_modes_links_and_odd_names(bench):
    bench.origin.store("main", {ODD: b"one\n", "tool": ("100755", b"x"), "to": ("120000", b"no")})
    await bench.configure(setup='for f in a*; do echo setup >>"$f"; touch "$f.made"; done')
    await bench.deliver("""
        touch run; git add --chmod=+x run; git commit -qm Run
        chmod -x tool; chmod +x ci.yml; ln -sfn cart.txt to; touch -- -rf
    """)
    assert changed(bench) == {"A\trun", "M\ttool", "M\tci.yml", "M\tto", "A\t-rf"}
    modes = bench.origin.git("ls-tree", BRANCH, "ci.yml", "run", "to", "tool").split("\n")
    assert [line[:6] for line in modes] == ["100755", "100755", "120000", "100644"]


@pytest.mark.parametrize("then", ["true", "rm -rf new/inner/.git; " + COMMIT])
async def test_the_files_of_a_nested_repository_arrive(bench, then):
    await bench.deliver(f"""
        git init -q new; (cd new; touch a; echo b >.gitignore; touch b; {COMMIT})
        git init -q new/inner; touch new/inner/c; {then}
        git init -q 'e"mpty'; git init -q bare; touch bare/d
    """)
    assert changed(bench) == {"A\tnew/a", "A\tnew/.gitignore", "A\tnew/inner/c", "A\tbare/d"}


async def test_a_file_that_git_refuses_is_not_dropped_in_silence(bench):
    ticket = await bench.run("mkdir .GIT; touch .GIT/x a")
    assert ".GIT/x" in ticket.agent.notes[-1].text


@pytest.mark.parametrize("theirs", [b"\0theirs", None], ids=["binary", "deleted"])
async def test_a_conflict_without_markers_needs_a_decision(bench, theirs):
    ticket = await bench.deliver("printf '\\0ours' >cart.txt")
    bench.origin.store("main", {"cart.txt": theirs})
    await bench.say("update")
    await bench.apply(e.ConflictFound, commit=ticket.code.work.commit)
    ticket = await bench.run("true")
    assert "cart.txt is still in conflict" in ticket.agent.notes[-1].text
    await bench.deliver("git add cart.txt")
    assert bench.origin.tip("main") in bench.origin.commits()


async def test_a_commit_that_cannot_be_checked_out_is_the_repositorys_fault(bench):
    bench.origin.store("main", {"x" * 300: b""})
    assert "The repository cannot be checked out" in (await bench.run("true")).checkpoint.text
    bench.origin.store("main", {"x" * 300: None})
    await bench.say("approve")
    await bench.deliver("touch a")


async def test_a_full_disk_is_the_hosts_fault_and_loses_no_work(bench, monkeypatch):
    full = bench.folder / "bin" / "git"
    full.parent.mkdir()
    full.write_text(f"""#!/bin/sh
        [ $1 != index-pack ] || {{ echo 'fatal: write: No space left on device' >&2; exit 128; }}
        PATH='{os.environ["PATH"]}' exec git "$@"
    """)
    full.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{full.parent}:{os.environ['PATH']}")
        assert "data folder is full" in (await bench.run("touch a")).checkpoint.text
    await bench.say("approve")
    await bench.deliver("! grep -q 'needs repair' ~/prompt")
    assert changed(bench) == {"A\ta"}


@pytest.mark.parametrize(
    "antics",
    [
        "git reset -q --soft origin/main; git commit -qm Squashed",
        "git reset -q origin/main",
        "git reset -q --hard HEAD~2; touch a",
        "git rebase -q origin/main",
    ],
)
async def test_rewriting_the_branch_undoes_nothing_on_the_base(bench, antics):
    bench.origin.store("main", {"earlier": b"x"})
    await bench.deliver("touch a")
    bench.origin.store("main", {"cart.txt": b"theirs\n", "later": b"x"})
    await bench.rework(f"{antics}; touch b")
    assert changed(bench) == {"A\ta", "A\tb"}
