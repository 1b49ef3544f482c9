"""Events of a run: the claim, a crash, spending, and what its end leads to."""

from datetime import UTC, datetime, timedelta

from boardbot.tickets import events as e
from boardbot.tickets import tags, view
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import Answer, StartRun
from boardbot.tickets.model.agent import MAX_REFUSED_HOSTS, NoteKind, Run, Worker
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.plans import MAX_MARKDOWN, Plan
from boardbot.tickets.model.ticket import Hold
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Mode, Stage, TicketType
from boardbot.tickets.rules import budget, description, push, self_review, stages
from boardbot.tickets.rules.types import chats, goals, loops

MAX_STARTS = 20  # a run that itself brings the service down must not do so for ever
MAX_PAUSES = 12


def claimed(draft: Draft, event: e.Claimed) -> None:
    ticket = draft.ticket
    if not view.wants_slot(ticket, draft.policy):
        return
    if ticket.loop and ticket.loop.step is None:
        loops.arm(draft, ticket.loop)
        return
    cause = budget.over_runs(draft) or budget.over_spend(draft, event.spent_today)
    if view.awaits_self_review(ticket) and event.agent_paused_until:
        self_review.give_up(draft, Cause.USAGE_LIMIT)
    elif cause and ticket.review.held_sign_off and not stages.has_unheard_objection(ticket):
        self_review.give_up(draft, cause)
    elif event.agent_paused_until:
        ticket.queue.hold = Hold(reason="usage_limit", until=event.agent_paused_until)
    elif cause is Cause.DAILY_SPEND and ticket.stage is Stage.QUEUED:
        # Hold the ticket until midnight, or every queued ticket would post a checkpoint.
        today = event.at.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        ticket.queue.hold = Hold(reason="daily_spend", until=today + timedelta(days=1))
    elif cause:
        stages.block(draft, cause)
    else:
        _begin(draft, event.agent)


def _begin(draft: Draft, agent: str | None) -> None:
    ticket = draft.ticket
    reviews = view.awaits_self_review(ticket)
    if not reviews:
        stages.enter(draft, Stage.RUNNING)
        ticket.agent.refused_hosts = []
        model = ticket.fields.model or draft.policy.model
        ticket.agent.last_worker = Worker(agent=agent, model=model)
    if ticket.code.pull and ticket.merged:  # a merged branch takes no more work
        ticket.code.other_pulls.append(ticket.code.pull)
        ticket.code.pull = ticket.code.work = ticket.code.checks = None
        ticket.code.branch = f"{view.branch_name(ticket)}-{ticket.agent.fences + 1}"
        description.forget(ticket)
    ticket.code.branch = ticket.code.branch or view.branch_name(ticket)
    ticket.agent.fences += 1
    ticket.budget.runs += 1
    ticket.agent.run = Run(
        fence=ticket.agent.fences,
        mode=view.mode(ticket, draft.policy),
        started_at=draft.at,
        notes_upto=ticket.note_count,
        read_only=reviews or view.is_read_only(ticket),
        reviews=reviews,
        progress="Reviewing the change" if reviews else "",
    )
    if ticket.loop is None:  # a loop lists its results instead
        draft.log(TimelineKind.RUN_STARTED, str(ticket.budget.runs))
    draft.emit(StartRun())


def live_run(draft: Draft) -> Run:
    assert draft.ticket.agent.run, "decide() lets only the live run's events through"
    return draft.ticket.agent.run


def run_began(draft: Draft, event: e.RunBegan) -> None:
    ticket, run = draft.ticket, live_run(draft)
    run.starts += 1
    run.slow_commands = None
    if run.starts > MAX_STARTS:
        stages.block(draft, Cause.FAILED, f"The service stopped {MAX_STARTS} times in this run.")
        return
    if run.starts > 1:
        ticket.agent.fences += 1
        run.fence = ticket.agent.fences
        draft.tell_agent(NoteKind.INTERRUPTED)
        draft.log(TimelineKind.RUN_RESUMED)
    run.notes_upto = ticket.note_count


def session_opened(draft: Draft, event: e.SessionOpened) -> None:
    draft.ticket.agent.session = event.session


def spent(draft: Draft, event: e.Spent) -> None:
    draft.ticket.budget.spend += event.spend
    run = draft.ticket.agent.run
    # A turn that has raised its checkpoint is ending anyway, and blocking would lose the question.
    is_working = run and run.fence == event.fence and not run.raised
    if is_working and (cause := budget.over_spend(draft, event.spent_today)):
        stages.block(draft, cause)


def metered(draft: Draft, event: e.Metered) -> None:
    draft.ticket.budget.spend += event.spend


def hosts_refused(draft: Draft, event: e.HostsRefused) -> None:
    agent = draft.ticket.agent
    latest = {each.host: each for each in (*agent.refused_hosts, *event.hosts)}
    agent.refused_hosts = list(latest.values())[-MAX_REFUSED_HOSTS:]


