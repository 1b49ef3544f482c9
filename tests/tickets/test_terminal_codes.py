"""A terminal's control sequences never reach a reader, however the output is cut."""

import pytest

from boardbot.agents.transcript import Transcript
from boardbot.markdown import escape, sanitize
from boardbot.redaction import Redactor
from boardbot.tickets.terminal_codes import readable

CASES = [
    ("\x1b[1;38:2::255:0:0mred\x1b[m \x9b32mgreen\x1b[?25h\x1b[2 q\n", "red green\n"),
    ("\x1b]0;title\a\x1b]8;;https://x.example\x1b\\link\x1b]8;;\x1b\\\n", "link\n"),
    ("a\x1bPq#0\n#1\x1b\\b\x1b_note\x9cc\n", "abc\n"),
    ("\x1b(B\x1b7\x1bc\x1b#8plain\a\x0e\n", "plain\n"),
    ("10%\r50%\r\x1b[K100%\r\n-\x1b[1G/\x1b[Gdone\n", "100%\ndone\n"),
    ("b\bbo\bo_\bld\tné [0m\n", "bold\tné [0m\n"),
    ("\x1b]0;never ended\nnext\n", "\nnext\n"),
    ("hunter\x1b[1m2hunter2\n", "[redacted]\n"),
]
REDACT = Redactor(["hunter2hunter2"]).redact


async def stored(*chunks):
    written = []

    async def write(lines):
        written.extend(text for _, text in lines)

    transcript = Transcript(REDACT, write)
    for chunk in chunks:
        transcript.add("text", chunk)
        await transcript.flush()
    transcript.end_lines()
    await transcript.flush()
    return "".join(written)


@pytest.mark.parametrize(("output", "expected"), CASES)
async def test_output_is_plain_text_wherever_it_is_cut(output, expected):
    assert REDACT(readable(output)) == await stored(*output) == expected
    for cut in range(len(output)):
        assert await stored(output[:cut], output[cut:]) == expected


async def test_an_image_longer_than_any_line_is_left_out():
    assert await stored("a\x1b]1337;File=:", *["A" * 50_000] * 5, "\ab\n") == "ab\n"


def test_a_summary_loses_its_colours_but_a_diff_spells_them_out():
    assert sanitize.prose("\x1b[1mDone\x1b[0m") == escape.plain("\x1b[1mDone") == "Done"
    assert "\\x1b[1m" in sanitize.fences("+\x1b[1m")[0]
