"""How an agent or outside tooling writes a request for input."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from boardbot.tickets.model.checkpoints import InputRequest
from boardbot.tickets.model.questions import MAX_OPTIONS, MAX_QUESTIONS, Option, Question
from boardbot.tickets.model.values import Value

_KINDS = {
    **dict.fromkeys(("single", "choice", "select", "radio", "single_choice"), "one"),
    **dict.fromkeys(("multi", "multiple", "multiselect", "checkbox", "multiple_choice"), "many"),
    **dict.fromkeys(("string", "free_text"), "text"),
}


def _option(value: Any) -> Any:
    if isinstance(value, dict):
        value = value.get("label") or value.get("text") or value.get("value") or value
    return str(value) if isinstance(value, int | float) else value


def _question(value: Any) -> Any:
    """Take a question in the shapes that models and scripts commonly give it."""
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        return value
    options = value.get("options") or value.get("choices") or []
    kind = value.get("kind") or value.get("type")
    if not kind:
        kind = "text" if not options else "many" if value.get("multiSelect") else "one"
    return {
        "text": value.get("text") or value.get("question") or value.get("label") or "",
        "kind": _KINDS.get(str(kind).lower(), str(kind).lower()),
        "options": [_option(o) for o in options] if isinstance(options, list) else options,
        "required": value.get("required", True),
    }


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | dict) else value


LenientQuestions = Annotated[
    tuple[Annotated[Question, BeforeValidator(_question)], ...],
    Field(max_length=MAX_QUESTIONS),
    BeforeValidator(_listed),
]
Buttons = Annotated[
    tuple[Annotated[Option, BeforeValidator(_option)], ...],
    Field(max_length=MAX_OPTIONS),
    BeforeValidator(_listed),
]


class InputSpec(Value):
    """An Approval (with `buttons`) or a Form (with `questions`)."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    description: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)
    ]
    """What is asked and why, in Markdown."""
    buttons: Buttons = ()
    """The choices of an Approval, of which a person picks one."""
    questions: LenientQuestions = ()
    """The fields of a Form."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.buttons) == bool(self.questions):
            raise ValueError("give either `buttons` or `questions`")
        self._fields()  # so that buttons which read the same are refused here
        return self

    def to_request(self, id: str, asked_by: str) -> InputRequest:
        return InputRequest(
            id=id,
            kind="approval" if self.buttons else "form",
            asked_by=asked_by,
            text=self.description,
            questions=self._fields(),
        )

    def _fields(self) -> tuple[Question, ...]:
        return self.questions or (Question(text="Choose one", kind="one", options=self.buttons),)
