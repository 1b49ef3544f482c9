"""One ticket, driven through `decide` in the words of what people and agents do."""

from datetime import UTC, datetime, timedelta

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.access import Actor
from boardbot.tickets.commands import Command
from boardbot.tickets.decide import decide
from boardbot.tickets.effects import React, Reply, ToolResult
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.ticket import Issue
from boardbot.tickets.model.values import IssueText, Posted, Work
from boardbot.tickets.notices import NOTICES
from boardbot.tickets.policy import Policy

START = datetime(2026, 1, 1, 12, tzinfo=UTC)
ISSUE = Issue(repository_id=1, number=7, id=70, node_id="I", author="author", created_at=START)
TEXT = IssueText(title="Add a cart total", body="Sum the items.")
PULL = Pull(repository_id=1, number=8, url="https://github.example/acme/shop/pull/8")
A, B = Work(commit="a" * 40), Work(commit="b" * 40)

AUTHOR = Actor(login="author", can_write=True)
APPROVER = Actor(login="approver", can_write=True)
WRITER = Actor(login="writer", can_write=True)
REVIEWER = Actor(login="reviewer", teams=frozenset({"acme/leads"}))  # approves, cannot write
STRANGER = Actor(login="stranger")
BOT = Actor(login="stale[bot]", is_bot=True, can_write=True)
AUTOMATION = Actor(login="github-project-automation[bot]", is_bot=True)
APPROVERS = ("approver", "author", "acme/leads")


class TicketDriver:
    def __init__(self, *labels, by=AUTHOR, opening=None, **policy):
        self.policy = Policy(**{"approvers": APPROVERS} | policy)
        self.now, self.comment_id, self.ticket, self.effects = START, 0, None, []
        self.facts = {"agents": ("claude", "codex")}
        facts = self.facts | {"text": TEXT} | (opening or {})
        self.apply(e.Opened(at=START, by=by, issue=ISSUE, labels=labels, **facts))

    def apply(self, event):
        decision = decide(self.ticket, event, self.policy)
        self.ticket, self.effects = decision.ticket, decision.effects
        return self

    def send(self, kind, **details):
        self.now += timedelta(seconds=10)
        facts = self.facts if issubclass(kind, e.UserEvent) else {}
        return self.apply(kind(**{"at": self.now} | facts | details))

    def wait(self, **delta):
        self.now += timedelta(**delta)
        return self.send(e.Tick)

    def label(self, name, by=APPROVER, **facts):
        return self.send(e.Labeled, by=by, label=name, **facts)

    def drag(self, column, by=APPROVER, **facts):
        return self.send(e.Dragged, by=by, column=column, **facts)

    def close(self, by=APPROVER, completed=True, **facts):
        return self.send(e.Closed, by=by, completed=completed, **facts)

    def reopen(self, by=APPROVER, **facts):
        return self.send(e.Reopened, by=by, **facts)

    def say(self, *lines, by=APPROVER, **facts):
        self.comment_id += 1
        parts = [line.removeprefix("/").partition(" ") for line in lines]
        commands = tuple(Command(name=name, text=text) for name, _, text in parts)
        source = e.Source(kind="comment", id=self.comment_id)
        return self.send(e.Commanded, **{"by": by, "source": source, "commands": commands} | facts)

    def tick(self, *boxes, on=None, by=APPROVER, **facts):
        ticked = tuple(e.Box(question=question, option=option) for question, option in boxes)
        comment_id = (on or self.ticket.review.checkpoints[-1]).posted.comment_id
        return self.send(e.CommentChanged, by=by, comment_id=comment_id, ticked=ticked, **facts)

    def pull(self, state, **details):
        return self.send(e.PullChanged, pull=PULL.model_copy(update={"state": state}), **details)

    def post(self):
        """boardbot's new comments appear on the issue."""
        effects = self.effects
        for ask in filter(None, [self.ticket.checkpoint, *self.ticket.review.inputs]):
            if ask.posted is None:
                self.comment_id += 1
                posted = Posted(comment_id=self.comment_id, at=self.now)
                self.apply(e.AskPosted(at=self.now, ask=ask.id, posted=posted))
        self.effects = effects
        return self

    def claim(self, **details):
        return self.send(e.Claimed, **details)

    def agent(self, kind, **details):
        return self.send(kind, fence=self.ticket.agent.run.fence, **details)

    def running(self):
        if not self.ticket.agent.run and not self.claim().ticket.agent.run:
            self.say("/start").claim()
        return self

    def end(self, **details):
        return self.running().agent(e.RunEnded, **{"summary": "Added."} | details).post()

    def push(self):
        work = self.ticket.code.pending_push.work
        return self.send(e.Published, commit=work.commit, work=work, pull=PULL).post()

    def finish(self, work=A):
        return self.end(work=work).push()

    def ask(self, purpose=Purpose.ACTION, **details):
        checkpoint = Checkpoint(purpose=purpose, text="May I?", **details)
        return self.running().agent(e.Raised, checkpoint=checkpoint).end()

    @property
    def labels(self):
        return view.labels(self.ticket, self.policy)

    @property
    def shows(self):
        return view.stage_label(self.ticket)

    @property
    def column(self):
        return view.column(self.ticket, self.policy)

    @property
    def purpose(self):
        return self.ticket.checkpoint.purpose if self.ticket.checkpoint else None

    @property
    def replies(self):
        return [NOTICES[effect.notice] for effect in self.effects if isinstance(effect, Reply)]

    @property
    def reactions(self):
        return [effect.accepted for effect in self.effects if isinstance(effect, React)]

    @property
    def tool_failed(self):
        return next(effect.is_error for effect in self.effects if isinstance(effect, ToolResult))

    @property
    def told(self):
        return [(note.kind, note.text) for note in self.ticket.agent.notes]
