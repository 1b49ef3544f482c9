"""Turns a review's comments in threads into events.

Every comment in a thread belongs to a review: GitHub makes an empty one for a reply. So they are
read once, when their review is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from boardbot.github import models
from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.commands import Command, Misreading
from boardbot.tickets.rules.commands import ASK, REQUEST_CHANGES, CommandSpec, spec_of

Review = e.Commanded | e.Remarked


@dataclass(frozen=True)
class Unfolded:
    now: list[Review]  # in the review's place
    later: list[e.Commanded]  # commands that decide nothing, each an event of its own


def unfold(
    review: Review, comments: Sequence[models.ReviewComment], typed: Sequence[e.Commanded]
) -> Unfolded:
    """Sort out a review whose `comments` hold the `typed` commands. It decides once at most.

    A decision in a thread counts as if it stood in the review's body, so it replaces the verdict.
    """
    assert review.source
    if any(REQUEST_CHANGES in _specs(event) for event in (review, *typed)):
        typed = [event for event in typed if _specs(event) != {ASK}]  # those are feedback
    commands = {event.source.id for event in typed}
    remarks = tuple(comment.id for comment in comments if comment.id not in commands)
    deciding = [event for event in typed if _decision(event)]
    source = review.source.model_copy(
        update={"inline": (*remarks, *(event.source.id for event in deciding))}
    )
    prose = review.body if isinstance(review, e.Remarked) else ""
    command = None
    if isinstance(review, e.Commanded):
        command = review.model_copy(update={"source": source})
    if deciding:
        kept = command.commands if command else ()
        if kept and kept[-1].from_verdict:
            kept, prose = kept[:-1], kept[-1].text
        misreading = command.misreading if command else None
        command = _decided_in_thread(source, kept, deciding, misreading)
    now: list[Review] = [command] if command else []
    if prose or remarks:
        said = source.model_copy(update={"inline": remarks})
        now.insert(0, e.Remarked(at=review.at, by=review.by, body=prose, source=said))
    return Unfolded(now, [event for event in typed if event not in deciding])


def _decided_in_thread(
    source: e.Source,
    in_body: tuple[Command, ...],
    deciding: Sequence[e.Commanded],
    misreading: Misreading | None,
) -> e.Commanded:
    first = deciding[0]
    every = [*in_body, *(command for event in deciding for command in event.commands)]
    decisions = [command for command in every if spec_of(command).decides]
    if other := next((each for each in decisions if each.name != decisions[0].name), None):
        both = notices.TwoDecisions(first=decisions[0].name, second=other.name)
        misreading = Misreading.of(both, prefixed=True)
    text = "\n\n".join(dict.fromkeys(each.text for each in decisions if each.text))
    commands = (
        *(command for command in every if not spec_of(command).decides),
        decisions[0].model_copy(update={"text": text}),
    )
    place = {
        "thread": first.source.thread,
        "node_id": first.source.node_id,
        # The review that GitHub makes for a reply does not say which commit its author saw.
        "commit": source.commit if source.approves else None,
    }
    return first.model_copy(
        update={
            "source": source.model_copy(update=place),
            "commands": () if misreading else commands,
            "misreading": misreading,
        }
    )


def _specs(event: Review) -> set[CommandSpec]:
    return set(map(spec_of, event.commands)) if isinstance(event, e.Commanded) else set()


def _decision(event: e.Commanded) -> bool:
    return any(spec_of(command).decides for command in event.commands)
