"""A ticket's checkout and unpushed work when its base moves on, or becomes another branch."""

import json
from hashlib import sha256

import pytest

from boardbot.agents.git.pack_store import PackStore
from boardbot.store import tables
from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.code import Pull
from tests.agents.bench import BRANCH, KEY, Bench, git


def machine(bench, name):
    database, queue = bench.tickets.database, bench.tickets.queue
    return Bench(bench.folder, database, queue, bench.sandbox, name, PackStore(database))


async def with_pull(bench, base, *, told_of_conflict=False):
    ticket = (await bench.ticket()).model_copy(deep=True)
    ticket.code.branch, ticket.code.base = BRANCH, base
    ticket.code.pull = Pull(repository_id=1, number=8, url="pull")
    if told_of_conflict:
        note = Note.model_construct(seq=1000, kind=NoteKind.CONFLICT, about="")
        ticket.agent.notes.append(note)
    return ticket


async def prepare(bench, ticket):
    base = await bench.workspaces.base(ticket, await bench.policy())
    async with bench.workspaces.open(KEY) as workspace:
        remote = await bench.workspaces.remote(1)
        return await workspace.prepare(ticket, await bench.policy(), remote, base, writes=True)


async def as_release_0_1_0_left_it(bench):
    old = f"refs/boardbot/{KEY}/{sha256(f'{BRANCH} main'.encode()).hexdigest()[:16]}"
    new, tip = git(
        bench.mirror, "for-each-ref", "--format=%(refname) %(objectname)", "refs/boardbot"
    ).split()
    git(bench.mirror, "update-ref", "-d", new)
    git(bench.mirror, "update-ref", old, tip)
    await bench.tickets.database.write(lambda tx: tx.execute(tables.packs.update().values(ref=old)))
    file = bench.checkout.with_name("state.json")
    state = json.loads(file.read_text())
    del state["footing"]["chosen_base"]
    file.write_text(json.dumps(state))


@pytest.mark.parametrize("release", ["this", "0.1.0"])
async def test_unpushed_work_and_the_checkout_survive_a_renamed_base(bench, release):
    await bench.run("echo installed >.gitignore; touch installed unpushed; exit 1")
    if release == "0.1.0":
        await as_release_0_1_0_left_it(bench)
    bench.origin.git("branch", "-m", "main", "trunk")
    await prepare(bench, await with_pull(bench, "trunk"))
    assert {"installed", "unpushed"} <= {path.name for path in bench.checkout.iterdir()}


@pytest.mark.parametrize(
    ("release", "script", "base"),
    [("this", "exit 1", "trunk"), ("0.1.0", "exit 1", "main"), ("0.1.0", "true", "trunk")],
)
async def test_another_machine_finds_the_unpushed_work(bench, release, script, base):
    a, b = machine(bench, "a"), machine(bench, "b")
    await a.run(f"touch unpushed; {script}")
    if release == "0.1.0":
        await as_release_0_1_0_left_it(a)
    bench.origin.git("branch", "-m", "main", base)
    await prepare(b, await with_pull(b, base))
    assert (b.checkout / "unpushed").exists()


async def test_a_closed_pull_request_no_longer_decides_the_base(bench):
    ticket = await with_pull(bench, "trunk")
    ticket.code.pull = ticket.code.pull.model_copy(update={"state": "closed"})
    assert await bench.workspaces.base(ticket, await bench.policy()) == "main"


@pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
async def test_the_agent_s_merge_uses_the_base_s_drivers_and_not_the_branch_s(bench):
    ours = {"cart.txt": "ours\n", "ci.yml": "ours\n", ".gitattributes": "ci.yml merge=union\n"}
    theirs = {"cart.txt": "theirs\n", "ci.yml": "theirs\n"}
    bench.origin.commit("main", {"log/news": "one\n"})
    bench.origin.commit(BRANCH, ours | {"log/news": "one\nours\n"}, on="main")
    union = {"log/.gitattributes": "news merge=union\n"}
    bench.origin.commit("main", theirs | union | {"log/news": "one\ntheirs\n"})
    prepared = await prepare(bench, await with_pull(bench, "main", told_of_conflict=True))
    assert prepared.conflicts == ["cart.txt", "ci.yml"]
    assert (bench.checkout / "log/news").read_text() == "one\nours\ntheirs\n"


async def test_a_conflict_with_a_squash_merged_base_is_resolved_on_the_new_base(bench):
    bench.origin.commit("first", {"cart.txt": "first\n", "first": "x"}, on="main")
    await bench.configure(base="first")
    old = (await bench.deliver("echo second >cart.txt")).code.work.commit
    bench.origin.commit("main", {"cart.txt": "first\n", "first": "x", "later": "x"})
    bench.origin.git("branch", "-D", "first")
    ticket, policy = await with_pull(bench, "main", told_of_conflict=True), await bench.policy()
    assert await bench.workspaces.conflicts(ticket, policy) == ("cart.txt",)
    prepared = await prepare(bench, ticket)
    assert prepared.conflicts == ["cart.txt"]
    (bench.checkout / "cart.txt").write_text("second\n")
    async with bench.workspaces.open(KEY) as workspace:
        turn = await workspace.collect_commits(ticket, prepared, "")
    assert ([file.path for file in turn.work.files], turn.unresolved) == (["cart.txt"], ())
    shown = await bench.workspaces.resolution(ticket, policy, old, turn.work.commit)
    assert "-<<<<<<< HEAD\n second\n-=======\n-first\n" in shown
