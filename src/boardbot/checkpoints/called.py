"""The line of a checkpoint that says who was told of it, and that mentions them."""

from collections.abc import Callable, Sequence

from boardbot.messages import phrases
from boardbot.tickets.model.checkpoints import Checkpoint


def called_line(checkpoint: Checkpoint, *, mentions: bool) -> str:
    called = checkpoint.call.called if checkpoint.call else None
    if called is None:
        return ""
    said = []
    if called.requested:
        said.append(f"Review requested from {_named(called.requested)}.")
    if called.mentioned:
        names = _named(called.mentioned, phrases.mention if mentions else phrases.person)
        said.append(f"Notified: {names}.")
    if called.unreachable:
        said.append(
            f"Could not notify {_named(called.unreachable)}: check the spelling under `reviewers`, "
            "and their access to this repository."
        )
    elif called.as_admins or not called.names:
        who = "Nobody else" if called.names else "Nobody"
        said.append(f"{who} was found to notify: set `reviewers` in `.github/boardbot.yml`.")
    return " ".join(said)


def _named(names: Sequence[str], style: Callable[[str], str] = phrases.person) -> str:
    return phrases.series([*map(style, names)])
