import pytest

from boardbot.checkpoints.slash.parser import parse


def read(body, **options):
    parsed = parse(body, app="shop-bot[bot]", **options)
    assert parsed.misreading is None
    return [(command.name, command.text) for command in parsed.commands]


@pytest.mark.parametrize(
    ("body", "question"),
    [
        ("@shop-bot why not a float?", "why not a float?"),
        ("\ufeff @Shop-Bot[bot]: explain\r\nthis ", "explain\nthis"),
        ("/ask why?", "why?"),
        ("@shop-bot /ask why?", "why?"),
        ("@shop-bot why?\n\nThanks,\nPat Doe", "why?"),
        ("@shop-bot why?<!-- hidden -->", "why?"),
        ("@shop-bot", ""),
        ("Hey @shop-bot, explain this", None),
        ("@pat @shop-bot explain this", None),
        ("Is this safe, @shop-bot?", None),
        ("**@shop-bot** explain", None),
        ("Two things:\n\n1. @shop-bot explain this\n2. Fine", None),
        ("> It rounds.\n\n@shop-bot why", None),
    ],
)
def test_a_question(body, question):
    assert read(body) == [("ask", body if question is None else question)]


@pytest.mark.parametrize(
    "body",
    [
        "Thanks @shop-bot!",
        "@shop-bot-dev why?",
        "@shop-bots why?",
        "@shop-bot/team why?",
        "@boardbot why?",
        "Is it me@shop-bot.example?",
        "`@shop-bot why?`",
        "```\n@shop-bot approve\n```",
        "    @shop-bot why?",
        "> @shop-bot why?",
        "> quoted\n@shop-bot approve",
        "> - @shop-bot why?",
        "<!-- @shop-bot why? -->",
        "<details>\n\n@shop-bot why?\n\n</details>",
        "Seen [@shop-bot?](https://example.com)",
        "You said:\n<!-- boardbot:reply-1-0 -->\n@shop-bot why?",
    ],
)
def test_a_plain_comment(body):
    assert read(body) == []


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("approve", ("approve", "")),
        ("Approve!\n\nNice work", ("approve", "Nice work")),
        ("please merge.", ("merge", "")),
        ("merge, please", ("merge", "")),
        ("/merge", ("merge", "")),
        ("/reject too slow", ("reject", "too slow")),
        ("request-changes why not cents?", ("request-changes", "why not cents?")),
        ("request changes\nround it", ("request-changes", "round it")),
        ("set mode=auto", ("set", "mode=auto")),
        ("answer\n1: a", ("answer", "1: a")),
    ],
)
@pytest.mark.parametrize("require_prefix", [False, True])
def test_a_command(said, command, require_prefix):
    assert read(f"@shop-bot {said}", require_prefix=require_prefix) == [command]


@pytest.mark.parametrize(
    "said",
    [
        "merge conflicts again?",
        "merge conflicts again",
        "merge\nconflicts again?",
        "merge: is it safe",
        "merge...",
        "merge 2 and 3",
        "approve of this?",
        "approve?",
        "approved",
        "aprove",
        "reject empty carts",
        "stop using floats",
        "update the docs",
        "set the timeout to 5",
        "answer me this",
        "input validation is missing",
        "/usr/bin/env is wrong",
    ],
)
def test_a_sentence_that_starts_like_a_command_is_a_question(said):
    assert read(f"@shop-bot {said}") == [("ask", said)]


def test_a_mention_above_a_command_is_a_question_and_below_it_is_its_text():
    assert read("@shop-bot why?\n\n/approve") == [("ask", "why?"), ("approve", "")]
    assert read("/request-changes\n@shop-bot round") == [("request-changes", "@shop-bot round")]
