"""Whose names go on the commits that boardbot pushes."""

import re
from dataclasses import dataclass

from boardbot.agents.sandbox.bubblewrap import GIT_IDENTITY

_TRAILER = re.compile(r"[A-Za-z][\w-]*: .+|BREAKING CHANGE: .+|[ \t]+\S.*")
_CREDIT = re.compile(
    r"^(co-authored-by|signed-off-by): *([^<>\n]*)<([^<>\n]+)> *$\n?", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Identity:
    name: str
    email: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"


# Commits have this until they leave the checkout. Release 0.1.0 also pushed them with it.
LOCAL = Identity(GIT_IDENTITY["GIT_AUTHOR_NAME"], GIT_IDENTITY["GIT_AUTHOR_EMAIL"])


@dataclass(frozen=True)
class Authorship:
    author: Identity
    co_authors: tuple[Identity, ...] = ()
    sign_off: bool = False

    def is_own(self, email: str) -> bool:
        """Whether this is boardbot's address, now or earlier. A renamed App keeps its id."""
        ours, theirs = (re.sub(r"^(\d+)\+.*@", r"\1@", e) for e in (self.author.email, email))
        return theirs in (ours, LOCAL.email)

    def credited(self, message: str, *others: Identity) -> str:
        """The message with these trailers, each once. boardbot signs off for nobody else."""
        people = {
            person.email.casefold(): person
            for person in (*co_authors_in(message), *others, *self.co_authors)
            if person.email and not self.is_own(person.email)
        }
        trailers = [f"Co-authored-by: {person}" for person in people.values()]
        if self.sign_off or is_signed_off(message):
            trailers.append(f"Signed-off-by: {self.author}")
        text = without_credits(message)
        _, gap, last = text.rpartition("\n\n")
        has_trailers = gap and all(map(_TRAILER.fullmatch, last.split("\n")))
        return "\n".join([text, *([] if has_trailers else [""]), *trailers]).strip() + "\n"


def co_authors_in(message: str) -> list[Identity]:
    credits = _CREDIT.findall(message)
    return [Identity(name.strip(), email) for kind, name, email in credits if kind[0] in "Cc"]


def is_signed_off(message: str) -> bool:
    return any(kind[0] in "Ss" for kind, _, _ in _CREDIT.findall(message))


def without_credits(message: str) -> str:
    return _CREDIT.sub("", message).strip()
