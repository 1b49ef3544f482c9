"""Every comment that boardbot posts. A body depends on nothing but the arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from boardbot.checkpoints.comment import checkpoint_comment, input_comment
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import Document, paragraphs
from boardbot.messages.links import Site
from boardbot.messages.replies import reply
from boardbot.messages.status_comment import status_comment
from boardbot.tickets import view
from boardbot.tickets.effects import Answer
from boardbot.tickets.model.checkpoints import Checkpoint, InputRequest
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy

__all__ = ["ManagedComment", "answer", "config_problem", "managed_comments", "reply"]

_MAX_QUESTION = 200


@dataclass(frozen=True)
class ManagedComment:
    """A comment that is kept up to date."""

    key: str
    body: str
    ask: int | str | None = None  # the checkpoint or input request that is answered here
    settled: bool = False  # it belongs to one that is answered or withdrawn
    # The body with its mentions. Only the first posting has them, so no edit notifies again.
    first_body: str | None = None


def managed_comments(
    ticket: Ticket, policy: Policy, site: Site, archived: Sequence[Checkpoint] = ()
) -> list[ManagedComment]:
    """The comments that boardbot keeps up to date, as they should read now and in posting order.

    Of the ticket's archived checkpoints, only those given are rendered.
    """

    def split(
        document: Document, key: str, name: str, ask: Checkpoint | InputRequest | None = None
    ) -> list[ManagedComment]:
        first, *rest = document.parts(name, site.page_url(ticket.id))
        settled = ask is not None and ask.outcome is not None
        return [
            ManagedComment(key, first, ask.id if ask else None, settled),
            *(
                ManagedComment(f"{key}-part-{n}", body, None, settled)
                for n, body in enumerate(rest, 2)
            ),
        ]

    has_status = ticket.display.has_status_comment and view.is_shown(ticket)
    found = (
        split(status_comment(ticket, policy, site).whole, "status", "Status") if has_status else []
    )
    for checkpoint in (*archived, *ticket.review.checkpoints):
        key, name = f"checkpoint-{checkpoint.id}", checkpoint.kind.title()
        parts = split(checkpoint_comment(checkpoint, ticket, policy, site), key, name, checkpoint)
        if checkpoint.mentions:
            document = checkpoint_comment(checkpoint, ticket, policy, site, mentions=True)
            parts[0] = replace(parts[0], first_body=split(document, key, name)[0].body)
        found += parts
    for request in ticket.review.inputs:
        document = input_comment(request, ticket, policy)
        found += split(document, f"input-{request.id}", "Input needed", request)
    return found


def checkpoint_number(key: str) -> int | None:
    """The checkpoint that the managed comment with this key shows, if any."""
    found = re.match(r"checkpoint-(\d+)", key)
    return int(found[1]) if found else None


def answer(effect: Answer, site: Site) -> list[str]:
    document = Document()
    if effect.to:
        # Outside a thread, other comments may have come between the question and its answer.
        asked = "" if effect.thread else escape.plain(_last_words(effect.question), _MAX_QUESTION)
        document.say(asked and f"> {asked}", f"@{effect.to}")
    else:
        document.say("### The agent’s answer")
    document.fold(
        "", sanitize.blocks(effect.text) or ["The agent changed nothing, and said nothing."]
    )
    return document.parts("The agent’s answer")


def _last_words(question: str) -> str:
    """A question on one line, without whatever it quotes."""
    return " ".join(line for line in question.splitlines() if not line.lstrip().startswith(">"))


def config_problem(problem: str, path: str, commit: str, site: Site) -> tuple[str, str]:
    """The title and body of an issue about a config that cannot be used."""
    file = escape.link(escape.code(path), site.file_url(commit, path))
    body = paragraphs(
        f"boardbot cannot use {file} as of commit {escape.code(commit[:7])}:",
        escape.fence(escape.clip(problem, 8000)),
        "The last good config stays in force until this is put right on the default branch.",
    )
    return escape.clip(f"boardbot cannot use {escape.one_line(path)}", 256), body
