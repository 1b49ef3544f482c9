"""The stand-in's error replies."""

from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


class Refusal(Exception):
    """An error reply. GraphQL reports the same refusals by type instead of by status."""

    def __init__(
        self,
        status: int,
        message: str,
        *,
        errors: list[Json] | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.errors = errors
        self.headers = headers or {}

    @property
    def body(self) -> Json:
        body: Json = {"message": self.message, "documentation_url": "https://docs.github.com/rest"}
        return body | {"errors": self.errors} if self.errors else body


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def invalid(resource: str, field: str, code: str = "invalid", message: str = "") -> Refusal:
    error = {"resource": resource, "field": field, "code": code}
    return Refusal(422, "Validation Failed", errors=[error | {"message": message or code}])


def check_length(resource: str, field: str, text: str | None, limit: int) -> None:
    if text and len(text) > limit:
        message = f"{field} is too long (maximum is {limit} characters)"
        raise invalid(resource, field, "custom", message)


def found(thing: T | None) -> T:
    if thing is None:
        raise not_found()
    return thing
