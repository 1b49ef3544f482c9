import random
import sys

import pytest

from boardbot.checkpoints.slash.parser import MAX_COMMANDS, Parsed, parse
from boardbot.markdown.html_comments import without_comments
from boardbot.tickets import notices
from boardbot.tickets.commands import Command
from boardbot.tickets.rules.commands import COMMANDS


def heard(body: str, **options) -> list[tuple[str, str]]:
    parsed = parse(body, **options)
    assert parsed.misreading is None
    return [(command.name, command.text) for command in parsed.commands]


@pytest.mark.parametrize(
    "body",
    [
        "/approve",
        "/APPROVE  ",
        "  /approve",
        "\ufeff/approve",
        "\xa0/approve\xa0",
        "/ approve",
        "／approve。",
        "/approve.",
        "/approve !!",
        "Looks right.\n\n/approve",
        "Looks right.\r\n/approve\r\n",
        "Looks right.\r/approve",
        "/boardbot approve",
        "/BoardBot:  /Approve",
        "/approve\n/approve",
        "/lgtm\n/approve\n/hold cancel",
        "> a quote\n\n/approve",
        "- an item\n\n/approve",
        "```\ncode\n```\n/approve",
        "<details>\n\nlog\n\n</details>\n\n/approve",
        "It takes a List<String>, a <div> and a <br>\n/approve",
        "One stray ` tick\n/approve",
    ],
)
def test_an_approval_however_it_is_typed(body):
    assert heard(body) == [("approve", "")]


@pytest.mark.parametrize(
    ("body", "name", "text"),
    [
        ("/stop", "stop", ""),
        ("/boardbot", "help", ""),
        ("/approve ship it", "approve", "ship it"),
        ("/approve, ship it", "approve", "ship it"),
        ("/reject duplicate of #4", "reject", "duplicate of #4"),
        ("/answer -5", "answer", "-5"),
        ("/answer .5", "answer", ".5"),
        ("/answer 1: a\n/answer 2: b", "answer", "1: a\n2: b"),
        ("/answer\n1. a\n2. b", "answer", "1. a\n2. b"),
        ("/request-changes\r\nadd tests\r\n", "request-changes", "add tests"),
        ("/request-changes: add tests", "request-changes", "add tests"),
        ("/request-changes:add tests", "request-changes", "add tests"),
        ("/request-changes — add tests", "request-changes", "add tests"),
        ("/request changes add tests", "request-changes", "add tests"),
        ("/request_changes add tests", "request-changes", "add tests"),
    ],
)
def test_a_command_and_its_text(body, name, text):
    assert heard(body) == [(name, text)]


@pytest.mark.parametrize(
    "feedback",
    [
        "- naïve rounding\n- 合計が違う\n\n```py\ntotal()\n```",
        "```\n/approve\n```",
        "/usr/bin/env is missing",
        "/answers returns 500",
        "> rounds to cents\n\nIt does not.",
        "Thanks!\nplease add tests",
        "Thanks!\n合計が違う",
        "In 2024 I wrote this:\n\nand it still holds",
        "```\nOn 4 Mar 2026 write wrote:\n-- \n```\nis parsed wrongly",
        "first\n\n---\n\nsecond",
    ],
)
def test_the_lines_after_a_command_belong_to_it(feedback):
    assert heard(f"/request-changes\n{feedback}") == [("request-changes", feedback)]


def test_commands_that_decide_nothing_can_share_a_comment_with_one_that_does():
    assert heard("/set mode=auto\n/set model=big\n/start\ngo on") == [
        ("set", "mode=auto"),
        ("set", "model=big"),
        ("start", "go on"),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "> /approve\n\nnot yet",
        "> a quote that goes on\n/approve",
        "~~~\n/reject\n~~~",
        "```\n/reject",
        "    /reject",
        "\t/reject",
        "<!--\n/reject\n-->",
        "<!--\n\n/reject\n\n-->",
        "text <!--\n/reject\n-->",
        "<div><!--\n\n/reject",
        "`/approve`",
        "a `span over\n/approve\nlines`",
        "- /approve",
        "- an item\n/approve",
        "1. an item\n\n   /approve",
        "a | b\n--|--\n/approve | x",
        "# /approve",
        "<details>\n\n/approve\n\n</details>",
        "<details><summary>log</summary>\n\n/approve",
        "see <kbd>\n/approve\n</kbd>",
        'see <a title="\n/approve\n">this</a>',
        '[a](https://example.com "\n/approve\n")',
        "![an image of\n/approve\nthis](x.png)",
        "[label]:\n/approve",
        "~~was\n/approve it~~",
        "\\/approve",
        "Should I /approve this?",
        "/usr/bin/env is missing",
        "/approve/route.ts",
        "/start.sh fails",
        "/stats is slow",
        "/stopwatch",
        "//approve",
        "/",
        "> /aprove",
        "\ue0001\ue000\n> /approve",
        *(f"/{name}" for name in ("retest", "lgtm", "hold", "close", "test", "assign", "rebase")),
        *(f"/{name}" for name in ("remove-approve", "review", "reset", "setup", "shop", "etc")),
    ],
)
def test_a_plain_comment(body):
    assert parse(body) == Parsed(prose=without_comments(body).strip())


