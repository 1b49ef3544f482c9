"""What comes out of a checkout, whatever the agent did in it."""

import pytest

from boardbot.agents.git import checkout, history
from boardbot.tickets import events as e
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause, Purpose
from tests.agents.bench import BRANCH, SECRET

pytestmark = pytest.mark.slow

WORKFLOW = ".github/workflows/ci.yml"
COMMIT = "git add -A; git commit -qm"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Fixes #12", "Fixes issue #12"),
        ("closes: acme/shop#3, RESOLVED GH-4", "closes: issue acme/shop#3, RESOLVED issue GH-4"),
        ("fix https://example.com/a/b/issues/5", "fix issue https://example.com/a/b/issues/5"),
        ("Thanks @pat", "Thanks @\u200bpat"),
        ("Tidy [Skip CI]", "Tidy (Skip CI)"),
        ("Fix the prefix #2 for pat@example.com", "Fix the prefix #2 for pat@example.com"),
    ],
)
def test_messages_are_defused_once(message, expected):
    assert history.defused(message) == history.defused(expected) == expected


async def test_pushed_messages_close_and_ping_nothing(bench):
    await bench.deliver(f"touch a; {COMMIT} 'Fixes #12 for @pat'; touch b; {COMMIT} Second")
    await bench.rework("touch c")
    assert bench.origin.git("log", "--format=%s", f"main..{BRANCH}").split("\n") == [
        *("Address review feedback", "Second", "Fixes issue #12 for @\u200bpat")
    ]


@pytest.mark.parametrize(
    "antics",
    [
        "git reset -q --hard HEAD~2",
        "git checkout -q -b other origin/main",
        "git checkout -q --orphan fresh",
        "rm -rf .git",
        f"rm -rf .git; git init -q; {COMMIT} Again",
    ],
)
async def test_no_work_is_lost_and_no_push_is_forced(bench, antics):
    await bench.deliver("echo first >first")
    theirs = bench.origin.commit(BRANCH, {"theirs": "x"})
    await bench.rework(f"{antics}; echo second >second")
    assert theirs in bench.origin.commits()
    assert {"first", "theirs", "second"} <= bench.origin.files()


async def test_an_amended_commit_has_the_last_word(bench):
    first = (await bench.deliver("echo draft >total; touch debug")).code.work.commit
    await bench.rework("echo final >total; rm debug; git commit -qa --amend -m Total")
    assert first in bench.origin.commits()
    assert (bench.origin.read("total"), "debug" in bench.origin.files()) == ("final", False)


async def test_work_left_on_a_side_branch_is_found(bench):
    await bench.deliver(f"git checkout -qb side; touch a; {COMMIT} Side; git checkout -q -")
    assert "a" in bench.origin.files()


async def test_undoing_everything_is_pushed_too(bench):
    await bench.deliver("touch a")
    assert (await bench.rework("rm a")).code.work.files == ()
    assert "a" not in bench.origin.files()


@pytest.mark.parametrize(
    "script",
    [
        f"echo x >{WORKFLOW}; {COMMIT} Edit; git revert -n HEAD; touch a",
        f"git mv {WORKFLOW} elsewhere.yml",
        "git reset -q --hard $(git commit-tree -p HEAD -p HEAD~1 -m Old HEAD~1^{tree})",
    ],
    ids=["reverted", "renamed", "taken-from-an-old-commit"],
)
async def test_every_change_to_a_protected_path_is_held(bench, script):
    bench.origin.commit("main", {WORKFLOW: "on: push\n"})
    checkpoint = (await bench.run(script)).checkpoint
    assert (checkpoint.purpose, checkpoint.paths) == (Purpose.PUSH, (WORKFLOW,))
    assert bench.origin.tip() is None


async def test_a_held_push_shows_a_bounded_diff(bench):
    await bench.configure(push="after_approval")
    diff = (await bench.run("seq 100000 >numbers")).checkpoint.diff
    assert "+++ b/numbers" in diff
    assert len(diff) < history.MAX_DIFF + 100
    await bench.say("approve")
    assert (await bench.publish()).code.work.commit == bench.origin.tip()


