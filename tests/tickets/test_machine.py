"""What holds after any history: acts by anyone, late or repeated, under changing rules."""

import copy
from datetime import timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from boardbot.tickets import events as e
from boardbot.tickets import notices, tags, view
from boardbot.tickets.effects import StartRun
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import IssueText, Stage, Work
from boardbot.tickets.policy import Limits
from tests.tickets.driver import (
    APPROVER,
    AUTHOR,
    AUTOMATION,
    BOT,
    REVIEWER,
    STRANGER,
    WRITER,
    TicketDriver,
)

APPROVERS = (APPROVER, REVIEWER, AUTHOR)
TRUSTED = (*APPROVERS, WRITER)
LINES = [
    *["/approve", "/merge"] * 2,
    *["/request-changes more", "/deny", "/answer 1: a", "/answer 1: z", "/stop", "/start", "/park"],
    *["/set mode=plan_required", "/set mode=auto column=Done", "/set mode=no", "/status"],
]
one_of = st.sampled_from
actors = one_of([APPROVER] * 4 + [WRITER, REVIEWER, STRANGER, BOT, AUTOMATION])
delays = one_of([0, 0, 0, 0, 15, 45])
QUESTIONS = (Question(text="Which?", kind="one", options=("red", "blue")),)
BOOKKEEPING = {"timeline": True, "display": {"told_read_only"}}


class Watched(TicketDriver):
    """Checks each step against what it has itself seen, not against the ticket's own account."""

    def __init__(self, *labels, **options):
        self.history, self.shown, self.may_run, self.head = [], [], False, None
        super().__init__(*labels, **options)

    def apply(self, event):
        before = self.ticket
        untouched = before and before.model_dump_json()
        super().apply(event)
        assert untouched == (before and before.model_dump_json())
        self.history.append(event)
        actor = event.by if isinstance(event, e.UserEvent) else None
        self.may_run |= actor in (APPROVER, AUTHOR, WRITER)
        if before:
            self.check_step(before, self.ticket, event, actor)
        if self.ticket.stage is Stage.PARKED:
            self.may_run = False
        if isinstance(event, e.AskPosted):
            checkpoint = self.ticket.checkpoint_numbered(event.ask)
            if checkpoint.work and not checkpoint.held:
                self.shown.append((event.at, checkpoint.work.commit))
        return self

    def check_step(self, before, after, event, actor):
        if before.review.rejection:
            assert (after.review.rejection, after.stage) == (before.review.rejection, Stage.DROPPED)
        if StartRun() in self.effects:
            assert isinstance(event, e.Claimed) and not before.agent_running
            assert after.request and after.agent.run.fence > before.agent.fences
            assert self.may_run or any(c.request and c.outcome for c in after.review.checkpoints)
        elif after.agent.run:
            assert after.agent.run.started_at == before.agent.run.started_at
        active = (Stage.QUEUED, Stage.RUNNING)
        if after.stage in active and before.stage not in active:
            assert actor in TRUSTED or isinstance(event, e.ChecksReported | e.ConflictFound)
        if after.request and after.request != before.request:
            assert before.request is None and actor in TRUSTED
            if before.checkpoint and before.checkpoint.request:
                assert "approve" in [command.name for command in event.commands]
        is_merge = isinstance(event, e.PullChanged) and event.pull.state == "merged"
        signed = after.review.sign_off and not before.review.sign_off and not is_merge
        if signed or (after.code.merge and not before.code.merge):
            assert actor in APPROVERS and not before.agent_running
            assert not (before.checkpoint and before.checkpoint.held)
            if after.code.work and not after.merged:
                seen = [commit for at, commit in self.shown if at <= event.at]
                assert seen[-1:] == [after.code.work.commit] and event.moved_to is None
                assert not after.code.merge or after.code.merge.commit == after.code.work.commit
        if isinstance(event, e.Commanded) and not actor.is_bot:
            assert self.replies or self.reactions
            if True not in self.reactions:
                self.check_refusal(before, after)

    def check_refusal(self, before, after):
        if {notices.BranchMoved, notices.StaleAnswer} & set(self.replies) and after.checkpoint:
            assert (after.fields, after.agent.notes, after.code.merge) == (
                before.fields,
                before.agent.notes,
                None,
            )
            return  # a fresh checkpoint may have been raised
        assert after.model_dump(exclude=BOOKKEEPING) == before.model_dump(exclude=BOOKKEEPING)


