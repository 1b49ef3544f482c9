"""Numbered questions, and reading people's answers to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from boardbot.tickets.base import Value

MAX_QUESTIONS = 20
MAX_OPTIONS = 26  # options are lettered
Option = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Answers = dict[int, tuple[str, ...]]


class Question(Value):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    kind: Literal["text", "one", "many"] = "text"
    options: tuple[Option, ...] = Field(default=(), max_length=MAX_OPTIONS)
    required: bool = True

    @model_validator(mode="after")
    def _options_fit_kind(self) -> Self:
        if self.kind == "text" and self.options:
            raise ValueError("options need kind 'one' or 'many'")
        if self.kind != "text" and not self.options:
            raise ValueError(f"kind '{self.kind}' needs options")
        if len({_plain(option) for option in self.options}) < len(self.options):
            raise ValueError("two options are the same")
        return self


Questions = Annotated[tuple[Question, ...], Field(min_length=1, max_length=MAX_QUESTIONS)]


class Fault(Value):
    """What is wrong with the answer to one question."""

    kind: Literal["missing", "unknown_option", "several_options", "no_such_question", "unnumbered"]
    number: int = 0
    given: str = ""
    options: tuple[str, ...] = ()


@dataclass
class Reading:
    answers: Answers = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)


_NUMBERED = re.compile(r"\s*(?:[-*]\s+)?[qQ#]?(\d{1,3})(?:\s*[:=)]|\.(?!\d)|\s+-\s|\s+)\s*(.*)")
_PUNCTUATED = re.compile(r"\s*(?:[-*]\s+)?[qQ#]?\d{1,3}(?:\s*[:=)]|\.(?!\d))")


def letter(index: int) -> str:
    return chr(ord("a") + index)


def read_answers(questions: Sequence[Question], text: str, given: Answers) -> Reading:
    """Read `1: text` lines. Where only one question is open, its number may be left out."""
    reading = Reading()
    unanswered = [n for n in range(1, len(questions) + 1) if not given.get(n)]
    only = 1 if len(questions) == 1 else unanswered[0] if len(unanswered) == 1 else None
    for number, typed in _split(text, len(questions), only).items():
        if number == 0:
            reading.faults.append(Fault(kind="unnumbered", given=typed))
        elif number > len(questions):
            reading.faults.append(Fault(kind="no_such_question", number=number))
        else:
            _read_one(questions[number - 1], number, typed, reading)
    return reading


def incomplete(questions: Sequence[Question], answers: Mapping[int, Sequence[str]]) -> list[Fault]:
    faults = []
    for number, question in enumerate(questions, 1):
        chosen = answers.get(number, ())
        if question.required and not chosen:
            faults.append(Fault(kind="missing", number=number, options=question.options))
        elif question.kind == "one" and len(chosen) > 1:
            faults.append(Fault(kind="several_options", number=number, options=question.options))
    return faults


def _split(text: str, count: int, only: int | None) -> dict[int, str]:
    lines = text.strip().splitlines()
    if only and lines and not _PUNCTUATED.match(lines[0]):
        first = _NUMBERED.fullmatch(lines[0])
        if count == 1 or not first or int(first[1]) > count:
            return {only: "\n".join(lines)}
    parts: dict[int, list[str]] = {}
    current = 0
    for line in lines:
        match = _NUMBERED.fullmatch(line)
        number = int(match[1]) if match else 0
        # A number seen before, or a bare one past the last question, is part of an answer's text.
        starts = number and number not in parts and (number <= count or _PUNCTUATED.match(line))
        if match and starts:
            current, line = number, match[2]
        parts.setdefault(current, []).append(line)
    return {n: typed for n, part in parts.items() if (typed := "\n".join(part).strip())}


def _read_one(question: Question, number: int, typed: str, reading: Reading) -> None:
    if question.kind == "text":
        reading.answers[number] = (typed,)
        return
    typed = typed.split("\n\n")[0]  # what follows a blank line is a remark or a signature
    whole = find_option(question.options, typed)
    pieces = [typed] if whole else [p for p in re.split(r"[,;\n]|\band\b", typed) if p.strip()]
    found = {piece.strip(): find_option(question.options, piece) for piece in pieces}
    chosen = tuple(option for option in question.options if option in found.values())
    unknown = [piece for piece, option in found.items() if option is None]
    if unknown or not chosen or (question.kind == "one" and len(chosen) > 1):
        reading.faults.append(
            Fault(
                kind="several_options" if chosen and not unknown else "unknown_option",
                number=number,
                given=", ".join(unknown) or typed,
                options=question.options,
            )
        )
    else:
        reading.answers[number] = chosen


def find_option(options: Sequence[str], typed: str) -> str | None:
    """An option by its text, else by its letter."""
    by_letter = {letter(index): option for index, option in enumerate(options)}
    by_text = {_plain(option): option for option in options}
    return by_text.get(_plain(typed)) or by_letter.get(_plain(typed).strip("()"))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip("`'\"“”.! ") or text