def run_ended(draft: Draft, event: e.RunEnded) -> None:
    ticket, run = draft.ticket, live_run(draft)
    ticket.budget.spend += event.spend
    shows_work = run.raised is None or run.raised.purpose in (Purpose.REVIEW, Purpose.INTERIM)
    if event.paused_until and shows_work:
        _pause(draft, event.paused_until, event.detail or event.summary)
        return
    ticket.budget.pauses = 0
    repairs = description.is_repair(ticket)
    if event.failure in (None, Cause.VERIFY, Cause.CONFLICT):
        ticket.agent.notes_heard = run.notes_upto
        ticket.agent.allowed_tools = (
            ticket.agent.allowed_tools if run.raised and run.raised.tool else []
        )
    if words := (run.raised.text if run.raised else "") or event.summary:
        draft.tell_agent(NoteKind.AGENT, words)
    if run.raised and not shows_work:
        ticket.budget.failures = 0
        stages.ask(draft, run.raised)  # whatever became of the process, the question stands
    elif event.failure:
        if event.failure in (Cause.VERIFY, Cause.CONFLICT) and not ticket.loop:
            # The next turn will speak only of its repair.
            description.record(ticket, run.raised, event.summary, None, repairs=repairs)
        _failed(draft, event.failure, event.detail)
    else:
        ticket.budget.failures = 0
        _finished(draft, run, event, repairs=repairs)


def _pause(draft: Draft, until: datetime, providers_words: str) -> None:
    ticket = draft.ticket
    ticket.budget.runs -= 1
    if ticket.budget.pauses >= MAX_PAUSES:
        stages.block(draft, Cause.USAGE_LIMIT, providers_words)
        return
    ticket.budget.pauses += 1
    ticket.agent.run = None
    ticket.queue.hold = Hold(reason="usage_limit", until=until)
    draft.log(TimelineKind.RUN_PAUSED)


def _failed(draft: Draft, cause: Cause, detail: str) -> None:
    used = draft.ticket.budget
    if cause in (Cause.VERIFY, Cause.CONFLICT):
        stages.send_back(draft, cause, detail)
        return
    draft.log(TimelineKind.RUN_FAILED, cause)
    if cause is not Cause.CANNOT_START:
        used.failures += 1
        draft.tell_agent(NoteKind.FAILED, detail, cause)
    # Only a crash is tried again unasked: a hang would cost its whole limit once more.
    if cause is Cause.FAILED and used.failures < draft.policy.limits.attempts:
        stages.enter(draft, Stage.RUNNING)
    else:
        stages.block(draft, cause, detail)


def _finished(draft: Draft, run: Run, event: e.RunEnded, *, repairs: bool) -> None:
    summary = run.raised.text if run.raised else event.summary
    target = tags.tag_table(draft.policy).get(run.tag or "")
    if target is Stage.PARKED:
        stages.park(draft)
        draft.log(TimelineKind.MOVED, draft.column)
    elif target is Stage.DROPPED:
        stages.ask(draft, Checkpoint(purpose=Purpose.DISCARD, text=summary))
    elif run.mode is not Mode.AUTO and (target is not Stage.WAITING or run.tag == "plan-ready"):
        plan = Plan(markdown=summary[:MAX_MARKDOWN])
        stages.ask(draft, Checkpoint(purpose=Purpose.PLAN, label="plan-ready", plan=plan))
    elif target is Stage.WAITING:
        label = run.tag if run.tag in tags.WAITING_LABELS else tags.STAGE_LABELS[target]
        stages.ask(draft, Checkpoint(purpose=Purpose.PAUSED, label=label, text=summary))
    elif loop := draft.ticket.loop:
        loops.step_finished(draft, loop, summary, event)
    elif draft.ticket.type is TicketType.CHAT:
        chats.answered(draft, run, summary)
    else:
        checkpoint = run.raised or Checkpoint(purpose=Purpose.REVIEW, text=summary)
        if (goal := draft.ticket.goal) and checkpoint.purpose is Purpose.REVIEW:
            claimed = run.raised is not None or target in (Stage.REVIEW, Stage.DONE)
            if not goals.end_round(draft, goal, run, summary, claimed=claimed):
                return
            checkpoint.evidence = run.check.output if run.check else None
        if event.work:
            checkpoint.text = description.record(
                draft.ticket, run.raised, event.summary, event.work, repairs=repairs
            )
        else:
            description.record_answer(draft.ticket, checkpoint.text)
        checkpoint.description = ""  # it is kept once, with the code
        _hand_over(draft, checkpoint, event)


def _hand_over(draft: Draft, checkpoint: Checkpoint, event: e.RunEnded) -> None:
    ticket, policy = draft.ticket, draft.policy
    if event.work is None:
        needs_review = ticket.code.work or ticket.goal or live_run(draft).raised
        is_over = not needs_review and not stages.has_unheard_objection(ticket)
        if policy.board.done_without_review and is_over:
            stages.enter(draft, Stage.DONE)
            draft.emit(Answer(text=checkpoint.text))
            draft.log(TimelineKind.FINISHED)
        else:
            stages.offer(draft, checkpoint.model_copy(update={"work": ticket.code.work}))
        return
    push.push(draft, checkpoint, event.work, event.unpushed, event.diff)
