"""What the pages say of a ticket, mostly in sections of boardbot's comments."""

import re
from dataclasses import replace

from boardbot.checkpoints.changed_files import FILES_TITLE, RESOLUTION_TITLE
from boardbot.checkpoints.comment import DIFF_TITLE, checkpoint_subject
from boardbot.checkpoints.plans import DIAGRAM_TITLE
from boardbot.checkpoints.reviewers import reviewers_line
from boardbot.markdown.document import Document
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.messages.replies import filled
from boardbot.messages.status_comment import status_comment
from boardbot.tickets import notices
from boardbot.tickets.effects import Reply
from boardbot.tickets.landing_wait import LandingWait, landing_wait
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

_WAITS: dict[LandingWait, str] = {
    "turn": "behind pull request #{behind}",
    "update": "being updated",
    "checks": "waiting for checks",
    "reviews": "waiting for required reviews",
    "protection": "held by branch protection",
    "queue": "in the merge queue",
    "github": "merging",
    "merge_command": "not merged",
}
_FOR_COMMENTS = re.compile(r" ?\{(?:choices|next|status_line|waits)\}")
_REFUSALS: dict[type[notices.Notice], str] = {
    notices.FeedbackRequired: "Feedback is required. Say what the agent should change.",
    notices.QuestionRequired: "Type your question.",
    notices.AgentIsRunning: "An agent is working on this. Wait for it, or stop the run first.",
    notices.AnswerTheCheckpoint: "A checkpoint is waiting. Answer that instead.",
    notices.NothingWaiting: "No checkpoint is waiting.",
    notices.NotAConfirmation: "Only a Confirmation can be denied.",
    notices.NotQuestions: "The checkpoint asks no questions.",
    notices.BadAnswers: "The answer is not complete yet.",
    notices.UnknownInput: "That input request is no longer open.",
    notices.OwnRequest: "A ticket’s author cannot answer for it. That is for {approvers}.",
    notices.RepoNotInstalled: "boardbot is not installed on {repo}, or it does not exist.",
    notices.Superseded: "A later decision came first. Send it again if you still mean it.",
    notices.BranchMoved: (
        "The branch has moved to {commit} since it was shown, so nothing was approved or "
        "merged. Look at the new change, then answer again."
    ),
    notices.TypeIsFixed: (
        "The type cannot change while the ticket is under way. Stop any run, and park it first."
    ),
}


def subject(
    checkpoint: Checkpoint,
    ticket: Ticket,
    policy: Policy,
    site: Site,
    *,
    unfolded: bool = False,
    shows_code: bool = True,
) -> Document:
    """What a checkpoint is about, less any Mermaid diagram, which the page cannot draw."""
    section = checkpoint_subject(checkpoint, ticket, policy, site)
    code = (FILES_TITLE, DIFF_TITLE)
    left_out = (DIAGRAM_TITLE, *(() if shows_code else (*code, RESOLUTION_TITLE)))
    folds = [fold for fold in section.folds if fold.title not in left_out]
    if unfolded or checkpoint.outcome is None:  # whatever the page does not show in a better way
        has_page = bool(checkpoint.plan and checkpoint.plan.html)
        folds = [replace(f, is_open=not has_page and f.title not in code) for f in folds]
    # Or it would pass for the whole change, which the page shows too.
    folds = [replace(f, title="What this push adds") if f.title == DIFF_TITLE else f for f in folds]
    return Document(section.top, folds)


def refusal(reply: Reply, ticket: Ticket, policy: Policy, site: Site) -> str:
    """A refusal with no advice about slash commands, which are for comments."""
    notice = notices.NOTICES[reply.notice]
    words = _REFUSALS.get(notice, notice.words)
    words = _FOR_COMMENTS.sub("", words).replace("{checkpoint}", "the latest checkpoint")
    sentences = [each for each in re.split(r"(?<=\.) ", words) if "`/" not in each]
    words = re.sub(r"^\{command\}", "That", " ".join(sentences)).replace("{command}", "that")
    return filled(words, reply, ticket, policy, site)


def status(ticket: Ticket, policy: Policy, site: Site, buttons: dict[str, str]) -> Document:
    """The status comment, less its heading and what is waiting: the page has its own."""
    comment = status_comment(ticket, policy, site)
    reviewers, asked = Document(), ticket.checkpoint
    lists_them = asked and (asked.purpose is Purpose.REVIEW or asked.cause is Cause.MERGE_FAILED)
    if ticket.open_pull and not lists_them:
        reviewers.say(reviewers_line(None, ticket))
    line, *rest = comment.summary.top
    summary = Document([_naming_buttons(line, buttons, policy), *rest], comment.summary.folds)
    return summary + reviewers + comment.details


def _naming_buttons(words: str, buttons: dict[str, str], policy: Policy) -> str:
    """The words, with each command that has a button called by the button's label."""
    for name, label in buttons.items():
        typed = re.escape(phrases.command(commands.COMMANDS[name], policy))
        if name == commands.STOP.name:  # its label says all that its sentence does
            words = re.sub(rf" {typed} [^.]*\.", "", words)
        words = re.sub(rf"\bsay(s?) (?={typed})", lambda m: "presses " if m[1] else "press ", words)
        words = re.sub(typed, f"**{label}**", words)
    return words


def landing(ticket: Ticket) -> str:
    """Where an open pull request stands, in the few words that fit on a card."""
    said = ["signed off"] if ticket.review.sign_off and ticket.open_pull else []
    if wait := landing_wait(ticket):
        said.append(_WAITS[wait].format(behind=ticket.code.train and ticket.code.train.behind))
    if ticket.conflict:
        said.append("conflicts with its base")
    text = ", ".join(said)
    return text[:1].upper() + text[1:]
