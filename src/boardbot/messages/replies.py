"""Replies to what a person did. Each refusal names its cause, and what to do instead."""

import re
from collections import defaultdict

from boardbot.checkpoints import questions
from boardbot.checkpoints.choices import choices
from boardbot.markdown import escape, sanitize
from boardbot.markdown.document import paragraphs
from boardbot.messages import phrases, status_comment, ticket_types
from boardbot.messages.links import Site
from boardbot.messages.status_line import situation
from boardbot.tickets import view
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy

_STAYS = "The ticket stays in {column}."
# A command in backticks is given the repository's prefix; `_fillings` has the names in braces.
_SENTENCES = ticket_types.SENTENCES | {
    Notice.MOVE_NEEDS_WRITE: (
        f"Moving a ticket takes write access. {_STAYS} Someone who has it can move the card, "
        "or say `/start`."
    ),
    Notice.MOVE_NEEDS_APPROVER: (
        f"Moving a ticket to Done signs it off, which is for {{approvers}}. {_STAYS} "
        "They can say `/approve`."
    ),
    Notice.MOVE_WHILE_RUNNING: f"An agent is working on this. {_STAYS} Say `/stop` first.",
    Notice.MOVE_WHILE_WAITING: f"A checkpoint is waiting for an answer. {_STAYS}{{choices}}",
    Notice.MOVE_NOT_BY_HAND: (
        f"On this board, cards are not moved to {{wanted}} by hand. {_STAYS} Use `/start` to have "
        "it worked on, `/approve` to sign finished work off, or `/reject` to end it."
    ),
    Notice.MOVE_UNKNOWN_COLUMN: (
        f"{{wanted}} is not one of boardbot’s columns. {_STAYS} Move it to {{columns}}, "
        "or use `/start` or `/park`."
    ),
    Notice.PUT_BACKS_PAUSED: (
        "Something keeps moving this ticket, perhaps another automation, so boardbot stops putting "
        "it back for {minutes} minutes. Its labels and card may be wrong until then: `/status` "
        "says where it stands."
    ),
    Notice.REJECTED_IS_FINAL: "This ticket was rejected, which is final. To try again, {fresh}.",
    Notice.ON_THE_PARENT: "This is a subtask. Comment on #{parent}, where its decisions are made.",
    Notice.BRANCH_MOVED: (
        "The branch has moved to {commit} since it was shown, so nothing was approved or merged. "
        "Look at the new checkpoint, then say `/approve` or `/merge` again."
    ),
    Notice.STALE_ANSWER: (
        "That came before the latest checkpoint, or was about an older commit, so it decides "
        "nothing. Read {checkpoint}, then answer again.{choices}"
    ),
    Notice.READ_ONLY: "{command} is for {who}, so this is read-only for you. Nothing changed.",
    Notice.OWN_REQUEST: (
        "Here, a ticket’s author cannot answer for it (`exclude_requester`). "
        "{command} is for {approvers}."
    ),
    Notice.NOTHING_WAITING: "No checkpoint is waiting, so {command} did nothing. {situation}",
    Notice.ALREADY_ANSWERED: "{settled}, and the first answer wins. `/status` says what is next.",
    Notice.AGENT_IS_RUNNING: (
        "An agent is working on this, so {command} did nothing. Wait for its checkpoint, "
        "or say `/stop` first."
    ),
    Notice.NOT_RUNNING: "No agent is running, so there is nothing to stop. {situation}",
    Notice.ALREADY_THERE: "This ticket is already in {column}. {situation}",
    Notice.ANSWER_THE_CHECKPOINT: (
        "This ticket is waiting at {checkpoint}, which {command} does not answer.{choices}"
    ),
    Notice.SUPERSEDED: (
        "{command} reached boardbot after a later decision, so it did nothing. "
        "Say it again if you still mean it."
    ),
    Notice.NOT_A_CONFIRMATION: (
        "`/deny` answers a Confirmation, and {checkpoint} is not one.{choices}"
    ),
    Notice.NOT_QUESTIONS: "`/answer` is for Questions, and {checkpoint} asks none.{choices}",
    Notice.NOT_FINISHED: (
        "The work is not finished, so {command} did nothing. Answer {checkpoint} first.{choices}"
    ),
    Notice.NOTHING_TO_MERGE: (
        "This ticket has no open pull request to merge. `/approve` signs work off without one."
    ),
    Notice.ALREADY_MERGED: (
        "The pull request is already merged, so {command} did nothing. To change more, {fresh}."
    ),
    Notice.ALREADY_MERGING: "A merge is already under way, and `/stop` calls it off. {situation}",
    Notice.BAD_ANSWERS: (
        "The answer is not complete yet.\n\n{faults}\n\n"
        "Everything else is kept. Send just these with {again}, or use the boxes."
    ),
    Notice.UNKNOWN_INPUT: "{unknown_input} {open_inputs}",
    Notice.FEEDBACK_REQUIRED: (
        "Feedback is required, so that the agent knows what to change. Put it after the command, "
        "as in `/request-changes add a test for an empty cart`."
    ),
    Notice.TWO_DECISIONS: (
        "{first} and {second} are two different decisions, so neither was carried out. "
        "Send the one that you mean in a new comment."
    ),
    Notice.NOT_AN_APPROVAL: (
        "That is not an approval, and takes none back, so nothing changed. Use "
        "`/request-changes FEEDBACK` to send work back, or `/stop` to call off a run or a merge."
    ),
    Notice.DID_YOU_MEAN: (
        "{typed} is not a command, so nothing was done. Did you mean {command}? "
        "Send it in a new comment."
    ),
    Notice.UNKNOWN_COMMAND: "{typed} is not a command. `/help` lists them.",
    Notice.TOO_MANY_COMMANDS: (
        "One comment takes at most {limit} commands, so none was carried out. "
        "Send them in several comments."
    ),
    Notice.EDITED_COMMAND: (
        "This comment was edited, and an edited comment never runs a command. "
        "Send the command again in a new comment."
    ),
    Notice.COULD_NOT_CHECK: (
        "GitHub would not tell boardbot what it must know to act on that, so nothing was done: "
        "{cause}. Try again once that is put right."
    ),
    Notice.COULD_NOT_CREATE: "GitHub refused the agent’s new issue “{title}”: {cause}.",
    Notice.STILL_IN_MERGE_QUEUE: (
        "The merge is called off, but the pull request may still be in the merge queue: {cause}. "
        "Take it out by hand, or it may merge."
    ),
    Notice.SET_USAGE: (
        "`/set` takes `KEY=VALUE`, as in `/set mode=plan_required`. The keys are: {valid}."
    ),
    Notice.UNKNOWN_FIELD: "There is no field {given}. `/set KEY=VALUE` takes these keys: {valid}.",
    Notice.BAD_FIELD_VALUE: (
        "{field} cannot be {given}. It takes: {valid}. Put it right with `/set KEY=VALUE`.{waits}"
    ),
    Notice.FIELD_NEEDS_WRITE: (
        "Setting {field} takes write access, so that label changes nothing. "
        "Someone who has it can use `/set KEY=VALUE`."
    ),
    Notice.FIELD_IS_FIXED: "{field} cannot change once work has begun. To work elsewhere, {fresh}.",
    Notice.REPO_NOT_INSTALLED: (
        "boardbot is not installed on {repo}, or there is no such repository. Install it there "
        "or name another with `/set repo=OWNER/NAME`.{waits}"
    ),
    Notice.REPO_NEEDS_WRITE: (
        "Starting, steering or signing off work in {repo} takes write access there too, so "
        "nothing changed. Ask someone who has it."
    ),
    Notice.REPO_IS_PRIVATE: (
        "{repo} is private and this issue is public, so the work would be reported in public. "
        "Open the issue in a private repository instead."
    ),
    Notice.REQUEST_IS_FROZEN: (
        "The agent will not see this edit: the request froze when the ticket left Backlog. "
        "Add a comment for its next turn, use `/request-changes FEEDBACK` at a checkpoint, or "
        "`/park` and then `/start` to begin from the new text."
    ),
    Notice.ANSWERED_ON_PAGE: "{to} chose {command} on the ticket’s page.\n\n{text}",
    Notice.STATUS: "This ticket is {where}. {situation}\n\n{waiting}",
    Notice.HELP: (
        "Start a line of a new comment with one of these.\n\n{table}\n\n"
        "Approvers here: {approvers}. Writers: anyone with write access."
    ),
    Notice.NOT_A_TICKET: (
        "This is not a ticket yet. Someone with write access can say `/start` "
        "to hand it to an agent."
    ),
}
_AS_CODE = ("given", "typed", "field", "repo", "wanted", "base")
_LOGIN = re.compile(r"[\w-]+", re.ASCII)