async def test_a_conflict_with_the_base_is_left_for_the_agent(bench):
    ticket = await bench.deliver("echo ours >cart.txt")
    base = bench.origin.commit("main", {"cart.txt": "theirs\n", WORKFLOW: "from the base"})
    await bench.say("update")
    await bench.apply(e.ConflictFound, commit=ticket.code.work.commit)
    for evasion in ("git merge --abort", "true"):
        ticket = await bench.run(evasion)
        assert ticket.agent.notes[-1].kind is NoteKind.CONFLICT
        assert "unresolved in cart.txt" in ticket.agent.notes[-1].text
    ticket = await bench.deliver("grep -q 'conflicts in: cart.txt' ~/prompt; echo both >cart.txt")
    assert [file.path for file in ticket.code.work.files] == ["cart.txt"]
    assert base in bench.origin.commits()


async def test_conflict_markers_in_a_fixture_are_no_conflict(bench):
    await bench.deliver("printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' >fixture")
    assert "fixture" in bench.origin.files()


@pytest.mark.parametrize(
    "script",
    [
        f"echo {SECRET} >key; {COMMIT} Add; rm key; touch a",
        f"touch a; {COMMIT} 'Use {SECRET}'",
        f"(head -c 2000000 /dev/zero; echo {SECRET}) >a",
    ],
    ids=["deleted-again", "message", "binary"],
)
async def test_a_secret_stops_the_push_until_it_is_gone(bench, script):
    ticket = await bench.run(script)
    assert (ticket.checkpoint.cause, ticket.code.pending_push) == (Cause.SECRET, None)
    assert SECRET not in ticket.model_dump_json()
    await bench.say("approve")
    await bench.deliver("echo clean >a")
    assert SECRET not in bench.origin.git("log", "--patch", "--text", BRANCH)


async def test_removing_a_secret_that_github_has_is_allowed(bench):
    bench.origin.commit("main", {"key": f"{SECRET}\n"})
    await bench.deliver("rm key")
    assert "key" not in bench.origin.files()


async def test_a_malformed_commit_does_not_enter_the_mirror(bench):
    ticket = await bench.run("""
        tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:ci.yml) | git mktree)
        git update-ref HEAD $(git commit-tree -p HEAD -m Odd $tree)
    """)
    assert (ticket.code.pending_push, ticket.budget.failures) == (None, 1)
    assert "hasDotgit" in ticket.agent.notes[-1].text


async def test_oversized_commits_stay_in_the_checkout_for_the_agent_to_repair(bench, monkeypatch):
    monkeypatch.setattr(checkout, "MAX_PACK_BYTES", 10_000)
    ticket = await bench.run("head -c 500000 /dev/urandom >big; touch small")
    assert "take the large files out" in ticket.agent.notes[-1].text
    await bench.deliver("grep -q 'needs repair' ~/prompt; git reset -q origin/main; rm big")
    assert bench.origin.files() == {"cart.txt", "ci.yml", "small"}


@pytest.mark.parametrize("base", ["-x", "HEAD", "1.x/ü$(id)'\"#;&"])
async def test_any_base_branch_works(bench, base):
    bench.origin.commit(base, {"only-here": "x"}, on="main")
    await bench.configure(base=base)
    ticket = await bench.deliver("cp only-here \"$(printf 'new\\tfile\\377')\"")
    assert [file.path for file in ticket.code.work.files] == ["new\tfile\ufffd"]


async def test_another_base_starts_the_work_again(bench):
    bench.origin.commit("next", {"only-here": "x"}, on="main")
    await bench.run("touch stale; exit 1")
    await bench.say("set", "base=next")
    await bench.deliver("touch fresh")
    assert bench.origin.files() == {"cart.txt", "ci.yml", "only-here", "fresh"}


@pytest.mark.parametrize("answer", ["deny", "request-changes"])
async def test_a_refused_change_that_is_taken_back_leaves_the_history(bench, answer):
    await bench.configure(protected_paths=["secret.yml"])
    await bench.run("touch secret.yml a; git add .; git commit -qm One; touch b")
    await bench.say(answer, "Not that file")
    await bench.deliver("rm secret.yml")
    assert {"a", "b"} <= bench.origin.files()
    assert bench.origin.git("log", "--all", "--", "secret.yml") == ""


async def test_taking_back_all_of_a_denied_push_adds_no_commit(bench):
    await bench.configure(protected_paths=["secret.yml"])
    pushed = (await bench.deliver("touch a")).code.work.commit
    await bench.say("request-changes", "More")
    await bench.run("touch secret.yml")
    await bench.say("deny")
    assert (await bench.deliver("rm secret.yml")).code.work.commit == pushed
