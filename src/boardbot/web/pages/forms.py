"""A submitted form, as the command that someone might have typed instead."""

from collections.abc import Sequence
from itertools import product

from boardbot.checkpoints import questions
from boardbot.markdown import escape
from boardbot.tickets.commands import Command
from boardbot.tickets.model import questions as forms
from boardbot.tickets.model.checkpoints import Ask
from boardbot.tickets.model.questions import Answers, Question
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules import commands
from boardbot.web.rendering import Form, Problem

MAX_TEXT = 65_536  # as much as a comment holds
NOT_TAKEN = "That was not taken"


def command_in(form: Form, ticket: Ticket, checkpoint_id: int) -> Command:
    name = form.get("command", "")
    spec = commands.COMMANDS.get(name)
    if spec is commands.ANSWER:
        shown = next((each for each in ticket.review.checkpoints if each.id == checkpoint_id), None)
        text = _answers(form, shown)
    elif spec is commands.INPUT:
        request = next(
            (each for each in ticket.review.inputs if each.id == form.get("input")), None
        )
        text = f"{form.get('input')} {_answers(form, request)}"
    elif spec and spec.has_button:
        text = "\n\n".join(_notes(form))
    else:
        raise Problem(400, NOT_TAKEN, "The form names no command.")
    if len(text) > MAX_TEXT:
        raise Problem(413, NOT_TAKEN, f"An answer may be {MAX_TEXT:,} characters at most.")
    return Command(name=name, text=text.strip())


def typed_in(form: Form) -> str:
    """The free text in a form, to show again if the form is refused."""
    answers = [value.strip() for name, value in form.multi_items() if name.startswith("text-")]
    return "\n\n".join(filter(None, [*answers, *_notes(form)]))


def _notes(form: Form) -> list[str]:
    annotations = zip(form.getlist("element"), form.getlist("annotation"), strict=False)
    notes = [
        f"On {escape.code(escape.one_line(element), 400)}:\n{note.strip()}"
        for element, note in annotations
        if note.strip()
    ]
    return [note for note in (form.get("note", "").strip(), *notes) if note]


def _answers(form: Form, ask: Ask | None) -> str:
    if ask is None:
        raise Problem(400, NOT_TAKEN, "The form answers nothing that this ticket asked.")
    given: Answers = {}
    for number, question in enumerate(ask.questions, 1):
        picked = form.getlist(f"option-{number}")
        options = tuple(o for index, o in enumerate(question.options) if str(index) in picked)
        text = "" if question.options else form.get(f"text-{number}", "").strip()
        if options or text:
            given[number] = options or (text,)
    if faults := forms.incomplete(ask.questions, given):
        raise Problem(422, "The answer is not complete yet", questions.faults(faults))
    return as_text(ask.questions, given, ask.answers)


def as_text(asked: Sequence[Question], given: Answers, earlier: Answers) -> str:
    """Numbered lines that the core reads back as `given`, though an answer holds a numbered list.

    The plainest spelling comes first, since the text is also quoted on the issue.
    """
    for indent, lettered, mark in product(("", " "), (False, True), ":=)"):
        text = "\n".join(
            f"{number}{mark} {_spelled(asked[number - 1], answer, indent, lettered)}"
            for number, answer in given.items()
        )
        reading = forms.read_answers(asked, text, earlier)
        if not reading.faults and _words(reading.answers) == _words(given):
            return text
    advice = "A numbered line in one answer reads as the answer to another question. Reword it."
    raise Problem(422, NOT_TAKEN, advice)


def _spelled(question: Question, answer: Sequence[str], indent: str, lettered: bool) -> str:
    if not question.options:
        return answer[0].replace("\n", f"\n{indent}")
    letters = [f"option {forms.letter(question.options.index(option))}" for option in answer]
    return ", ".join(letters if lettered else answer)


def _words(answers: Answers) -> dict[int, list[list[str]]]:
    return {number: [part.split() for part in answer] for number, answer in answers.items()}
