"""What holds after any history: acts by anyone, late or repeated, under changing rules."""

from datetime import timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from boardbot.tickets import events as e
from boardbot.tickets import history, notices, rollup, tags, view
from boardbot.tickets.effects import Reply, StartRun
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import IssueText, Stage, Work
from boardbot.tickets.policy import Limits
from tests.tickets.dead_ends import check_no_dead_end
from tests.tickets.driver import (
    APPROVER,
    AUTHOR,
    AUTOMATION,
    BOT,
    PULL,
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
    "/update",
    *["/set mode=plan_required", "/set mode=auto column=Done", "/set mode=no", "/status"],
]
one_of = st.sampled_from
actors = one_of([APPROVER] * 4 + [WRITER, REVIEWER, STRANGER, BOT, AUTOMATION])
delays = one_of([0, 0, 0, 0, 15, 45])
QUESTIONS = (Question(text="Which?", kind="one", options=("red", "blue")),)
BOOKKEEPING = {"timeline": True, "timing": True, "display": {"told_read_only", "streaks"}}


class Watched(TicketDriver):
    """Checks each step against what it has itself seen, not against the ticket's own account."""

    def __init__(self, *labels, **options):
        self.history, self.shown, self.may_run, self.head = [], [], False, None
        self.updates = {}  # each unedited merge of the base, and the commit that it was made on
        self.signed = None  # the commit that the standing sign-off was given for
        self.last_reply = None  # if nothing has been posted or has changed since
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
        self.last_reply = next((x for x in reversed(self.effects) if isinstance(x, Reply)), None)
        self.ticket, _ = history.split(self.ticket)
        if self.ticket.stage is Stage.PARKED:
            self.may_run = False
        if isinstance(event, e.AskPosted):
            checkpoint = self.ticket.checkpoint_numbered(event.ask)
            if checkpoint.work and not checkpoint.held:
                self.shown.append((event.at, checkpoint.work.commit))
        return self

    @property
    def history_of_heads(self):
        pushed = [x.work.commit for x in self.history if isinstance(x, e.Published | e.HeadMoved)]
        return list(dict.fromkeys([*pushed, self.head.commit]))

    def same_change(self, commit):
        """The commit, and those from which git made it by merging the base in."""
        return (
            [commit, *self.same_change(self.updates[commit])]
            if commit in self.updates
            else [commit]
        )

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
        self.check_sign_off(before, after, event, actor)
        if isinstance(event, e.Commanded) and not actor.is_bot:
            assert self.replies or self.reactions or event.implied
            if True not in self.reactions and event.source.kind != "review":
                self.check_refusal(before, after)

    def check_sign_off(self, before, after, event, actor):
        work, sign_off = after.code.work, after.review.sign_off
        if after.merged:
            return
        is_new = sign_off and sign_off != before.review.sign_off
        if is_new or (after.code.merge and not before.code.merge):
            assert not before.agent_running
            assert not (before.checkpoint and before.checkpoint.held)
            assert actor in APPROVERS or isinstance(event, e.ReviewsRead)
        if is_new and work:
            self.signed = self.commit_signed(after, event)
        if sign_off and work:
            assert self.signed in self.same_change(work.commit)
        if after.code.merge:
            assert sign_off and after.code.merge.commit == work.commit
        became_done = after.stage is Stage.DONE and before.stage is not Stage.DONE
        if became_done and after.open_pull and sign_off:
            assert self.policy.done_when == "signed_off" and not after.code.merge
            if not is_new and self.signed != work.commit:
                assert not rollup.unfinished(after, self.policy)
        objects = isinstance(event, e.Commanded) and event.commands[-1].name == "request-changes"
        if objects and True in self.reactions:
            assert not sign_off and not after.code.merge

    def commit_signed(self, after, event):
        """The commit that a new sign-off is for: named by a review, or else the last one shown."""
        signer = after.review.sign_off.by
        if isinstance(event, e.ReviewsRead):
            assert not event.missing and signer in [each.login for each in APPROVERS]
            reviews = [
                each
                for each in self.history
                if isinstance(each, e.Commanded)
                and each.source.approves
                and each.by.login == signer
            ]
            return max(reversed(reviews), key=lambda review: review.at).source.commit
        if isinstance(event, e.Commanded) and event.source.approves:
            return event.source.commit
        assert event.moved_to is None
        return [commit for at, commit in self.shown if at <= event.at][-1]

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
        done_when=one_of(["signed_off", "merged"]),
        worked=st.booleans(),
    )
    def open(self, layout, by, push, done_when, worked):
        limits = Limits(runs=4, attempts=2, repairs=1)
        self.driver = Watched(
            "todo", by=by, layout=layout, push=push, done_when=done_when, limits=limits
        )
        if worked:
            self.work("commit", True)

    def facts(self, delay):
        driver = self.driver
        ticket, facts = driver.ticket, {"at": driver.now + timedelta(seconds=10 - delay)}
        if ticket.open_pull and driver.head and driver.head != ticket.code.work:
            facts["moved_to"] = driver.head
        return facts

    def new_commit(self):
        return Work(commit=f"{len(self.driver.history):040}")

    @rule(line=one_of(LINES), first=st.none() | one_of(LINES[-4:]), by=actors, delay=delays)
    def command(self, line, first, by, delay):
        self.driver.say(*filter(None, [first, line]), by=by, **self.facts(delay))

    @rule(line=one_of(LINES[:6]), by=actors, delay=delays)
    def answer(self, line, by, delay):
        self.driver.post().say(line, by=by, **self.facts(delay))

    @rule(stage=one_of(list(Stage)), drag=st.booleans(), by=actors, delay=delays, doubt=delays)
    def move(self, stage, drag, by, delay, doubt):
        facts = self.facts(delay) | ({"edited_by": "stranger"} if doubt else {})
        if drag:
            self.driver.drag(self.driver.policy.board.columns[stage], by, **facts)
        else:
            self.driver.label(tags.STAGE_LABELS[stage], by, **facts)

    @rule(what=one_of(["close", "drop", "reopen", "reopen", "reject"]), by=actors, delay=delays)
    def end_or_reopen(self, what, by, delay):
        if what == "reopen":
            self.driver.reopen(by, **self.facts(delay))
        elif what == "reject":
            self.driver.say("/reject", by=by, **self.facts(delay))
        else:
            self.driver.close(by, what == "close", **self.facts(delay))

    @rule(how=one_of(["commit", "commit", "words", "crash", "ask", "go on"]), push=st.booleans())
    def work(self, how, push):
        driver = self.driver.claim()
        if driver.ticket.agent.run and how != "go on":
            if how == "ask":
                checkpoint = Checkpoint(purpose=Purpose.QUESTIONS, questions=QUESTIONS)
                driver.agent(e.Raised, checkpoint=checkpoint)
            driver.agent(
                e.RunEnded,
                summary=f"Turn {driver.ticket.agent.fences}",
                work=self.new_commit() if how == "commit" else None,
                unpushed=("cart.py",),
                failure=Cause.FAILED if how == "crash" else None,
            )
        if driver.ticket.code.pending_push and push:
            driver.head = driver.ticket.code.pending_push.work
            driver.push()

    @precondition(lambda self: self.driver.ticket.code.pull)
    @rule(what=one_of(["closed", "open", "open", "merged"]), delay=delays)
    def pull_request(self, what, delay):
        self.driver.pull(what, at=self.facts(delay)["at"])

    @precondition(lambda self: self.driver.ticket.open_pull)
    @rule(what=one_of(["push", "push unseen", "update", "conflict", "retarget"]))
    def branch(self, what):
        driver, work = self.driver, self.driver.ticket.code.work
        if what == "conflict":
            driver.send(e.MergeabilityRead, commit=work.commit, conflicts=("cart.py",))
        elif what == "retarget":
            other = work.model_copy(update={"base_tree": str(len(driver.history))})
            driver.send(e.BaseChanged, base=f"release-{len(driver.history)}", work=other)
            driver.head = driver.ticket.code.work if driver.head == work else driver.head
        elif what == "update":
            self.update()
        else:
            driver.head = self.new_commit()
            if what == "push":
                driver.send(e.HeadMoved, commit=work.commit, work=driver.head)

    def update(self):
        driver, work = self.driver, self.driver.ticket.code.work
        if driver.head == work and not driver.ticket.agent_running:
            earlier = tuple(driver.same_change(work.commit))
            driver.head = self.new_commit().model_copy(update={"updated_from": earlier})
            driver.updates[driver.head.commit] = work.commit
            driver.send(e.HeadMoved, commit=work.commit, work=driver.head)

    @precondition(lambda self: self.driver.ticket.open_pull)
    @rule(state=one_of(["passed", "passed", "pending", "failed", "action_required"]))
    def checks(self, state):
        results = (Check(name="ci", state=state),)
        commit = self.driver.ticket.code.work.commit
        self.driver.send(e.ChecksReported, checks=Checks(commit=commit, results=results))

    @precondition(lambda self: self.driver.ticket.open_pull)
    @rule(approves=one_of([True, True, False]), by=actors, delay=delays, back=one_of([0, 1]))
    def review(self, approves, by, delay, back):
        driver = self.driver.post()
        commit = driver.history_of_heads[-1 - back :][0]
        source = e.Source(
            kind="review",
            id=len(driver.history),
            pull=PULL.number,
            commit=commit,
            approves=approves,
        )
        line = "/approve" if approves else "/request-changes no"
        driver.say(line, by=by, source=source, implied=True, **self.facts(delay))

    @precondition(lambda self: self.driver.ticket.open_pull)
    @rule(missing=st.booleans(), dismisses=one_of([False, False, True]))
    def required_reviews(self, missing, dismisses):
        driver = self.driver
        dismissed = tuple(range(len(driver.history))) if dismisses else ()
        driver.send(e.ReviewsRead, head=driver.head.commit, missing=missing, dismissed=dismissed)

    @precondition(lambda self: self.driver.ticket.code.merge or self.driver.ticket.wants_update)
    @rule(what=one_of(["behind", "delayed", "update", "update", "conflict", "refused", "current"]))
    def landing(self, what):
        driver, commit = self.driver, self.driver.ticket.code.work.commit
        driver.send(
            e.TrainChecked, behind=3 if what == "behind" else None, updates=what == "update"
        )
        if what == "update":
            self.update()
        elif what == "delayed":
            driver.send(e.MergeDelayed, commit=commit, waits_for="checks")
        elif what == "conflict":
            driver.send(e.ConflictFound, commit=commit, paths=("cart.py",))
        elif what == "refused":
            driver.send(e.MergeFailed, commit=commit)
        elif what == "current":
            driver.send(e.UpdateEnded, commit=commit)

    @rule(what=one_of(["layout", "edit", "wait", "repeat"]), back=st.integers(1, 6))
    def meanwhile(self, what, back):
        driver = self.driver
        if what == "layout":
            other = "five" if driver.policy.layout == "seven" else "seven"
            driver.policy = driver.policy.model_copy(update={"layout": other})
        elif what == "edit":
            driver.send(e.Edited, by=STRANGER, text=IssueText(title=f"Edit {back}"))
        elif what == "wait":
            driver.post().wait(minutes=11)
        else:
            driver.apply(driver.history[-back:][0])

    @invariant()
    def shows_one_stage(self):
        labels, ticket = self.driver.labels, self.driver.ticket
        assert len([label for label in labels if label != "reviewed"]) == 1
        assert "reviewed" not in labels or "done" in labels
        assert all(checkpoint.outcome for checkpoint in ticket.review.checkpoints[:-1])
        assert not ticket.checkpoint or ticket.checkpoint.stage is ticket.stage
        assert not ticket.agent_running or ticket.stage is Stage.RUNNING
        assert not (ticket.agent.run and ticket.code.pending_push)

    @invariant()
    def survives_storage(self):
        assert Ticket.model_validate_json(self.driver.ticket.to_stored()) == self.driver.ticket

    @invariant()
    def is_not_stuck(self):
        ticket = self.driver.ticket
        if ticket.stage is Stage.RUNNING:
            wanted = view.wants_slot(ticket, self.driver.policy)
            assert ticket.agent_running or wanted or view.wake_at(ticket)

    @invariant()
    def is_no_dead_end(self):
        check_no_dead_end(self.driver, self.driver.last_reply)


class LandingMachine(Machine):
    """Starts from finished work, and leaves out the acts that mostly end a ticket."""

    move = end_or_reopen = command = None

    @initialize(
        done_when=one_of(["signed_off", "signed_off", "merged"]),
        lines=one_of([[], ["/approve"], ["/merge"], ["/update", "/approve"]]),
        updated=st.booleans(),
    )
    def open(self, done_when, lines, updated):
        self.driver = Watched("todo", done_when=done_when, limits=Limits(repairs=1))
        self.work("commit", True)
        self.driver.say("/request-changes more")
        self.work("commit", True)
        self.checks("passed")
        if "/update" in lines:
            self.branch("conflict")
        for line in lines:
            self.driver.say(line)
        if updated:
            self.update()

    @rule(line=one_of(["/update", "/merge", "/stop"]))
    def steer(self, line):
        self.driver.post().say(line, **self.facts(0))


TestMachine, TestLandingMachine = Machine.TestCase, LandingMachine.TestCase
TestMachine.settings = TestLandingMachine.settings = settings(
    max_examples=60,
    stateful_step_count=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
