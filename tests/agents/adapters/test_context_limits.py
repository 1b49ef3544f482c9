"""What a prompt keeps of a context that is too long, and that it says so."""

import re
from types import SimpleNamespace

import pytest

from boardbot.agents.briefing import Background, Briefing
from boardbot.agents.git.scratch import Snapshot
from boardbot.agents.prompts import read_only_turns
from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.context import Excerpt
from boardbot.tickets.model.inquiries import Inquiry
from boardbot.tickets.policy import Policy
from tests.agents.adapters.bench import NOW, running_ticket


def excerpt(text):
    return Excerpt(name="acme/shop#1", author="ana", text=text)


def around(**found):
    return Briefing(background=Background(**found))


@pytest.mark.parametrize(
    ("limit", "briefing"),
    [
        (20_000, lambda text: around(parent=excerpt(text))),
        (20_000, lambda text: around(earlier=[excerpt(text)])),
        (6000, lambda text: around(linked={"#1": excerpt(text)})),
        (32_000, lambda text: Briefing(instructions={"AGENTS.md": text})),
    ],
)
def test_a_text_is_whole_up_to_its_limit_and_cut_past_it(limit, briefing):
    assert "§" * limit in briefing("§" * limit).text(resumed=False)
    cut = briefing("§" * 2 * limit).text(resumed=False)
    assert limit - 100 <= cut.count("§") <= limit and "left out" in cut


def test_the_newest_earlier_comments_are_kept_and_the_rest_counted():
    earlier = [excerpt(f"Point {n}. " + "x" * 9000) for n in range(8)]
    text = around(earlier=earlier, earlier_unread=40).text(resumed=False)
    assert re.findall(r"Point (\d)", text) == list("34567")
    assert "the oldest 43 are left out" in text


def test_read_only_turns_get_the_newest_threads_once_each():
    ticket, said = running_ticket(), [(1, "a"), (2, "b"), (3, "c"), (2, "d")]
    ticket.agent.notes = [
        Note(kind=NoteKind.THREAD, at=NOW, thread=id, text=f"Thread {name} " + "x" * 18_000)
        for id, name in said
    ]
    checkout = SimpleNamespace(start_point=SimpleNamespace(base_branch="main"))
    given = ticket, Policy(), Snapshot(checkout, True, ""), ""
    asked = Inquiry(number=1, by="ana", at=NOW, text="Why?", thread=3)
    prompts = read_only_turns.self_review(*given), read_only_turns.question(*given, asked, "")
    assert [re.findall(r"Thread (\w) x", each) for each in prompts] == [["c", "d"], ["a", "d"]]
