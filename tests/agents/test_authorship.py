"""The names and messages on pushed commits, and the template that the agent is shown."""

import pytest

from boardbot.agents import pull_template
from boardbot.agents.git.authorship import Authorship
from boardbot.agents.git.command import Git
from boardbot.sync.read.identities import noreply_host
from tests.agents.bench import APP, BRANCH

CREDITS = f"Co-authored-by: write <2+write@users.noreply.github.com>\nSigned-off-by: {APP}"


def pushed(bench):
    log = bench.origin.git("log", "--format=%an <%ae>|%cn <%ce>|%B%x00", f"main..{BRANCH}")
    entries = [entry.strip().split("|") for entry in log.split("\0") if entry.strip()]
    assert {name for *names, _ in entries for name in names} == {str(APP)}
    return [message for *_, message in entries]


async def test_every_commit_is_the_apps_and_flattening_knows_them(bench):
    await bench.configure(commits={"sign_off": True})
    commit = "git add -A; git commit -qsm"
    ticket = await bench.deliver(
        f"touch a; {commit} 'Add a'; touch b; {commit} wip; touch c; echo 'Title: Sum the cart'"
    )
    assert pushed(bench) == [f"{s}\n\n{CREDITS}" for s in ("Sum the cart", "Sum the cart", "Add a")]
    bench.origin.commit("main", {"theirs": "x"})
    policy = await bench.policy()
    updated = ticket.code.work = await bench.workspaces.update(ticket, policy)
    assert pushed(bench)[0] == f"Merge the base branch\n\n{CREDITS}"
    assert (await bench.workspaces.flatten(ticket, policy)).covers(updated.commit)
    assert pushed(bench) == [f"Add a\n\nSum the cart\n\n{CREDITS}"]


def test_trailers_join_the_agents_own_and_repeat():
    authorship = Authorship(APP, sign_off=True)
    once = authorship.credited("fix: round\n\nRefs: 12\n")
    assert once == authorship.credited(once) == f"fix: round\n\nRefs: 12\nSigned-off-by: {APP}\n"


def test_enterprise_server_has_its_own_host():
    assert noreply_host("https://github.com") == "users.noreply.github.com"
    assert noreply_host("https://Git.Example.com:8443/") == "users.noreply.git.example.com"


@pytest.mark.parametrize(
    ("paths", "found"),
    [
        (["docs/Pull_Request_Template.txt", "src/pull_request_template.md"], 1),
        ([".github/PULL_REQUEST_TEMPLATE.md", "pull_request_template.md"], 1),
        ([".github/PULL_REQUEST_TEMPLATE/bug.md", ".github/PULL_REQUEST_TEMPLATE/idea.md"], 2),
        (["pull_request_template", "docs/pull_request_template/bug.md"], 1),
        (["docs/notes.md"], 0),
    ],
)
async def test_templates_are_found_where_github_looks(bench, paths, found):
    tip = bench.origin.commit("main", dict.fromkeys(paths, "## Why\n"))
    assert list(await pull_template.templates(Git(bench.origin.path), tip)) == paths[:found]
