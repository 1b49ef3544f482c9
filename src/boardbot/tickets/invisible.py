"""Removing characters that a reader cannot see, and keeping those that shape what they saw.

A joiner or selector stays only where it has an effect, so a run of them can carry no message.
"""

import re
import unicodedata
from itertools import filterfalse

# Blank to the eye, though not control or format characters: fillers, variation selectors, tags.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u3164\ufe00-\ufe0f\uffa0\ufff0-\ufff8"
    "\U000e0000-\U000e0fff]"
)
# Format characters that are drawn, or lay signs out: number signs, ends of verses, hieroglyphs.
_DRAWN = re.compile(
    "[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\U000110bd\U000110cd\U00013430-\U0001343f]"
)
_RIGHT_TO_LEFT = (
    "[\u05d0-\u05f4\u0620-\u08d1\ufb1d-\ufdff\ufe70-\ufefc\U00010d00-\U00010d39"
    "\U0001e900-\U0001e95f]"
)
# Scripts whose letters join or combine: Arabic and its kin, Indic ones, Tibetan, Mongolian.
_JOINING = (
    f"(?:{_RIGHT_TO_LEFT}|[\u08e3-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18aa\u2d30-\u2d7f"
    "\ua800-\uabff\U00011000-\U00011fff])"
)
_EMOJI = (
    "[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299"
    "\U0001f000-\U0001faff]"
)
_IDEOGRAPH = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_SHAPING = re.compile(
    "(?=[\u061c\u180b-\u180f\u200b-\u200f\ufe00-\ufe0f\U000e0000-\U000e011f])"  # for speed
    f"((?<={_JOINING})(?:\u200d\u200c\u200d|[\u200c\u200d])"
    f"|[\u200c\u200d](?={_JOINING})"
    f"|(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])"
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"  # a keycap
    f"|(?<=\U0001f3f4)(?:{_FLAGS})"
    f"|(?<={_IDEOGRAPH})[\ufe00-\ufe02\U000e0100-\U000e011f]"
    "|(?<=[\u1820-\u18aa])[\u180b-\u180f]"  # Mongolian letter forms
    "|(?<=[\u0e01-\u0eff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff])\u200b"  # a break between words
    f"|(?<={_RIGHT_TO_LEFT})[\u200e\u200f\u061c]|[\u200e\u200f\u061c](?={_RIGHT_TO_LEFT}))"
)


def is_invisible(character: str) -> bool:
    """Whether it could go unnoticed in code, or pass for a space."""
    return character != "\t" and (not character.isprintable() or bool(_BLANK.match(character)))


def without_invisible(text: str) -> str:
    unprintable = filterfalse(str.isprintable, set(text) - {"\n", "\t"})
    controls = [each for each in unprintable if unicodedata.category(each) in ("Cc", "Cf", "Cs")]
    hidden = dict.fromkeys(map(ord, [*_DRAWN.sub("", "".join(controls)), *_BLANK.findall(text)]))
    if not hidden:
        return text
    pieces = _SHAPING.split(text)  # every second piece is a match
    pieces[::2] = [piece.translate(hidden) for piece in pieces[::2]]
    return "".join(pieces)
