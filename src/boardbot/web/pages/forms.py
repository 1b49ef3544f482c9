"""A submitted form, as the command that someone might have typed instead."""

import re
from dataclasses import dataclass
from hashlib import sha256

from boardbot.markdown import escape
from boardbot.tickets import notices
from boardbot.tickets.commands import Command
from boardbot.tickets.draft import Refusal
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.checkpoints import Ask
from boardbot.tickets.model.questions import Answers, incomplete
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules import commands, fields
from boardbot.tickets.rules.answers import asks
from boardbot.web.rendering import Form, Problem

MAX_TEXT = 65_536  # as much as a comment holds
NOT_TAKEN = "That was not taken"
_TOO_LONG = f"This may be {MAX_TEXT:,} characters at most."
_MISSING = {"text": "Type an answer.", "one": "Choose one.", "many": "Choose at least one."}
_LABELS = {"repo": "Repository", "base": "Base branch"}
_FIELD_OF = {
    notices.FeedbackRequired.kind: "note",
    notices.QuestionRequired.kind: "question",
    notices.TypeIsFixed.kind: "field-type",
    notices.TypeHasNoPlans.kind: "field-mode",
    notices.RepoNotInstalled.kind: "field-repo",
    notices.RepoNeedsWrite.kind: "field-repo",
    notices.RepoIsPrivate.kind: "field-repo",
}


@dataclass(frozen=True)
class FieldError:
    label: str
    message: str  # Markdown


class Invalid(Problem):
    """A form with fields to put right, by their names."""

    def __init__(self, status: int, errors: dict[str, FieldError]) -> None:
        super().__init__(status, NOT_TAKEN)
        self.errors = errors


def command_in(form: Form, ticket: Ticket, checkpoint_id: int) -> tuple[Command, Answers | None]:
    name, answers = form.get("command", ""), None
    spec = commands.COMMANDS.get(name)
    if spec is commands.ANSWER:
        shown = next((each for each in ticket.review.checkpoints if each.id == checkpoint_id), None)
        text, answers = "", _answers(form, shown)
    elif spec is commands.INPUT:
        text = form.get("input", "")
        answers = _answers(form, next((r for r in ticket.review.inputs if r.id == text), None))
    elif spec is commands.SET:
        text = _settings(form)
    elif spec is commands.ASK:
        text = _within_limit(_trimmed(form.get("question", "")), "question")
    elif spec and spec.has_button:
        text = _within_limit("\n\n".join(_notes(form)), "note")
    else:
        raise Problem(400, NOT_TAKEN, "The form names no command.")
    return Command(name=name, text=text), answers


def problem_of(refusal: Reply, words: str, form: Form) -> Problem:
    """A refusal, which marks the field that it is about if the form has one."""
    status = 403 if refusal.notice in (notices.ReadOnly.kind, notices.OwnRequest.kind) else 409
    name = _FIELD_OF.get(refusal.notice, f"field-{refusal.about.get('field')}")
    if name in form:
        return Invalid(status, {name: FieldError(label_of(name), words)})
    return Problem(status, NOT_TAKEN, words)


def name_of(form: Form) -> str:
    """Which of the page's forms this is."""
    command = form.get("command", "")
    if command == commands.INPUT.name:
        return f"input-{form.get('input')}"
    if command in (commands.ASK.name, commands.SET.name):
        return command
    kind = "questions" if command == commands.ANSWER.name else "decision"
    return f"{kind}-{form.get('checkpoint')}"


def is_still_asked(form: Form, ticket: Ticket) -> bool:
    named = form.get("input") or form.get("checkpoint")
    return not named or any(str(ask.id) == named and not ask.outcome for ask in asks(ticket))


def standing(ticket: Ticket) -> str:
    """Changes with whatever someone who starts or parks the ticket has to have seen."""
    state = (ticket.stage, ticket.checkpoint_count, ticket.request or ticket.text)
    return sha256(repr(state).encode()).hexdigest()[:16]


def typed_in(form: Form) -> str:
    """The free text in a form, to show again if the form is refused."""
    texts = [text for name, text in form.multi_items() if re.fullmatch(r"text-\d+|question", name)]
    return "\n\n".join(filter(None, [*map(_trimmed, texts), *_notes(form)]))


def _trimmed(text: str) -> str:
    """Without stray space around it. The first of several lines keeps its indentation."""
    if "\n" not in (stripped := text.strip()):
        return stripped
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :].rstrip()


def label_of(name: str) -> str:
    key = name.removeprefix("field-")
    return _LABELS.get(key, key.capitalize())


def _within_limit(text: str, name: str) -> str:
    if len(text) > MAX_TEXT:
        raise Invalid(413, {name: FieldError(label_of(name), _TOO_LONG)})
    return text


def _notes(form: Form) -> list[str]:
    annotations = zip(form.getlist("element"), form.getlist("annotation"), strict=False)
    notes = [
        f"On {escape.code(escape.one_line(element), 400)}:\n{_trimmed(note)}"
        for element, note in annotations
        if note.strip()
    ]
    return [note for note in (_trimmed(form.get("note", "")), *notes) if note]


def _answers(form: Form, ask: Ask | None) -> Answers:
    if ask is None:
        raise Problem(400, NOT_TAKEN, "The form answers nothing that this ticket asked.")
    given: Answers = {}
    for number, question in enumerate(ask.questions, 1):
        picked = form.getlist(f"option-{number}")
        options = tuple(o for index, o in enumerate(question.options) if str(index) in picked)
        text = "" if question.options else _trimmed(form.get(f"text-{number}", ""))
        if options or text:
            given[number] = options or (text,)
    if sum(len(part) for answer in given.values() for part in answer) > MAX_TEXT:
        longest = max(given, key=lambda number: len(given[number][0]))
        raise _invalid_answers(413, ask, {longest: f"{_TOO_LONG[:-1]}, with the other answers."})
    if wrong := [fault.number for fault in incomplete(ask.questions, given)]:
        raise _invalid_answers(422, ask, {n: _MISSING[ask.questions[n - 1].kind] for n in wrong})
    return given


def _invalid_answers(status: int, ask: Ask, messages: dict[int, str]) -> Invalid:
    errors = {}
    for number, message in messages.items():
        question = ask.questions[number - 1]
        name = f"{'option' if question.options else 'text'}-{number}"
        errors[name] = FieldError(f"{number}. {escape.clip(question.text, 100)}", message)
    return Invalid(status, errors)


def _settings(form: Form) -> str:
    """The fields that were changed, so that the form undoes nothing that was set meanwhile."""
    sent = {key: form[f"field-{key}"].strip() for key in fields.KEYS if f"field-{key}" in form}
    if not sent:
        raise Problem(400, NOT_TAKEN, "The form names no field.")
    lines = []
    for key, value in sent.items():
        if value != form.get(f"was-{key}", ""):
            lines.append(f"{key}={value or 'default'}")
            if not _sets_only(key, lines[-1]):
                name = f"field-{key}"
                raise Invalid(422, {name: FieldError(label_of(name), "Type one value.")})
    if not lines:
        raise Problem(422, "Nothing was set", "Change a field, then save.")
    return " ".join(lines)


def _sets_only(key: str, setting: str) -> bool:
    try:
        return "\n" not in setting and list(fields.from_command(setting)) == [key]
    except Refusal:
        return False
