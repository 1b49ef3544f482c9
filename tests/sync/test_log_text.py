"""Excerpts and pages of CI logs."""

import tracemalloc

import pytest

from boardbot.redaction import Redactor
from boardbot.sync.read import log_text

SECRET = "sk-model-key-0123456789"
REDACTOR = Redactor([SECRET])
SET_UP = ["##[group]Run pip install", *(f"Collecting {n}" for n in range(200))]
CLEAN_UP = ["Post job cleanup.", *(f"postgres {n}" for n in range(400))]


async def chunks(lines, size=4096):
    data = ("\ufeff" + "".join(f"2026-01-02T03:04:05.1234567Z {x}\r\n" for x in lines)).encode()
    for start in range(0, len(data), size):
        yield data[start : start + size]


async def excerpt(*lines, size=4096):
    return await log_text.excerpt(chunks(lines, size), REDACTOR)


@pytest.mark.parametrize("size", [1, 7, 4096])
async def test_the_failing_step_is_kept_without_set_up_or_clean_up(size):
    step = ["##[group]Run pytest", "10%\r100%", f"\x1b[31m✗ {SECRET}\x1b[0m", "##[error]Exit 1."]
    text = await excerpt(*SET_UP, *step, *CLEAN_UP, "##[error]No such container", size=size)
    assert text == "[from line 202]\n##[group]Run pytest\n100%\n✗ [redacted]\n##[error]Exit 1."


async def test_each_error_has_its_surroundings_and_its_steps_heading():
    noise = [f"collected {n} " + "." * 80 for n in range(500)]
    first = ["before one", "##[error]one", "after one"]
    text = await excerpt("##[group]Run make", *noise, *first, *noise, "before two", "##[error]two")
    assert text.startswith("##[group]Run make\n[from line ")
    assert "\n".join(first) in text
    assert text.endswith("before two\n##[error]two")
    assert len(text) < log_text.EXCERPT_CHARACTERS + 100


async def test_of_many_long_errors_the_first_and_the_last_are_kept():
    text = await excerpt(*(f"##[error]number {n} " + "x" * 900 for n in range(1000)))
    assert "number 0 " in text and "number 999 " in text
    assert len(text) < log_text.EXCERPT_CHARACTERS + 100


async def test_with_no_error_marked_it_is_the_end_before_the_clean_up():
    assert (await excerpt(*SET_UP, "Killed", *CLEAN_UP)).endswith("Collecting 199\nKilled")
    assert await excerpt("just", "this") == "just\nthis"
    assert await excerpt() == await excerpt("", " ") == ""


async def test_a_failure_of_the_clean_up_itself_is_kept():
    assert (await excerpt(*SET_UP, *CLEAN_UP, "##[error]Disk full")).endswith("Disk full")


async def test_a_secret_is_redacted_before_its_line_is_cut():
    assert "sk-m" not in await excerpt("x" * 490 + SECRET + "y" * 100)


@pytest.mark.parametrize("block", [b"x" * 50_000, b"##[error]" + b"x" * 50_000 + b"\n"], ids=len)
async def test_memory_does_not_grow_with_the_log(block):
    async def log():
        for _ in range(1000):
            yield block
        yield b"\n##[error]The end"

    tracemalloc.start()
    try:
        text = await log_text.excerpt(log(), REDACTOR)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert text.endswith("The end")
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("first", "last", "room", "lines"),
    [(2, 3, 99, ["bb", "cccccc"]), (2, None, 7, ["bb"]), (4, 9, 99, ["d"]), (5, None, 99, [])],
)
async def test_a_page_is_unbroken_and_counts_the_whole_log(first, last, room, lines):
    page = await log_text.page(chunks(["a", "bb", "cccccc", "d"]), REDACTOR, first, last, room)
    assert (page.lines, page.total) == (lines, 4)
