import pytest

from boardbot.agents.prompts.review_threads import MAX_THREAD, Said, render
from boardbot.github.review_threads import Line, ReviewThread, ThreadComment
from boardbot.tickets.access import Actor

HUNK = "@@ -7,2 +9,2 @@ def total():\n same\n-old\n\\ No newline at end of file\n+new"
OLD, NEW = Line(8, is_old=True), Line(10, is_old=False)


def shown(*bodies, **place):
    first = ThreadComment(1, Actor(login="ada"), "")
    thread = ReviewThread("T", "cart.py", (first,), hunk=HUNK, **place)
    return render(thread, [Said("ada wrote", body) for body in bodies], 0)


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ({}, "On this file as a whole"),
        ({"start": OLD, "end": NEW}, "left side) to line 10 of the new code"),
        ({"start": OLD, "end": NEW}, "cart.py\n7  same\n8 -old\n10 +new\n"),
        ({"start": NEW, "end": NEW, "is_outdated": True}, "has changed since"),
        ({"start": NEW, "end": NEW, "end_now": 14}, "moved to 14"),
    ],
)
def test_the_place_is_named(place, words):
    assert words in shown("Hm", **place)


def test_a_long_thread_keeps_its_first_and_latest_comments():
    text = shown(*(f"comment {number} " + "x" * 60_000 for number in range(10)))
    assert len(text) < MAX_THREAD + 200
    assert ("comment 0" in text, "comment 9" in text, "8 of the comments" in text) == (True,) * 3


def test_hidden_text_in_one_comment_does_not_hide_the_next():
    text = shown("Look\n\n<!-- hidden", "Yes, fix that")
    assert ("hidden" in text, "Yes, fix that" in text) == (False, True)
