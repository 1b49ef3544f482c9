"""A program's output without the control sequences that were meant for a terminal (ECMA-48)."""

import re

_MAX_WRAPPED = 4096  # how far past its first line a control string's end is looked for
_CSI = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+"
_STRING = r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])"  # a title, a link, an image and so on
_FIRST_LINE = r"[^\a\x1b\x90\x98\x9c-\x9f\n]*+"
_MORE_LINES = rf"[^\a\x1b\x90\x98\x9c-\x9f]{{0,{_MAX_WRAPPED}}}+"
_CODE = re.compile(
    rf"{_CSI}[@-~]?"
    rf"|{_STRING}{_FIRST_LINE}(?:{_MORE_LINES}(?:\a|\x1b\\|\x9c))?"
    r"|\x1b[ -/]*+[0-~]?"
)
_UNFINISHED = re.compile(
    rf"(?:{_CSI}|(?P<string>{_STRING}){_FIRST_LINE}{_MORE_LINES}\x1b?|\x1b[ -/]*+)\Z"
)
_LINE_START = re.compile(r"(?:\x1b\[|\x9b)[01]?G")
_OVERSTRUCK = re.compile(r"[^\x08\n]\x08")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def without_codes(text: str) -> str:
    return _CODE.sub("", text)


def readable(output: str) -> str:
    """Plain text. Of a line that was drawn again and again, such as a progress bar, the last."""
    text = without_codes(_LINE_START.sub("\r", output))
    text = _CONTROL.sub("", _OVERSTRUCK.sub("", text))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def split_unfinished(output: str) -> tuple[str, str]:
    """The output up to a sequence that the next chunk may end, and that sequence."""
    found = _UNFINISHED.search(output)
    if found is None:
        return output, ""
    # An image may be megabytes long, and none of it is kept.
    is_long = len(found[0]) > 2 * _MAX_WRAPPED
    opening = (found["string"] or found[0][:2]) + ("\x1b" if output.endswith("\x1b") else "")
    return output[: found.start()], opening if is_long else found[0]
