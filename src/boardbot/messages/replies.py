"""Renders a reply: fills the words of its notice with escaped parameters and shared phrases."""

import re
from collections import defaultdict
from itertools import accumulate

from boardbot.checkpoints import questions
from boardbot.checkpoints.choices import choices
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import paragraphs
from boardbot.messages import pauses, phrases, status_comment
from boardbot.messages.links import Site
from boardbot.messages.status_line import status_line
from boardbot.tickets import notices, view
from boardbot.tickets.commands import typed
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands
from boardbot.tickets.rules.answers import asks

_AS_CODE = ("given", "typed", "field", "repo", "wanted", "base")
_ENTERED_ROOM = 60_000
_LOGIN = re.compile(r"[\w-]+", re.ASCII)


def reply(effect: Reply, ticket: Ticket | None, policy: Policy, site: Site) -> str:
    body = filled(notices.NOTICES[effect.notice].words, effect, ticket, policy, site)
    # A mention, as whoever dragged a card is not looking at the issue.
    is_addressed = _LOGIN.fullmatch(effect.to) and effect.notice != notices.AnsweredOnPage.kind
    return f"@{effect.to} {body}" if is_addressed else body


def filled(words: str, effect: Reply, ticket: Ticket | None, policy: Policy, site: Site) -> str:
    placeholders = defaultdict(str, _placeholders(effect, ticket, policy, site))
    return words.replace("`/", "`" + typed("", policy)).format_map(placeholders).strip()


def _entered(about: dict[str, str], ticket: Ticket | None) -> str:
    """What a page's form held: each answer under its question, or else its text."""
    named = about["text"] if about["command"] == commands.INPUT.name else about["checkpoint_id"]
    ask = next((each for each in asks(ticket) if str(each.id) == named), None) if ticket else None
    blocks = (
        questions.answer_blocks(ask) if ask else sanitize.quotation(about["text"], as_typed=True)
    )
    fit = sum(size <= _ENTERED_ROOM for size in accumulate(map(len, blocks)))
    return paragraphs(*blocks[:fit], "*The rest is on the ticket’s page.*" if blocks[fit:] else "")


def _placeholders(
    effect: Reply, ticket: Ticket | None, policy: Policy, site: Site
) -> dict[str, str]:
    about = defaultdict(str, effect.about)
    approvers = phrases.approvers(ticket, policy)
    open_ids = [escape.code(name.strip()) for name in about["open"].split(",") if name]
    input_usage = phrases.command(commands.INPUT, policy, commands.INPUT.argument)
    again = commands.INPUT if about["id"] else commands.ANSWER
    found = {key: escape.plain(value, 1000) for key, value in about.items()}
    found |= {key: escape.code(about[key], 100) for key in _AS_CODE}
    found |= {key: escape.code(typed(about[key], policy)) for key in ("first", "second", "command")}
    found |= {
        "to": phrases.person(effect.to),
        "command": found["command"] if about["command"] else "That",
        "commit": phrases.commit(about["commit"], site),
        "approvers": approvers,
        "people": phrases.series([*map(phrases.mention, about["people"].split())]),
        "who": "anyone with write access" if about["who"] == "write" else approvers,
        "columns": phrases.series(policy.board.column_names, "or"),
        "settled": f"That was already answered by {phrases.person(about['by'])}"
        if about["by"]
        else "That is already settled",
        "faults": questions.faults(effect.faults),
        "again": phrases.command(again, policy, about["id"]),
        "unknown_input": f"No input request is called {found['given']}."
        if about["given"]
        else "That names no input request.",
        "open_inputs": f"Use {input_usage} with {phrases.series(open_ids, 'or')}."
        if open_ids
        else "None is open on this ticket.",
        "text": sanitize.quoted(sanitize.prose(escape.clip(about["text"], 4000)))
        if about["text"]
        else "",
        "entered": _entered(about, ticket) if effect.notice == notices.AnsweredOnPage.kind else "",
        "table": phrases.command_table(policy),
    }
    return (_about_ticket(ticket, policy, site) if ticket else {}) | found


def _about_ticket(ticket: Ticket, policy: Policy, site: Site) -> dict[str, str]:
    checkpoint, name, offered = ticket.checkpoint, "the latest checkpoint", ""
    if checkpoint:
        offered = f" It takes:\n\n{choices(checkpoint, ticket, policy)}"
        if checkpoint.questions:
            offered += f"\n- {phrases.command(commands.ANSWER, policy)} answers the questions"
        if checkpoint.posted:
            url = site.comment_url(ticket.issue.number, checkpoint.posted.comment_id)
            name = escape.link(name, url)
    state = status_line(ticket, policy, site)
    if ticket.stage is Stage.DONE and not ticket.merged and not ticket.code.merge:
        state += " Reopening the issue returns it to review."
    answers = [phrases.command(c, policy) for c in (commands.APPROVE, commands.REQUEST_CHANGES)]
    column = view.column(ticket, policy)
    start = phrases.command(commands.START, policy)
    waits = f" The ticket waits in Backlog until someone says {start}."
    return {
        "column": column,
        "where": f"in **{column}**" if view.is_shown(ticket) else "off the board",
        "waits": waits if ticket.stage is Stage.PARKED else "",
        "checkpoint": name,
        "choices": offered,
        "status_line": state,
        "pause": pauses.reply(site.pause, ticket),
        "next": f"{phrases.series(answers, 'or')} answers {name}." if checkpoint else state,
        "waiting": paragraphs(
            *status_comment.waiting_lists(ticket, site), status_comment.facts(ticket, policy, site)
        ),
        "fresh": escape.link(
            "open a new issue from this one", status_comment.new_issue_url(ticket, site)
        ),
    }
