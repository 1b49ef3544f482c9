import re
from pathlib import Path

import pytest

from boardbot.messages import phrases
from boardbot.messages.ticket_comments import config_problem, reply
from boardbot.tickets.commands import COMMANDS
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.checkpoints import Purpose
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.questions import Fault
from tests.checkpoints.samples import POLICY, PREFIXED, SITE, seen, waiting

ASKED = waiting(Purpose.PLAN)
# What the core sends with each notice, beside `column` and `command`.
ABOUT = {
    Notice.MOVE_NOT_BY_HAND: {"wanted": "Done"},
    Notice.MOVE_UNKNOWN_COLUMN: {"wanted": "Icebox"},
    Notice.PUT_BACKS_PAUSED: {"minutes": "10"},
    Notice.ON_THE_PARENT: {"parent": "31"},
    Notice.BRANCH_MOVED: {"commit": "abc1234"},
    Notice.READ_ONLY: {"who": "write"},
    Notice.ALREADY_ANSWERED: {"by": "admin"},
    Notice.UNKNOWN_INPUT: {"given": "zz", "open": "k7"},
    Notice.TWO_DECISIONS: {"first": "merge", "second": "park"},
    Notice.DID_YOU_MEAN: {"typed": "aprove", "command": "approve"},
    Notice.UNKNOWN_COMMAND: {"typed": "dance"},
    Notice.TOO_MANY_COMMANDS: {"limit": "20"},
    Notice.BAD_SCHEDULE: {"given": "noon"},
    Notice.BAD_TIME_ZONE: {"given": "Mars"},
    Notice.BAD_STEPS: {"found": "12", "limit": "10"},
    Notice.BAD_ROUNDS: {"given": "many", "limit": "100"},
    Notice.BAD_COMMAND_NAME: {"given": "../x"},
    Notice.UNKNOWN_SKILL: {"given": "audt", "base": "main", "valid": "audit, repo-report"},
    Notice.FIELD_TWICE: {"field": "Schedule"},
    Notice.DEPENDENCY_CYCLE: {"cycle": "#2 → #3 → #2"},
    Notice.PULL_HAS_TICKET: {"parent": "4"},
    Notice.COULD_NOT_CHECK: {"cause": "Forbidden"},
    Notice.COULD_NOT_CREATE: {"title": "Add tax", "cause": "Forbidden"},
    Notice.STILL_IN_MERGE_QUEUE: {"cause": "Forbidden"},
    Notice.SET_USAGE: {"valid": "mode, base"},
    Notice.UNKNOWN_FIELD: {"given": "colour", "valid": "mode, base"},
    Notice.BAD_FIELD_VALUE: {"field": "mode", "given": "fast", "valid": "auto, spa_plan"},
    Notice.FIELD_NEEDS_WRITE: {"field": "mode"},
    Notice.FIELD_IS_FIXED: {"field": "base"},
    Notice.REPO_NOT_INSTALLED: {"repo": "acme/api"},
    Notice.REPO_NEEDS_WRITE: {"repo": "acme/api"},
    Notice.REPO_IS_PRIVATE: {"repo": "acme/api"},
    Notice.ANSWERED_ON_PAGE: {"command": "reject", "text": "too slow"},
}


@pytest.mark.parametrize("notice", Notice)
def test_every_notice_has_words_that_use_its_facts_and_the_prefix(notice):
    about = ABOUT.get(notice, {})
    effect = Reply(notice=notice, to="triage", about={"command": "start"} | about)
    text = reply(effect, ASKED, PREFIXED, SITE)
    assert text.startswith(("@triage ", "**triage** ")) and len(text) > 50
    assert all(fact in seen(text) for fact in about.values())
    assert not re.search(r"`/(?!boardbot )|[{}]|  | [.,]", text)


@pytest.mark.parametrize("notice", [Notice.HELP, Notice.NOT_A_TICKET, Notice.READ_ONLY])
def test_some_notices_need_no_ticket(notice):
    assert "write access" in reply(Reply(notice=notice), None, POLICY, SITE)


def test_a_refusal_links_to_the_checkpoint_and_repeats_its_commands():
    text = reply(Reply(notice=Notice.NOT_A_CONFIRMATION), ASKED, POLICY, SITE)
    assert "issues/7#issuecomment-50" in text and "`/approve` has the agent build this plan" in text


def test_each_fault_in_an_answer_is_named():
    faults = (
        Fault(kind="missing", number=1),
        Fault(kind="unknown_option", number=2, given="Yen", options=("Euro", "Dollar")),
        Fault(kind="several_options", number=3),
        Fault(kind="no_such_question", number=9),
        Fault(kind="unnumbered", given="blue"),
    )
    effect = Reply(notice=Notice.BAD_ANSWERS, about={"command": "input", "id": "k7"}, faults=faults)
    assert seen(reply(effect, ASKED, POLICY, SITE)).split("\n")[1:] == [
        "Question 1 needs an answer.",
        "Question 2 has no option Yen. Choose from: a Euro, b Dollar.",
        "Question 3 takes only one option.",
        "There is no question 9.",
        "blue needs its question’s number before it, as in 1: ….",
        "Everything else is kept. Send just these with /input k7, or use the boxes.",
    ]


def test_help_and_the_manual_list_every_command():
    table = phrases.command_table(POLICY)
    assert all(f"`/{name}" in table for name in COMMANDS)
    assert table in reply(Reply(notice=Notice.HELP), None, POLICY, SITE)
    manual = (Path(__file__).parents[2] / "docs/use/commands.md").read_text(encoding="utf-8")
    assert f"\n\n{table}\n\n" in manual, f"docs/use/commands.md should hold this table:\n{table}"


def test_a_config_problem_links_to_the_file_and_says_what_is_in_force():
    title, text = config_problem("line 2: ``` @admin", ".github/boardbot.yml", "abc1234def", SITE)
    assert title == "boardbot cannot use .github/boardbot.yml"
    assert "/blob/abc1234def/.github/boardbot.yml" in text
    assert "````\nline 2: ``` @admin\n````" in text and "last good config stays in force" in text
