import re
from dataclasses import fields
from pathlib import Path

import pytest

from boardbot.messages import phrases, replies
from boardbot.messages.ticket_comments import config_problem, reply
from boardbot.tickets import notices
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.checkpoints import Purpose
from boardbot.tickets.model.questions import Fault
from boardbot.tickets.rules.commands import COMMANDS
from tests.checkpoints.samples import POLICY, PREFIXED, SITE, seen, waiting
from tests.tickets.driver import TicketDriver

ASKED = waiting(Purpose.PLAN)
# The parameters of each notice, as release 0.1.0 stored them.
ABOUT = {
    notices.MoveNotByHand: {"wanted": "Done"},
    notices.MoveUnknownColumn: {"wanted": "Icebox"},
    notices.PutBacksPaused: {"minutes": "10"},
    notices.OnTheParent: {"parent": "31"},
    notices.BranchMoved: {"commit": "abc1234"},
    notices.ReadOnly: {"who": "write"},
    notices.AlreadyAnswered: {"by": "admin"},
    notices.UnknownInput: {"given": "zz", "open": "k7"},
    notices.TwoDecisions: {"first": "merge", "second": "park"},
    notices.DidYouMean: {"typed": "aprove", "command": "approve"},
    notices.UnknownCommand: {"typed": "dance"},
    notices.TooManyCommands: {"limit": "20"},
    notices.BadSchedule: {"given": "noon"},
    notices.BadTimeZone: {"given": "Mars"},
    notices.BadSteps: {"found": "12", "limit": "10"},
    notices.BadRounds: {"given": "many", "limit": "100"},
    notices.BadCommandName: {"given": "../x"},
    notices.UnknownSkill: {"given": "audt", "base": "main", "valid": "audit, repo-report"},
    notices.FieldTwice: {"field": "Schedule"},
    notices.DependencyCycle: {"cycle": "#2 → #3 → #2"},
    notices.PullHasTicket: {"parent": "4"},
    notices.CouldNotCheck: {"cause": "Forbidden"},
    notices.CouldNotCreate: {"title": "Add tax", "cause": "Forbidden"},
    notices.StillInMergeQueue: {"cause": "Forbidden"},
    notices.CannotInclude: {"given": "acme/api#3"},
    notices.SetUsage: {"valid": "mode, base"},
    notices.UnknownField: {"given": "colour", "valid": "mode, base"},
    notices.BadFieldValue: {"field": "mode", "given": "fast", "valid": "auto, spa_plan"},
    notices.FieldNeedsWrite: {"field": "mode"},
    notices.FieldIsFixed: {"field": "base"},
    notices.RepoNotInstalled: {"repo": "acme/api"},
    notices.RepoNeedsWrite: {"repo": "acme/api"},
    notices.RepoIsPrivate: {"repo": "acme/api"},
    notices.TooManyComments: {"limit": "50", "minutes": "15"},
    notices.TooManyQuestions: {"limit": "20"},
    notices.QuestionFailed: {"text": "No sign of life"},
    notices.CheckpointWaits: {"people": "acme/leads"},
    notices.Reminder: {"people": "admin"},
    notices.AnsweredOnPage: {"command": "reject", "text": "too slow"},
}


@pytest.mark.parametrize("notice", notices.NOTICES.values())
def test_every_notice_has_words_that_use_its_facts_and_the_prefix(notice):
    about = ABOUT.get(notice, {})
    stored = {"notice": notice.kind, "to": "triage", "about": {"command": "start"} | about}
    effect = Reply.model_validate(stored)
    text = reply(effect, ASKED, PREFIXED, SITE)
    assert text.startswith(("@triage ", "**triage** ")) and len(text) > 50
    assert all(fact in seen(text) for fact in about.values())
    assert not re.search(r"`/(?!boardbot )|[{}]|  | [.,]", text)


@pytest.mark.parametrize("notice", [notices.Help, notices.NotATicket, notices.ReadOnly])
def test_some_notices_need_no_ticket(notice):
    assert "write access" in reply(Reply(notice=notice.kind), None, POLICY, SITE)


@pytest.mark.parametrize("notice", notices.NOTICES.values())
def test_a_notice_names_only_real_parameters_phrases_and_commands(notice):
    shared = replies._placeholders(Reply.of(notices.Help()), ASKED, POLICY, SITE)
    known = {field.name for field in fields(notice)} | (set(shared) - set(replies._AS_CODE))
    assert set(re.findall(r"{(\w+)}", notice.words)) <= known
    assert set(re.findall(r"`/([\w-]+)", notice.words)) <= set(COMMANDS)


def test_a_refusal_names_the_column_that_the_ticket_was_in_at_the_time():
    (effect,) = [e for e in TicketDriver().finish().drag("Icebox").effects if isinstance(e, Reply)]
    assert "stays in In Review" in reply(effect, ASKED, POLICY, SITE)


def test_a_refusal_links_to_the_checkpoint_and_repeats_its_commands():
    text = reply(Reply.of(notices.NotAConfirmation()), ASKED, POLICY, SITE)
    assert "issues/7#issuecomment-50" in text and "`/approve` has the agent build this plan" in text


def test_each_fault_in_an_answer_is_named():
    faults = (
        Fault(kind="missing", number=1),
        Fault(kind="unknown_option", number=2, given="Yen", options=("Euro", "Dollar")),
        Fault(kind="several_options", number=3),
        Fault(kind="no_such_question", number=9),
        Fault(kind="unnumbered", given="blue"),
    )
    effect = Reply.of(notices.BadAnswers(faults=faults, id="k7"))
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
    assert table in reply(Reply.of(notices.Help()), None, POLICY, SITE)
    manual = (Path(__file__).parents[2] / "docs/use/commands.md").read_text(encoding="utf-8")
    assert f"\n\n{table}\n\n" in manual, f"docs/use/commands.md should hold this table:\n{table}"


def test_a_config_problem_links_to_the_file_and_says_what_is_in_force():
    title, text = config_problem("line 2: ``` @admin", ".github/boardbot.yml", "abc1234def", SITE)
    assert title == "boardbot cannot use .github/boardbot.yml"
    assert "/blob/abc1234def/.github/boardbot.yml" in text
    assert "````\nline 2: ``` @admin\n````" in text and "last good config stays in force" in text
