"""The diff that a ticket's page shows, read from real repositories."""

import pytest

from boardbot.agents.git import diffs
from boardbot.agents.git.pack_store import PackStore
from boardbot.web.rendering import spelled_out
from tests.agents.bench import BRANCH, SECRET, Bench


async def read(machine, work, only=None):
    limits = diffs.Limits(machine.redactor.redact, only)
    ticket, policy = await machine.ticket(), await machine.policy()
    return await machine.workspaces.diff(ticket, policy, work, limits)


def rows(file):
    return [(line.old, line.new, line.sign + line.text) for line in file.lines if line.sign != "@"]


@pytest.mark.slow
async def test_every_kind_of_file_is_shown_as_the_commit_has_it(bench):
    numbers = "".join(f"{number}\n" for number in range(1, 21))
    files = {"edit": numbers, "old name": "kept\n" * 9, "key": f"{SECRET}\n", "link": "file\n"}
    bench.origin.commit("main", files | {"run": "true\n"})
    ticket = await bench.deliver(
        "sed -i 's/^20$/diff --git a b/' edit; mv 'old name' 'né \"w'; rm key; chmod +x run\n"
        r"ln -sf edit link; printf '\0' >logo; printf 'a\r\nb' >dos; printf 'a\r\nb\n' >mixed"
        r"; printf 'caf\351\n' >latin"
    )
    bench.origin.commit("main", {"later": "base\n"})
    bench.origin.commit(BRANCH, {"later": "branch\n"})
    await bench.workspaces.describe(ticket, await bench.policy())

    found = {file.path: file for file in await read(bench, ticket.checkpoint.work)}
    assert list(found) == ["dos", "edit", "key", "latin", "link", "logo", "mixed", 'né "w', "run"]
    assert rows(found["edit"])[-3:] == [
        (19, 19, " 19"),
        (20, None, "-20"),
        (None, 20, "+diff --git a b"),
    ]
    assert (found["key"].status, rows(found["key"])) == ("removed", [(1, None, "-[redacted]")])
    assert rows(found["link"])[:2] == [(1, None, "-file"), (None, 1, "+edit")]
    assert (found["link"].new_mode, found["run"].new_mode) == ("120000", "100755")
    assert (found["logo"].added, found['né "w'].old_path) == (None, "old name")
    assert spelled_out(found["latin"].lines[1].text) == "caf<mark>0xE9</mark>"
    assert (found["dos"].is_crlf, found["mixed"].is_crlf) == (True, False)


@pytest.mark.slow
async def test_another_machine_shows_a_held_push_within_the_limits(bench):
    database, queue = bench.tickets.database, bench.tickets.queue
    a, b = (
        Bench(bench.folder, database, queue, bench.sandbox, name, PackStore(database))
        for name in "ab"
    )
    await a.configure(push="after_approval")
    ticket = await a.run(
        "seq 2000 >a; seq 20000 >b; head -c 300000 /dev/zero | tr '\\0' x >c\n"
        "mkdir many; for n in $(seq 300); do echo $n >many/$n; done"
    )
    assert ticket.checkpoint.held
    found = await read(b, ticket.checkpoint.work)
    shown = [index for index, file in enumerate(found) if file.lines]
    assert (len(found), shown) == (303, list(range(2, diffs.MAX_FILES)))
    assert (len(found[2].lines[1].text), found[2].lines[1].is_cut) == (diffs.MAX_LINE, True)

    asked = b.tokens_given
    alone = [(await read(b, ticket.checkpoint.work, index))[index] for index in (0, 1, 302)]
    assert [file.lines and len(rows(file)) for file in alone] == [2000, None, 1]
    assert b.tokens_given == asked
