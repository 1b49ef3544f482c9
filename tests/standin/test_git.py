"""Real git, and the REST calls that read it."""

import subprocess
import sys
from base64 import b64decode, b64encode


async def commit(rig, path):
    file = rig.folder / "work" / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("new\n")
    await rig.git("add", "-A")
    await rig.git("commit", "-m", f"Write {path}")


async def test_the_sample_passes_its_own_tests(rig):
    await rig.git("clone", f"{rig.github.url}/acme/shop.git", ".")
    command = [sys.executable, "-m", "unittest"]
    done = subprocess.run(command, cwd=rig.folder / "work", capture_output=True, text=True)
    assert done.returncode == 0
    assert "Ran 3 tests" in done.stderr


async def test_a_push_is_announced_with_its_files(rig):
    await rig.git("clone", rig.app.remote(), ".")
    await rig.git("rm", "README.md")
    await commit(rig, "shop/cart.py")
    await commit(rig, "shop/tax.py")
    await rig.git("push", "origin", "HEAD:refs/heads/boardbot/1-täx")
    (push,) = [each.payload for each in await rig.deliveries()]
    assert (push["ref"], push["created"]) == ("refs/heads/boardbot/1-täx", True)
    assert push["sender"]["login"] == "boardbot[bot]"
    assert [(each["added"], each["modified"], each["removed"]) for each in push["commits"]] == [
        ([], ["shop/cart.py"], ["README.md"]),
        (["shop/tax.py"], [], []),
    ]
    assert (await rig.app.get("git/ref/heads/boardbot/1-täx"))["object"]["sha"] == push["after"]


async def test_git_needs_access(rig):
    rig.github.add_repo("acme/vault", private=True)
    assert "not found" in (await rig.git("ls-remote", rig.stranger.remote("acme/vault")))[1]
    await rig.git("clone", rig.triager.remote(), ".")
    assert "403" in (await rig.git("push", "origin", "HEAD:refs/heads/mine"))[1]
    rig.wait(hours=1)
    assert "Authentication failed" in (await rig.git("push", rig.app.remote(), "HEAD:late"))[1]


async def test_a_protected_branch_refuses_pushes(rig):
    rig.github.protect("main", required_checks=["test"])
    await rig.git("clone", rig.writer.remote(), ".")
    await commit(rig, "note.txt")
    code, output = await rig.git("push")
    assert code != 0
    assert "GH006" in output
    assert await rig.events() == []
    protection = (await rig.app.get("branches/main"))["protection"]
    assert protection["required_status_checks"]["contexts"] == ["test"]


async def test_workflows_need_their_own_permission(rig):
    rig.github.grant(workflows=None)
    await rig.git("clone", rig.app.remote(), ".")
    await commit(rig, ".github/workflows/ci.yml")
    assert "without `workflows` permission" in (await rig.git("push"))[1]
    rig.github.grant(workflows="write")
    assert (await rig.git("push"))[0] == 0


async def test_contents_are_read_at_a_ref(rig):
    rig.github.commit({"shop/a b.txt": "text", "README.md": None}, branch="topic/one")
    file = await rig.app.get("contents/shop/a b.txt?ref=topic/one")
    assert b64decode(file["content"]) == b"text"
    assert await rig.app.status("GET", "contents/shop/a b.txt") == 404
    root = await rig.app.get("contents?ref=topic/one")
    assert {each["name"]: each["type"] for each in root} == {
        ".gitignore": "file",
        "shop": "dir",
        "tests": "dir",
    }
    assert "shop/cart.py" in [each["path"] for each in await rig.app.get("contents/shop")]
    raw = await rig.app.send("GET", "contents/README.md", {"Accept": "application/vnd.github.raw"})
    assert raw.text.startswith("# shop")


async def test_people_can_branch_and_commit_by_rest(rig):
    start = (await rig.writer.get("commits/main"))["sha"]
    await rig.writer.post("git/refs", ref="refs/heads/topic", sha=start)
    change = {"message": "Add", "content": b64encode(b"1\n2\n").decode(), "branch": "topic"}
    await rig.writer.do("PUT", "contents/new.txt", **change)
    assert await rig.writer.status("PUT", "contents/new.txt", **change) == 422
    rig.github.commit({"other.txt": "x"})
    compared = await rig.app.get("compare/main...topic")
    assert (compared["status"], compared["ahead_by"], compared["behind_by"]) == ("diverged", 1, 1)
    assert [(each["filename"], each["additions"]) for each in compared["files"]] == [("new.txt", 2)]
    await rig.writer.do("DELETE", "git/refs/heads/topic")
    assert [each["name"] for each in await rig.app.get("branches")] == ["main"]


async def test_a_repository_can_be_empty(rig):
    rig.github.add_repo("acme/new", {})
    assert await rig.app.status("GET", "/repos/acme/new/git/ref/heads/main") == 409
    assert await rig.app.status("GET", "/repos/acme/new/contents/README.md") == 404
