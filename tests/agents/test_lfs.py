"""Git LFS: agents see the files, and GitHub gets pointers and their objects."""

import shutil
from dataclasses import replace
from hashlib import sha256

import pytest

from boardbot.agents.git import workspace
from boardbot.agents.git.lfs import Pointer
from boardbot.agents.git.pack_store import PackStore
from boardbot.standin.lfs import object_file
from boardbot.tickets import events as e
from boardbot.tickets.model.checkpoints import Cause
from tests.agents.bench import BRANCH, SECRET, Bench
from tests.agents.test_submodules import gitmodules, link, origin_of
from tests.needs import require
from tests.standin.rig import running

pytestmark = pytest.mark.slow

ATTRIBUTES = {".gitattributes": b"*.bin filter=lfs diff=lfs merge=lfs -text\n"}


class Lfs:
    """The stand-in's repository as the bench's origin, with `old.bin` in LFS."""

    def __init__(self, rig, bench):
        self.rig, self.repo = rig, rig.github.world.repo("acme/shop")
        self.repo.private = True
        self.connect(bench)
        self.origin = bench.origin
        self.origin.store("main", ATTRIBUTES | {"old.bin": self.upload(b"old\n")})

    def connect(self, bench):
        async def token():
            return self.rig.app.token

        async def remote(repository_id):
            return replace(await bench._remote(repository_id), token=token)

        bench.url, bench.origin = f"{self.rig.github.url}/acme/shop.git", origin_of(self.repo)
        bench.workspaces.remote = remote
        return bench

    def upload(self, content, repo=None):
        pointer = Pointer(sha256(content).hexdigest(), len(content))
        file = object_file(repo or self.repo, pointer.id)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
        return pointer.text.encode()

    def read(self, name, commit=BRANCH):
        version, oid, _ = self.origin.git("show", f"{commit}:{name}").split("\n")
        assert version == "version https://git-lfs.github.com/spec/v1"
        return object_file(self.repo, oid.removeprefix("oid sha256:")).read_bytes()


@pytest.fixture
async def lfs(bench, tmp_path):
    require(shutil.which("git-lfs"), "git-lfs")
    (tmp_path / "rig").mkdir()
    async with running(tmp_path / "rig") as rig:
        yield Lfs(rig, bench)


@pytest.mark.parametrize("sandbox_kind", ["bubblewrap"], indirect=True)
async def test_files_arrive_whole_and_leave_as_pointers(bench, lfs):
    lib = lfs.rig.github.add_repo("acme/lib")
    at = origin_of(lib).store("main", ATTRIBUTES | {"in.bin": lfs.upload(b"inner\n", lib)})
    files = {
        "raw.bin": b"never in LFS\n",
        "lib": link(at),
        "lost.bin": Pointer("0" * 64, 1).text.encode(),
    }
    lfs.origin.store("main", files | gitmodules(lib="../lib"))
    ticket = await bench.deliver("""
        grep -x old old.bin; grep -x inner lib/in.bin; touch *.bin; test -z "$(git status -s)"
        echo first >new.bin
        git -c filter.lfs.process= -c filter.lfs.required=false add new.bin; git commit -qm Raw
        echo second >new.bin; echo more >>old.bin
    """)
    assert "Some Git LFS files are only pointers" in (bench.home / "prompt").read_text()
    assert [file.path for file in ticket.code.work.files] == ["new.bin", "old.bin"]
    assert lfs.read("new.bin", f"{BRANCH}~") == b"first\n"
    assert (lfs.read("new.bin"), lfs.read("old.bin")) == (b"second\n", b"old\nmore\n")

    await bench.rework("grep -x second new.bin; echo edited >raw.bin; mv lost.bin moved.bin")
    assert lfs.read("raw.bin") == b"edited\n"


async def test_a_secret_in_an_object_stops_the_push(bench, lfs):
    ticket = await bench.run(f"(head -c 1048570 /dev/zero; echo {SECRET}) >key.bin")
    assert (ticket.checkpoint.cause, "key.bin" in ticket.checkpoint.text) == (Cause.SECRET, True)
    await bench.say("approve")
    await bench.deliver("echo clean >key.bin")
    assert sorted(f.read_bytes() for f in object_file(lfs.repo, "").iterdir()) == [
        b"clean\n",
        b"old\n",
    ]


async def test_two_changes_to_one_file_need_a_decision(bench, lfs):
    ticket = await bench.deliver("echo ours >old.bin")
    lfs.origin.store("main", {"old.bin": lfs.upload(b"theirs\n")})
    await bench.say("update")
    await bench.apply(e.ConflictFound, commit=ticket.code.work.commit)
    assert "old.bin is still in conflict" in (await bench.run("true")).agent.notes[-1].text
    await bench.deliver("git checkout --theirs old.bin; grep -x theirs old.bin; touch a")
    assert lfs.read("old.bin") == b"theirs\n"


async def test_unpushed_objects_reach_other_machines_or_the_ticket_says_so(bench, lfs, monkeypatch):
    database, queue = bench.tickets.database, bench.tickets.queue
    a, b, c = (
        lfs.connect(Bench(bench.folder, database, queue, bench.sandbox, name, PackStore(database)))
        for name in "abc"
    )
    await a.run("echo a >new.bin; exit 1")
    await b.run("echo b >>new.bin")
    await c.publish()
    assert lfs.read("new.bin") == b"a\nb\n"
    monkeypatch.setattr(workspace, "MAX_PACK_BYTES", 100_000)
    await c.say("request-changes", "More")
    await c.run("head -c 200000 /dev/zero >big.bin")
    assert "has the Git LFS object of big.bin" in (await a.publish()).checkpoint.text


async def test_each_obstacle_is_named_and_a_retry_looks_afresh(bench, lfs, monkeypatch):
    which = shutil.which
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda n, **kw: None if n == "git-lfs" else which(n, **kw))
        assert "apt install git-lfs" in (await bench.run("true")).checkpoint.text
    await bench.say("approve")
    lfs.repo.lfs_over_quota = True
    ticket = await bench.deliver("grep -q 'data quota' ~/prompt; echo new >new.bin")
    assert ("data quota" in ticket.checkpoint.text, lfs.origin.tip()) == (True, None)
    lfs.repo.lfs_over_quota = False
    ticket = await bench.say("approve")
    await (bench.publish() if ticket.code.pending_push else bench.deliver("true"))
    assert lfs.read("new.bin") == b"new\n"

    await bench.say("request-changes", "More")
    elsewhere = f"{lfs.rig.github.url}/stranger/store.git/info/lfs"
    ticket = await bench.deliver(f"git config -f .lfsconfig lfs.url {elsewhere}; echo x >new.bin")
    assert ".lfsconfig names another server" in ticket.checkpoint.text