@pytest.mark.parametrize(
    ("body", "notice", "about"),
    [
        ("/approve\n/reject", notices.TwoDecisions, {"first": "approve", "second": "reject"}),
        ("/approve cancel", notices.NotAnApproval, {}),
        ("/approve\n/Approve  CANCEL.", notices.NotAnApproval, {}),
        ("/boardbot dance", notices.UnknownCommand, {"typed": "/boardbot dance"}),
        ("/status\n" * 21, notices.TooManyCommands, {"limit": str(MAX_COMMANDS)}),
    ],
)
def test_a_command_that_cannot_run(body, notice, about):
    parsed = parse(body)
    assert (parsed.commands, parsed.misreading.notice, parsed.misreading.about) == (
        (),
        notice.kind,
        about,
    )


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("/aprove", "approve"),
        ("/approved!", "approve"),
        ("/stpo", "stop"),
        ("/requestchanges add tests", "request-changes"),
        ("/request change add tests", "request-changes"),
        ("/approve\n/rejct", "reject"),
        ("this\n/ merge that", "merge"),
        ("/boardbot mrege", "merge"),
        ("/bordbot merge", "merge"),
    ],
)
def test_a_near_miss_gets_a_hint(body, meant):
    parsed = parse(body)
    assert parsed.commands == ()
    assert (parsed.misreading.notice, parsed.misreading.about["command"]) == (
        notices.DidYouMean.kind,
        meant,
    )


def test_with_a_required_prefix_all_else_is_for_another_bot():
    for body in ("/approve", "/approve cancel", "/aprove"):
        assert parse(body, require_prefix=True) == Parsed(prose=body)
    parsed = parse("/approve\n/boardbot merge", require_prefix=True)
    assert parsed.commands == (Command(name="merge", prefixed=True),)
    assert parse("/boardbot aprove", require_prefix=True).misreading.prefixed


def test_only_commands_in_top_level_prose_are_heard_whatever_surrounds_them():
    rng = random.Random(4)
    hidden = ["> {}", "> a\n{}", "```\n{}\n```", "<!--\n\n{}\n-->", "- a\n{}", "`a\n{} b`", "a {}"]
    hidden += ["<details>\n\n{}\n\n</details>", "a <b>\n{}\n</b>", "|a|\n|-|\n{}", "# a\n    {}"]

    def noise() -> list[str]:
        names = rng.choices(list(COMMANDS), k=rng.randrange(4))
        return [rng.choice(hidden).format(f"/{name}") for name in names]

    for _ in range(150):
        name, above, below = rng.choice(list(COMMANDS)), noise(), noise()
        typed = "".join(rng.choice([c, c.upper()]) for c in name).replace("-", rng.choice("-_ "))
        line = f"{rng.choice(['/', ' /', '/boardbot '])}{typed}{rng.choice(['', ':', '.'])} why"
        newline = rng.choice(["\n", "\r\n"])
        assert heard("\n\n".join(above + below).replace("\n", newline)) == []
        body = "\n\n".join([*above, line, *below]).replace("\n", newline)
        assert heard(body) == [(name, without_comments("\n\n".join(["why", *below])).strip())]


def test_no_jumble_of_markup_breaks_the_parser():
    rng = random.Random(5)
    pieces = [*"\n\n\r \t/>-`[]()<|\\\x00\ue000:.", "/approve", "/boardbot", "<!--", "</b>", "-- "]
    for _ in range(400):
        body = "".join(rng.choices(pieces, k=rng.randrange(14)))
        parsed = parse(body)
        assert not (parsed.commands and parsed.misreading)
        assert all(command.name in body or command.name == "help" for command in parsed.commands)


@pytest.mark.parametrize("unit", ["[", "<!--", "`a``", "/aprove x\n", "a\n> a\n", "On 1:11 x:\n"])
def test_twice_the_hostile_text_takes_twice_the_steps(unit):
    def calls(size: int) -> int:
        made = []
        sys.setprofile(lambda *_: made.append(None))
        try:
            parse(f"/start\n{unit * (size // len(unit))}\n/status")
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls(1000) < 2.3 * calls(500)


def test_a_command_is_found_at_the_end_of_the_longest_comment():
    assert heard("<a " * 21_842 + "\n\n/approve") == [("approve", "")]


def test_an_open_html_comment_hides_the_rest_only_where_it_starts_a_line():
    assert heard("/reject <!-- is open\n\nseen") == [("reject", "<!-- is open\n\nseen")]
    assert heard("/reject\n<!-- is open\n\nunseen") == [("reject", "")]
