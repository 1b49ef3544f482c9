from boardbot.markdown.checkboxes import box_changes, box_line, digest
from boardbot.markdown.markers import key_of, marker
from boardbot.tickets.events import Box

FIRST, SECOND = Box(question=1, option=1), Box(question=1, option=2)


def test_any_key_survives_its_marker():
    for key in ("status", "reply:1-7:42", "a --> b\n%41"):
        assert key_of(f"{marker(key)}\r\nText") == key_of(marker(key)) == key


def test_only_a_whole_first_line_is_a_marker():
    for before in ("\n", "> ", "text\n", " "):
        assert key_of(before + marker("status")) is None
    assert key_of(marker("status") + " text") is None


def test_ticks_are_read_whatever_the_line_ends():
    before = f"{box_line(FIRST, 'a', ticked=True)}\n{box_line(SECOND, 'b')}\n"
    after = f"{box_line(FIRST, 'a')} \r\n{box_line(SECOND, 'b').replace('[ ]', '[X]')}\r\n"
    assert box_changes(before, after) == ((SECOND,), (FIRST,))


def test_a_box_that_was_typed_in_or_deleted_is_no_change():
    ticked = box_line(FIRST, "a", ticked=True)
    assert box_changes("", ticked) == box_changes(ticked, "") == ((), ())
    assert box_changes("- [ ] a", "- [x] a") == ((), ())


def test_a_digest_ignores_only_line_ends_and_trailing_space():
    assert digest("a\n\nb") == digest("a \r\n\r\nb\r\n") != digest("a\nb")
