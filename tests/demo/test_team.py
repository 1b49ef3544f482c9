"""`boardbot demo --team`."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import termios
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from boardbot.cli.main import app
from boardbot.demo.reviewer import IssueView
from boardbot.demo.team import reading
from boardbot.errors import OperatorError
from boardbot.messages.replies import reply
from boardbot.tickets.effects import Reply
from boardbot.tickets.events import Source
from tests.checkpoints.samples import SITE
from tests.tickets.driver import TicketDriver


@pytest.fixture
def bare_machine(tmp_path):
    """The environment of a machine that has git, but neither bubblewrap nor node."""
    programs, temporary = tmp_path / "bin", tmp_path / "tmp"
    programs.mkdir()
    temporary.mkdir()
    found = {path.name: path for folder in ("/bin", "/usr/bin") for path in Path(folder).iterdir()}
    for name, path in (found | {"git": shutil.which("git")}).items():
        if name not in ("bwrap", "node"):
            (programs / name).symlink_to(path)
    return {"PATH": str(programs), "TMPDIR": str(temporary)}


def play(folder, env, *arguments):
    return subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("play.py"), *arguments],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def said(place):
    return "\n".join(comment["versions"] for comment in place["comments"])


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_all_that_the_demo_tells_happened_on_github(tmp_path, bare_machine):
    ran = play(tmp_path, bare_machine)
    assert (ran.returncode, ran.stderr) == (0, "")
    told = " ".join(ran.stdout.split())
    github = json.loads((tmp_path / "github.json").read_text())
    _, quantity, prices, discount = tickets = github["tickets"]
    for label in ("GitHub: a stand-in", "CI: a stand-in", "ana, ben", "not a model", "invented"):
        assert label in told
    assert "WITHOUT a sandbox" in told

    labelled = [ticket["first_labelled"] for ticket in tickets]
    last_start = max(each["in-progress"] for each in labelled)
    assert last_start < min(each.get("plan-ready") or each["in-review"] for each in labelled)
    assert "has 4 agents at work" in told

    red, green = prices["ci"]
    assert (red["conclusion"], green["conclusion"]) == ("failure", "success")
    assert "FAIL: test_thousands" in red["log"] and "Ran 4 tests" in green["log"]
    assert "failed: '$1234.50' != '$1,234.50'" in told

    approval = next(each for each in discount["comments"] if each["versions"] == "/approve")
    assert discount["first_labelled"]["plan-ready"] < approval["id"] < discount["pull"]["id"]
    assert "Approved by **you** · The plan" in said(discount)
    assert "Give 10% for WELCOME" in told

    question, answer = quantity["pull"]["comments"]
    assert (question["by"], answer["by"]) == ("ana", "boardbot[bot]")
    assert "You get 0" in answer["versions"] and "You get 0" in told

    behind = f"behind #{quantity['pull']['number']}"
    assert behind in said(discount) and behind in told
    assert ["-<<<<<<<" in said(ticket) for ticket in tickets] == [False, True, False, True]
    assert [ticket["merged"] for ticket in tickets] == [True] * 4
    assert len(re.findall(r"def (clear|quantity|discount)", github["cart"])) == 3

    for result in ("Merged 4", "1 for red CI", "2 for conflicts", "$1.76"):
        assert result in told
    assert list(Path(bare_machine["TMPDIR"]).iterdir()) == []


@pytest.mark.slow
def test_the_demo_fails_and_does_not_tell_what_did_not_happen(tmp_path, bare_machine):
    ran = play(tmp_path, bare_machine, "--stuck")
    assert (ran.returncode, "agents at work" in ran.stdout) == (1, False)
    assert "#1 did not get an agent" in ran.stderr


@pytest.mark.slow
def test_ctrl_c_in_a_terminal_cleans_up(tmp_path):
    ours, terminal = pty.openpty()
    env = {"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path), "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = [Path(sys.executable).with_name("boardbot"), "demo", "--team"]

    def read():
        return os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b""

    # Tests that run as a background job ignore Ctrl-C, and their children would too.
    hears_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=env, preexec_fn=hears_ctrl_c, **streams) as demo:
        shown = b""
        try:
            while demo.poll() is None and b"agents at work" not in shown:
                os.write(ours, b"\n")
                shown += read()
        finally:
            demo.send_signal(signal.SIGINT)
            while demo.poll() is None:
                shown += read()
    echoes = bool(termios.tcgetattr(terminal)[3] & termios.ECHO)
    os.close(ours)
    os.close(terminal)
    assert b"Traceback" not in shown
    assert (demo.returncode, list(tmp_path.iterdir()), echoes) == (130, [], True)


@pytest.mark.parametrize("command", ["/merge", "/request-changes Less", "/park", "/ask Why?"])
def test_any_act_on_a_page_but_a_question_takes_the_script_over(command):
    driver = TicketDriver().finish().say(command, source=Source(kind="page", checkpoint=1))
    (said,) = [each for each in driver.effects if isinstance(each, Reply)]
    body = f"<!-- boardbot:reply-1-0 -->\n{reply(said, driver.ticket, driver.policy, SITE)}"
    view = IssueView(1, "A title", [{"body": body}], [], True, [], None, None, None)
    assert reading.is_taken_over(view) == (command != "/ask Why?")


@pytest.mark.parametrize("other", [["--agent", "claude"], ["--repo", "."], ["github"]])
def test_what_makes_no_sense_with_team_is_refused(other):
    with pytest.raises(OperatorError, match=f"--team .* cannot be combined with `?{other[0]}"):
        CliRunner().invoke(app, ["demo", "--team", *other], catch_exceptions=False)
