"""What `setup` changes is not committed, and its failure does not keep the agent from a fix."""

from boardbot.tickets.model.agent import NoteKind

NO_MARKERS = "! grep -h '<<<<<<<' cart.txt"


async def test_a_conflict_that_breaks_setup_reaches_the_agent(bench):
    await bench.configure(setup=[NO_MARKERS, "touch ~/ready"], verify="rm ~/ready")
    await bench.deliver("echo mine >cart.txt")
    await bench.say("request-changes", "More")
    await bench.run("echo unpushed >cart.txt; exit 1")
    (bench.home / "ready").unlink()
    bench.origin.commit((await bench.ticket()).code.branch, {"cart.txt": "theirs\n"})
    await bench.deliver("echo both >cart.txt")
    assert "setup command failed" in (bench.home / "prompt").read_text()
    assert bench.origin.read("cart.txt") == "both"


async def test_an_agent_that_broke_setup_is_sent_back_until_it_is_mended(bench):
    await bench.configure(setup="test ! -e broken")
    await bench.run("touch broken; exit 1")
    ticket = await bench.run("touch more")
    assert (ticket.agent.notes[-1].kind, ticket.code.pending_push) == (NoteKind.VERIFY, None)
    await bench.deliver("rm broken")
    assert "more" in bench.origin.files()


async def test_tracked_files_that_setup_changes_are_not_work(bench):
    await bench.configure(setup="echo setup >>cart.txt; rm ci.yml", verify="grep setup cart.txt")
    ticket = await bench.run("cat cart.txt")
    assert (ticket.code.summary, ticket.code.pending_push, ticket.checkpoint.work) == (
        "one\nsetup",
        None,
        None,
    )
    assert [file.path for file in (await bench.rework("touch a")).code.work.files] == ["a"]
    await bench.rework("echo agent >>cart.txt")
    assert bench.origin.read("cart.txt").split() == ["one", "setup", "agent"]
    assert "ci.yml" in bench.origin.files()