class Machine(RuleBasedStateMachine):
    @initialize(
        layout=one_of(["seven", "five"]),
        by=one_of([AUTHOR, AUTHOR, AUTHOR, STRANGER]),
        push=one_of(["auto", "auto", "after_approval"]),
        worked=st.booleans(),
    )
    def open(self, layout, by, push, worked):
        limits = Limits(runs=4, attempts=2, repairs=1)
        self.play = Watched("todo", by=by, layout=layout, push=push, limits=limits)
        if worked:
            self.work("commit", True)

    def facts(self, delay):
        play = self.play
        ticket, facts = play.ticket, {"at": play.now + timedelta(seconds=10 - delay)}
        if ticket.open_pull and play.head and play.head != ticket.code.work:
            facts["moved_to"] = play.head
        return facts

    def new_commit(self):
        return Work(commit=f"{len(self.play.history):040}")

    @rule(line=one_of(LINES), first=st.none() | one_of(LINES[-4:]), by=actors, delay=delays)
    def command(self, line, first, by, delay):
        self.play.say(*filter(None, [first, line]), by=by, **self.facts(delay))

    @rule(line=one_of(LINES[:6]), by=actors, delay=delays)
    def answer(self, line, by, delay):
        self.play.post().say(line, by=by, **self.facts(delay))

    @rule(stage=one_of(list(Stage)), drag=st.booleans(), by=actors, delay=delays, doubt=delays)
    def move(self, stage, drag, by, delay, doubt):
        facts = self.facts(delay) | ({"edited_by": "stranger"} if doubt else {})
        if drag:
            self.play.drag(self.play.policy.board.columns[stage], by, **facts)
        else:
            self.play.label(tags.STAGE_LABELS[stage], by, **facts)

    @rule(what=one_of(["close", "drop", "reopen", "reopen", "reject"]), by=actors, delay=delays)
    def end_or_reopen(self, what, by, delay):
        if what == "reopen":
            self.play.reopen(by, **self.facts(delay))
        elif what == "reject":
            self.play.say("/reject", by=by, **self.facts(delay))
        else:
            self.play.close(by, what == "close", **self.facts(delay))

    @rule(how=one_of(["commit", "commit", "words", "crash", "ask", "go on"]), push=st.booleans())
    def work(self, how, push):
        play = self.play.claim()
        if play.ticket.agent.run and how != "go on":
            if how == "ask":
                checkpoint = Checkpoint(purpose=Purpose.QUESTIONS, questions=QUESTIONS)
                play.agent(e.Raised, checkpoint=checkpoint)
            play.agent(
                e.RunEnded,
                summary=f"Turn {play.ticket.agent.fences}",
                work=self.new_commit() if how == "commit" else None,
                unpushed=("cart.py",),
                failure=Cause.FAILED if how == "crash" else None,
            )
        if play.ticket.code.pending_push and push:
            play.head = play.ticket.code.pending_push.work
            play.push()

    @precondition(lambda self: self.play.ticket.code.pull)
    @rule(what=one_of(["push", "red", "stuck", "closed", "open", "merged"]), delay=delays)
    def pull_request(self, what, delay):
        play, commit = self.play, self.play.ticket.code.work.commit
        if what == "push":
            play.head = self.new_commit()
        elif what == "red":
            results = (Check(name="ci", state="failed"),)
            play.send(e.ChecksReported, checks=Checks(commit=commit, results=results))
        elif what == "stuck":
            play.send(e.MergeFailed, commit=commit)
        else:
            play.pull(what, at=self.facts(delay)["at"])

    @rule(what=one_of(["layout", "edit", "wait", "repeat"]), back=st.integers(1, 6))
    def meanwhile(self, what, back):
        play = self.play
        if what == "layout":
            other = "five" if play.policy.layout == "seven" else "seven"
            play.policy = play.policy.model_copy(update={"layout": other})
        elif what == "edit":
            play.send(e.Edited, by=STRANGER, text=IssueText(title=f"Edit {back}"))
        elif what == "wait":
            play.post().wait(minutes=11)
        else:
            play.apply(play.history[-back:][0])

    @invariant()
    def shows_one_stage(self):
        labels, ticket = self.play.labels, self.play.ticket
        assert len([label for label in labels if label != "reviewed"]) == 1
        assert "reviewed" not in labels or "done" in labels
        assert all(checkpoint.outcome for checkpoint in ticket.review.checkpoints[:-1])
        assert not ticket.checkpoint or ticket.checkpoint.stage is ticket.stage
        assert not ticket.agent_running or ticket.stage is Stage.RUNNING
        assert not (ticket.agent.run and ticket.code.pending_push)

    @invariant()
    def survives_storage(self):
        assert Ticket.model_validate_json(self.play.ticket.to_stored()) == self.play.ticket

    @invariant()
    def is_not_stuck(self):
        ticket = self.play.ticket
        if ticket.stage is Stage.RUNNING:
            wanted = view.wants_slot(ticket, self.play.policy)
            assert ticket.agent_running or wanted or view.wake_at(ticket)
        elif not ticket.stage.ended:
            trial = copy.copy(self.play)
            trial.__class__ = TicketDriver
            line = "/approve" if ticket.checkpoint else "/start"
            if trial.post().say(line).replies == [notices.StaleAnswer]:
                trial.post().say(line)
            assert trial.reactions == [True] and trial.ticket.stage is not ticket.stage


TestMachine = Machine.TestCase
TestMachine.settings = settings(
    max_examples=100,
    stateful_step_count=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