def reply(effect: Reply, ticket: Ticket | None, policy: Policy, site: Site) -> str:
    sentence = _SENTENCES[effect.notice].replace("`/", "`" + phrases.typed("", policy))
    fillings = defaultdict(str, _fillings(effect, ticket, policy, site))
    body = sentence.format_map(fillings).strip()
    # The one deliberate mention: whoever dragged a card is not looking at the issue.
    is_addressed = _LOGIN.fullmatch(effect.to) and effect.notice is not Notice.ANSWERED_ON_PAGE
    return f"@{effect.to} {body}" if is_addressed else body


def _fillings(effect: Reply, ticket: Ticket | None, policy: Policy, site: Site) -> dict[str, str]:
    about = defaultdict(str, effect.about)
    approvers = phrases.approvers(ticket, policy)
    open_ids = [escape.code(name.strip()) for name in about["open"].split(",") if name]
    again = f"input {about['id'] or 'ID'}" if about["command"] == "input" else "answer"
    found = {key: escape.plain(value, 1000) for key, value in about.items()}
    found |= {key: escape.code(about[key], 100) for key in _AS_CODE}
    found |= {key: phrases.command(about[key], policy) for key in ("first", "second")}
    found |= {
        "to": phrases.person(effect.to),
        "command": phrases.command(about["command"], policy) if about["command"] else "That",
        "commit": phrases.commit(about["commit"], site),
        "approvers": approvers,
        "who": "anyone with write access" if about["who"] == "write" else approvers,
        "columns": phrases.series(policy.board.column_names, "or"),
        "settled": f"{phrases.person(about['by'])} has already answered"
        if about["by"]
        else "That is already settled",
        "faults": questions.faults(effect.faults),
        "again": phrases.command(again, policy),
        "unknown_input": f"No input request is called {found['given']}."
        if about["given"]
        else "That names no input request.",
        "open_inputs": f"Use {phrases.command('input ID CHOICE', policy)} with "
        f"{phrases.series(open_ids, 'or')}."
        if open_ids
        else "None is open on this ticket.",
        "text": sanitize.quoted(sanitize.prose(escape.clip(about["text"], 4000)))
        if about["text"]
        else "",
        "table": phrases.command_table(policy),
    }
    return (_about_ticket(ticket, policy, site) if ticket else {}) | found


