"""Submodules are there to read, and their pointers move only when someone moves them."""

import pytest

from boardbot.agents.git.gitmodules import repository_at
from boardbot.tickets import events as e
from tests.agents.bench import BRANCH, Origin
from tests.stories.people import Pull
from tests.stories.team import assemble

COMMIT = "git add -A; git commit -qm Mine"


def gitmodules(**addresses):
    entries = (f'[submodule "{p}"]\r\n path = {p}\r\n url = {u}\r\n' for p, u in addresses.items())
    return {".gitmodules": "".join(entries).encode()}


def link(commit):
    return ("160000", commit)


def origin_of(repo):
    origin = Origin(repo.git.path)
    origin.path = repo.git.path
    return origin


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("../Lib.git", "acme/lib"),
        ("../../other/lib/", "other/lib"),
        ("git@github.example:acme/lib.js.git", "acme/lib.js"),
        ("ssh://git@ssh.github.example:443/acme/lib", "acme/lib"),
        ("https://pat@GitHub.example/acme/.github ", "acme/.github"),
        ("git://github.example/acme/lib.git", "acme/lib"),
        ("https://github.example@other.example/acme/lib", None),
        ("https://github.example.other.example/acme/lib", None),
        ("https://github.example/acme/..", None),
        ("https://github.example/acme/lib?x", None),
        ("../../../lib", None),
        ("./lib", None),
        ("/srv/lib.git", None),
        ("file://github.example/acme/lib", None),
        ("ext::sh -c true", None),
        ("", None),
    ],
)
def test_only_an_address_on_github_names_a_repository(address, name):
    assert repository_at(address, "https://github.example/acme/shop.git") == name


@pytest.fixture
def versions(bench):
    """The commits of the submodule `lib`, of which the base has the first."""
    lib = Origin(bench.folder)
    lib.path = bench.folder / "lib.git"
    bench.origin.git("clone", "-q", "--bare", ".", lib.path)
    commits = [lib.store("main", {"version": b"%d" % number}) for number in range(3)]
    bench.origin.store("main", gitmodules(lib="../lib.git") | {"lib": link(commits[0])})
    return commits


def pointer(bench):
    return bench.origin.git("rev-parse", f"{BRANCH}:lib")


async def test_a_pointer_that_a_person_moved_stays_moved(bench, versions):
    await bench.configure(setup="git submodule update --init --recursive")
    await bench.deliver("grep 0 lib/version; touch a")
    bench.origin.store(BRANCH, {"lib": link(versions[1])})
    await bench.rework(f"grep 1 lib/version; touch b; {COMMIT}; rm -rf lib")
    assert pointer(bench) == versions[1]


@pytest.mark.parametrize("then", ["true", COMMIT])
async def test_the_agents_own_merge_of_the_base_keeps_its_pointer(bench, versions, then):
    await bench.deliver("touch a")
    bench.origin.store("main", {"lib": link(versions[2])})
    await bench.rework(f"git merge -q origin/main; touch b; {then}")
    assert pointer(bench) == versions[2]
    bench.origin.store("main", {"lib": None, ".gitmodules": None})
    await bench.rework(f"git merge -q origin/main; touch c; {then}")
    assert bench.origin.files() == {"cart.txt", "ci.yml", "a", "b", "c"}


async def test_a_conflicting_merge_of_the_base_keeps_its_pointer(bench, versions):
    ticket = await bench.deliver("echo ours >cart.txt")
    bench.origin.store("main", {"cart.txt": b"theirs\n", "lib": link(versions[2])})
    await bench.say("update")
    await bench.apply(e.ConflictFound, commit=ticket.code.work.commit)
    await bench.deliver("grep 2 lib/version; echo both >cart.txt")
    assert pointer(bench) == versions[2]


async def test_the_agent_may_move_a_submodule_but_not_change_it(bench, versions):
    await bench.configure(setup="echo patched >lib/ci.yml")
    ticket = await bench.run("echo mine >lib/version")
    assert "lib is read-only, and its files were changed" in ticket.agent.notes[-1].text
    ticket = await bench.run("git -C lib commit -qam Mine")
    assert "exists only here" in ticket.agent.notes[-1].text
    await bench.deliver("git -C lib checkout -qf origin/main; touch lib/built.o")
    assert pointer(bench) == versions[2]


@pytest.mark.slow
async def test_private_submodules_reach_only_those_who_are_meant_to_see_them(tmp_path):
    async with assemble(tmp_path) as team:
        github, shop = team.github, origin_of(team.repo)
        team.repo.private, github.record = True, True
        names = ("acme/lib", "acme/deep", "acme/vault")
        lib, deep, vault = (github.add_repo(name, private=True) for name in names)
        public = github.add_repo("stranger/open")
        nested = gitmodules(deep="git@127.0.0.1:acme/deep") | {"deep": link(deep.branches["main"])}
        listed = gitmodules(
            lib="../lib.git", open="../../stranger/open", far="https://a.invalid/b/c"
        )
        pointers = {
            "lib": link(origin_of(lib).store("main", nested)),
            "open": link(public.branches["main"]),
            "far": link("1" * 40),
        }
        team.repo.branches["main"] = shop.store("main", listed | pointers)
        await team.start()
        look = (
            "echo Saw $(cat */README.md lib/deep/README.md | grep -E '^# (lib|deep|open|vault)$')."
            "; ! grep -rsq 'ghs[_]' . ~ /proc/self/environ || echo TOKEN"
        )
        team.agent.will(
            f"""git config -f .gitmodules submodule.vault.path vault
            git config -f .gitmodules submodule.vault.url ../vault
            git update-index --add --cacheinfo 160000,{vault.branches["main"]},vault; {look}""",
            f"touch again; {look}",
        )
        issue = await team.writer.opens()
        assert "far was not fetched: it is not on this GitHub" in team.agent.prompts[0]
        assert (await team.ticket(issue)).code.summary.endswith("Saw # lib # open # deep.")
        await team.writer.comments(issue, "/request-changes Read the vault")
        assert "vault was not fetched: acme/vault is private" in team.agent.prompts[1]
        assert (await team.ticket(issue)).code.summary.endswith("Saw # lib # open # deep.")
        scopes = [x.body for x in github.exchanges if x.path.endswith("access_tokens") and x.body]
        assert scopes == [
            {"repository_ids": [repo.id], "permissions": {"contents": "read"}}
            for repo in (lib, deep)
        ]

        fork = github.fork("write")
        github.commit({"tax.txt": "19"}, repo=fork.full_name)
        opened = {"title": "Tax", "head": "write:main", "base": "main"}
        await team.writer.calls("POST", "/repos/acme/shop/pulls", opened)
        team.agent.will(look)
        pull = Pull(team, team.repo.pulls[max(team.repo.pulls)])
        await team.writer.comments(pull, "/start")
        assert "Saw # open." in pull.checkpoint

        team.repo.private = False
        await team.polls()
        team.agent.will(f"touch public; {look}")
        await team.writer.comments(issue, "/request-changes Once more")
        assert (await team.ticket(issue)).code.summary.endswith("Saw # open.")
