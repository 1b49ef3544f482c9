import pytest

from boardbot.tickets.model.questions import Question, read_answers

DATABASE = Question(text="Which?", kind="one", options=("Postgres", "SQLite"))
PARTS = Question(text="Where?", kind="many", options=("Web", "Search and filters", "iOS, Android"))
WHY = Question(text="Why?")
COUNT = Question(text="How many?", kind="one", options=("1", "2 or 3"))


@pytest.mark.parametrize(
    "typed",
    [
        "1: b\n2: a, b",
        "1. sqlite.\r\n2. web and search and filters",
        "1) B\n2) a b",
        "Q1 - `SQLite`\nQ2 - a & b",
        "- 1: b) SQLite\n- 2: (a); (b)",
        "**1.** b\n**2:** Web, Search and filters",
        "2 = a+b\n1 = option b",
        "1: b, 2: a, b",
        "1 b\n2 a,b\n\nSent from my phone",
        "Thanks, here goes:\n1: b\n2:\n- Web\n- Search and filters",
    ],
)
def test_choices_as_people_type_them(typed):
    reading = read_answers([DATABASE, PARTS], typed, {})
    assert reading.faults == []
    assert reading.answers == {1: ("SQLite",), 2: ("Web", "Search and filters")}


@pytest.mark.parametrize(
    ("questions", "typed", "answers"),
    [
        ([DATABASE, PARTS], "1a 2c", [("Postgres",), ("iOS, Android",)]),
        ([PARTS], "iOS, Android, web", [("Web", "iOS, Android")]),
        ([DATABASE], "postgres", [("Postgres",)]),
        ([DATABASE], "1 a", [("Postgres",)]),
        ([COUNT], "1", [("1",)]),
        ([COUNT], "2 or 3", [("2 or 3",)]),
        ([WHY], "1 server is enough", [("1 server is enough",)]),
        ([WHY], "10:30 suits", [("10:30 suits",)]),
        ([WHY], "1: speed", [("speed",)]),
        ([WHY], "1. build\n2. ship", [("1. build\n2. ship",)]),
        ([WHY, WHY], "1: use\n2 servers\n2: no", [("use\n2 servers",), ("no",)]),
        ([WHY, WHY], "1: so:\n  1. a\n  2. b\n2: no", [("so:\n  1. a\n  2. b",), ("no",)]),
    ],
)
def test_numbers_inside_answers(questions, typed, answers):
    reading = read_answers(questions, typed, {})
    assert (reading.answers, reading.faults) == (dict(enumerate(answers, 1)), [])


def test_the_last_open_question_needs_no_number():
    assert read_answers([WHY, DATABASE], "b", {1: ("speed",)}).answers == {2: ("SQLite",)}


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ("1: MySQL", "unknown_option"),
        ("1: a) SQLite", "unknown_option"),
        ("1: a, b", "several_options"),
        ("3: a", "no_such_question"),
        ("whichever", "unnumbered"),
    ],
)
def test_nothing_is_guessed(typed, fault):
    reading = read_answers([DATABASE, PARTS], typed, {})
    assert ([found.kind for found in reading.faults], reading.answers) == ([fault], {})