def _about_ticket(ticket: Ticket, policy: Policy, site: Site) -> dict[str, str]:
    checkpoint, name, offered = ticket.checkpoint, "the latest checkpoint", ""
    if checkpoint:
        offered = f" It takes:\n\n{choices(checkpoint, ticket, policy)}"
        if checkpoint.questions:
            offered += f"\n- {phrases.command('answer', policy)} answers the questions"
        if checkpoint.posted:
            url = site.comment_url(ticket.issue.number, checkpoint.posted.comment_id)
            name = escape.link(name, url)
    stands = situation(ticket, policy, site)
    if ticket.stage is Stage.DONE and not ticket.merged and not ticket.code.merge:
        stands += " Reopening the issue returns it to review."
    column = view.column(ticket, policy)
    waits = f" The ticket waits in Backlog until someone says {phrases.command('start', policy)}."
    return {
        "column": column,
        "where": f"in **{column}**" if view.is_shown(ticket) else "off the board",
        "waits": waits if ticket.stage is Stage.PARKED else "",
        "checkpoint": name,
        "choices": offered,
        "situation": stands,
        "waiting": paragraphs(
            *status_comment.waiting_lists(ticket, site), status_comment.facts(ticket, policy, site)
        ),
        "fresh": escape.link(
            "open a new issue from this one", status_comment.new_issue_url(ticket, site)
        ),
    }
