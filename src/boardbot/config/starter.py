"""The files that `boardbot init` writes: an issue form for each type, and a commented config."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from boardbot.tickets.issue_form import HEADINGS
from boardbot.tickets.layouts import LAYOUTS
from boardbot.tickets.model.values import Mode, TicketType

Element = dict[str, Any]

_CONFIG = """\
# Settings for boardbot. Every key is optional, and changes count once on the default branch.

# seven: Backlog, To Do, In Progress, Pending Action, In Review, Done, Discarded.
# five: Backlog, Todo, In Progress, Review, Done.
layout: {layout}

# Where an issue by someone with write access lands. In Backlog it waits for /start;
# in {starting} an agent starts by itself. Anyone else's issue always lands in Backlog.
default_column: {column}

# developer and maintainer go straight to the code; explorer plans first.
profile: {profile}

# merged keeps a ticket in review until its pull request has merged.
# signed_off makes it Done at /approve, with the pull request left open.
done_when: merged

# Delete a ticket's branch once its pull request has merged.
merge:
  delete_branch: true

# Put before every label that boardbot reads or writes, if you already use names such as `todo`.
{prefix}

# Who answers checkpoints. Default: everyone with write access.
# approvers: [LOGIN, ORG/TEAM]

# Shell commands for the sandbox: `setup` runs before the agent, `verify` must pass before a push.
{setup}
{verify}

# Recommended: have a fresh, read-only conversation judge each change before a person is asked.
# It costs one more run, or three if it finds something. AGENT or AGENT/MODEL picks who.
# self_review: true
# self_review_agent: codex

# Pushed code runs in your CI, with its secrets. This holds every push until a person has seen it.
# push: after_approval

# limits:
#   ticket_usd: 5
#   daily_usd: 50

# Open a ticket in Backlog when a workflow fails on the default branch.
# intake:
#   rules:
#     - name: red-builds
#       source: failed_workflow
#       column: Backlog
"""


def starter_config(
    *,
    layout: str,
    auto_start: bool,
    profile: str,
    label_prefix: str,
    setup: Sequence[str] = (),
    verify: Sequence[str] = (),
) -> str:
    starting = "To Do" if LAYOUTS[layout].claims_from_queue else "In Progress"
    quoted = json.dumps(label_prefix or "bot:", ensure_ascii=False)
    return _CONFIG.format(
        layout=layout,
        starting=starting,
        column=starting if auto_start else "Backlog",
        profile=profile,
        prefix=f"{'' if label_prefix else '# '}label_prefix: {quoted}",
        setup=_commands("setup", setup) or "# setup: npm ci",
        verify=_commands("verify", verify) or "# verify: npm test",
    )


def _commands(key: str, commands: Sequence[str]) -> str:
    listed = yaml.safe_dump(list(commands), allow_unicode=True, width=10_000)
    return f"{key}:\n{textwrap.indent(listed, '  ').rstrip()}" if commands else ""


def issue_forms() -> dict[str, str]:
    """The files for `.github/ISSUE_TEMPLATE`, by name.

    The type is a field, not a label: GitHub leaves out a label that the repository lacks.
    """
    files = {}
    for kind, (about, elements) in _forms().items():
        chosen = _element("dropdown", "type", "", required=True, options=[kind.value], default=0)
        form = {"name": f"Agent {kind}", "description": about, "body": [*elements, chosen]}
        files[f"boardbot-{kind}.yml"] = yaml.safe_dump(
            form, sort_keys=False, allow_unicode=True, width=100
        )
    return files


def _forms() -> dict[TicketType, tuple[str, list[Element]]]:
    columns, modes = ["Backlog", "To Do", "In Progress"], [mode.value for mode in Mode]
    column = _element("dropdown", "column", "Backlog starts no agent.", options=columns)
    mode = _element("dropdown", "mode", "All but auto wait for a plan's approval.", options=modes)
    settings = [
        _element("input", "repo", "OWNER/NAME, if the agent is to work in another repository."),
        _element("input", "base", "Default: the repository's default branch."),
        _element("input", "agent", "One of the agents that this boardbot has."),
        _element("input", "model", "As the agent names it."),
        _element("input", "thinking", "The thinking level, as the agent names it."),
    ]
    command = [
        _element("input", "command", "A skill or slash command, or repo-report.", required=True),
        _element("textarea", "arguments", "What the command is given."),
    ]
    loop = [
        _element("input", "schedule", "A cron line, such as `0 9 * * mon-fri`.", required=True),
        _element("input", "zone", "Such as Europe/Berlin. Default: UTC."),
        _element("textarea", "steps", "A list, each a prompt or a /command.", required=True),
    ]
    goal = [
        _element("textarea", "objective", "What must be true in the end.", required=True),
        _element("input", "check", "Exits with 0 once it is met. Without one, the agent judges."),
        _element("input", "rounds", "How many rounds before a person is asked."),
    ]

    def request(about: str) -> Element:
        return _element("textarea", "request", about, required=True)

    return {
        TicketType.TASK: (
            "Work for an agent, ending in a pull request or an answer.",
            [request("What is wanted, and how to tell that it is done."), column, mode, *settings],
        ),
        TicketType.EPIC: (
            "A container that follows its sub-issues.",
            [request("What the sub-issues add up to. Add them once this is open."), column],
        ),
        TicketType.COMMAND: (
            "Run one of the repository's skills or slash commands.",
            [*command, column, mode, *settings],
        ),
        TicketType.LOOP: ("Recurring work, on a schedule.", [*loop, column, *settings]),
        TicketType.GOAL: ("Rounds of work until an objective is met.", [*goal, column, *settings]),
        TicketType.CHAT: (
            "Talk about the repository. The agent changes nothing.",
            [request("Your first message. Each comment gets an answer too."), *settings],
        ),
    }


def _element(kind: str, key: str, about: str, *, required: bool = False, **more: Any) -> Element:
    attributes = {"label": HEADINGS[key][0]} | ({"description": about} if about else {}) | more
    element = {"type": kind, "id": key, "attributes": attributes}
    return element | ({"validations": {"required": True}} if required else {})
