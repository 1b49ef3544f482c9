"""Numbered questions: boxes to tick while they are open, and their answers afterwards."""

from collections.abc import Sequence

from boardbot.markdown import escape, sanitize
from boardbot.markdown.checkboxes import box_line
from boardbot.markdown.document import Document, bullets, grouped, paragraphs
from boardbot.tickets.events import Box
from boardbot.tickets.model.checkpoints import Ask
from boardbot.tickets.model.questions import Fault, Question, letter

# Boxes work only in the first part of a comment, so wording is shortened until they fit there.
_FORM_ROOM = 42_000
_LIMITS = (1000, 100, 30, 5)
_KINDS = {"text": "in words", "one": "pick one", "many": "pick any"}


def show_form(document: Document, ask: Ask, command: str) -> None:
    """Show open questions. `command` is what to type before the answers, such as `/answer`.

    A tick changes nothing here but its own box, so the comment needs no edit after one.
    """
    for limit in _LIMITS:
        form = paragraphs(*(_field(ask, n, limit) for n in range(1, len(ask.questions) + 1)))
        if len(form) <= _FORM_ROOM:
            break
    document.say(form)
    if limit != _LIMITS[0]:
        document.fold("The questions in full", grouped(_in_full(ask.questions)), is_open=True)
    example = escape.fence(_example(ask.questions, command))
    if not any(question.options for question in ask.questions):
        document.say("Reply with:", example)
        return
    has_text = not all(question.options for question in ask.questions)
    document.say(
        "When you have finished:",
        box_line(Box(), "**Submit**"),
        "Answers in words need a reply. It can pick options too:" if has_text else "Or reply:",
        example,
    )


def show_buttons(document: Document, ask: Ask, command: str) -> None:
    question = ask.questions[0]
    document.say(
        "Tick one to answer at once:",
        _boxes(question, 1, ask.answers.get(1, ()), _LIMITS[0]),
        f"Or reply with its letter, such as {escape.code(f'{command} a')}.",
    )


def show_answers(document: Document, ask: Ask) -> None:
    document.fold("Answers", answer_blocks(ask), is_open=True)


def answer_blocks(ask: Ask) -> list[str]:
    blocks, on_page = [], ask.outcome is not None and ask.outcome.on_page
    for number, question in enumerate(ask.questions, 1):
        blocks.append(f"**{number}. {escape.plain(question.text, 1000)}**")
        given = ask.answers.get(number, ())
        if not given:
            blocks.append("*No answer.*")
        elif question.options:
            blocks += grouped(f"- {escape.plain(option)}" for option in given)
        else:
            blocks += sanitize.quotation(given[0], as_typed=on_page)
    return blocks


def faults(found: Sequence[Fault]) -> str:
    shown = found[:25]
    more = [f"And {len(found) - len(shown)} more."] if len(found) > len(shown) else []
    return bullets([*map(_fault, shown), *more])


def _fault(fault: Fault) -> str:
    given = escape.code(fault.given, 80)
    options = ", ".join(
        f"**{letter(index)}** {escape.plain(option, 40 if len(fault.options) < 9 else 12)}"
        for index, option in enumerate(fault.options)
    )
    return {
        "missing": f"Question {fault.number} needs an answer.",
        "unknown_option": f"Question {fault.number} has no option {given}.",
        "several_options": f"Question {fault.number} takes only one option.",
        "no_such_question": f"There is no question {fault.number}.",
        "unnumbered": f"{given} needs its question’s number before it, as in `1: …`.",
    }[fault.kind] + (f" Choose from: {options}." if options else "")


def _field(ask: Ask, number: int, limit: int) -> str:
    question, given = ask.questions[number - 1], ask.answers.get(number, ())
    how = _KINDS[question.kind] + ("" if question.required else ", optional")
    title = f"**{number}. {escape.plain(question.text, limit)}** ({how})"
    if question.options:
        return paragraphs(title, _boxes(question, number, given, limit))
    return paragraphs(title, f"> {escape.plain(given[0], min(limit, 300))}" if given else "")


def _boxes(question: Question, number: int, given: Sequence[str], limit: int) -> str:
    return "\n".join(
        box_line(
            Box(question=number, option=index + 1),
            f"**{letter(index)}.** {escape.plain(option, limit)}",
            ticked=option in given,
        )
        for index, option in enumerate(question.options)
    )


def _in_full(questions: Sequence[Question]) -> list[str]:
    lines = []
    for number, question in enumerate(questions, 1):
        lines.append(f"- **{number}. {escape.plain(question.text, 1000)}**")
        lines += (
            f"  - **{letter(index)}.** {escape.plain(option)}"
            for index, option in enumerate(question.options)
        )
    return lines


def _example(questions: Sequence[Question], command: str) -> str:
    samples = [
        "a, b" if q.kind == "many" and len(q.options) > 1 else "a" if q.options else "your answer"
        for q in questions
    ]
    if len(samples) == 1:
        return f"{command} {samples[0]}"
    return "\n".join([command, *(f"{n}: {sample}" for n, sample in enumerate(samples, 1))])
