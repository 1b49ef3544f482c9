"""What an agent's board tools do to its ticket."""

from boardbot.tickets import events as e
from boardbot.tickets import tags, view
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import CreateIssue, ToolResult
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.ticket import Subtask
from boardbot.tickets.model.values import Mode, Stage
from boardbot.tickets.rules import inputs, subtasks
from boardbot.tickets.rules.runs import live_run

MAX_SUBTASKS = 50
MAX_TICKETS = 10
MAX_DEPTH = 3
_END_TURN = "Recorded. End your turn now: you will be resumed with the answer."


def raised(draft: Draft, event: e.Raised) -> None:
    run, checkpoint = live_run(draft), event.checkpoint
    if checkpoint.purpose is Purpose.MODE and checkpoint.mode is None:
        checkpoint = checkpoint.model_copy(update={"mode": Mode(draft.policy.default_plan_type)})
    if run.raised:
        _fail(draft, "A checkpoint is already recorded. End your turn now.")
    elif checkpoint.purpose in (Purpose.MODE, Purpose.PLAN) and not view.can_plan(draft.ticket):
        _fail(draft, "This ticket has no plans and no other mode. Carry on without.")
    elif problem := _misfit(checkpoint, run.mode):
        _fail(draft, problem)
    else:
        run.raised = checkpoint
        draft.emit(ToolResult(text=_END_TURN))


def _misfit(checkpoint: Checkpoint, mode: Mode) -> str | None:
    plan = checkpoint.plan
    if checkpoint.purpose is Purpose.MODE and checkpoint.mode is mode:
        return f"The mode is already {mode}."
    if checkpoint.purpose in (Purpose.REVIEW, Purpose.INTERIM) and mode is not Mode.AUTO:
        return "This turn is for planning: call submit_plan."
    if plan is None:
        return None
    if mode is Mode.FLOW_PLAN and not plan.graph:
        return "In flow_plan mode the plan needs a `graph`."
    if mode is Mode.SPA_PLAN and not plan.html.strip():
        return "In spa_plan mode the plan needs `html`."
    if mode in (Mode.AUTO, Mode.PLAN_REQUIRED) and not plan.markdown.strip():
        return "The plan needs `markdown`."
    return None


def tagged(draft: Draft, event: e.Tagged) -> None:
    table = tags.tag_table(draft.policy)
    tag = tags.tag_of(event.tag, draft.policy) or tags.normalise(event.tag)
    if tag not in table:
        _fail(draft, f"Unknown tag {event.tag!r}. The tags are: {', '.join(table)}.")
    elif event.subtask is None:
        live_run(draft).tag = tag
        draft.emit(ToolResult(text="Recorded. It takes effect when your turn ends."))
    elif subtask := subtasks.find(draft.ticket, event.subtask):
        subtasks.move(draft, subtask, table[tag])
        draft.emit(ToolResult(text=f"Moved to {draft.policy.board.columns[table[tag]]}."))
    else:
        known = ", ".join(subtask.key for subtask in draft.ticket.family.subtasks) or "none"
        _fail(draft, f"This ticket has no subtask {event.subtask!r}. Its subtasks: {known}.")


def progressed(draft: Draft, event: e.Progressed) -> None:
    live_run(draft).progress = event.text
    draft.emit(ToolResult(text="Recorded."))


def input_wanted(draft: Draft, event: e.InputWanted) -> None:
    inputs.add(draft, event.request)


def issue_wanted(draft: Draft, event: e.IssueWanted) -> None:
    if event.as_subtask and (
        draft.ticket.loop or draft.ticket.code.pull_ticket or live_run(draft).read_only
    ):
        _fail(draft, "This ticket takes no subtasks. For separate work, call create_ticket.")
    elif event.as_subtask:
        _create_subtask(draft, event)
    else:
        _create_ticket(draft, event)


def _create_subtask(draft: Draft, event: e.IssueWanted) -> None:
    existing = draft.ticket.family.subtasks
    # A resumed agent may repeat a call whose answer it never heard.
    subtask = next((s for s in existing if s.request.title == event.request.title), None)
    if subtask is None:
        if len(existing) >= MAX_SUBTASKS:
            _fail(draft, f"A ticket takes at most {MAX_SUBTASKS} subtasks.")
            return
        subtask = Subtask(key=f"S{len(existing) + 1}", request=event.request, stage=Stage.QUEUED)
        existing.append(subtask)
        draft.emit(CreateIssue(key=subtask.key, request=event.request, as_subtask=True))
    draft.emit(ToolResult(text=f"Created subtask {subtask.key}. Pass that id to tag_ticket."))


def _create_ticket(draft: Draft, event: e.IssueWanted) -> None:
    created = draft.ticket.family.created_titles
    if event.request.title not in created:
        if len(created) >= MAX_TICKETS or draft.ticket.family.depth >= MAX_DEPTH:
            limits = f"{MAX_TICKETS} from one ticket, {MAX_DEPTH} generations deep"
            _fail(draft, f"No more tickets: agents may create {limits}.")
            return
        created.append(event.request.title)
        draft.emit(CreateIssue(key=f"T{len(created)}", request=event.request, as_subtask=False))
    draft.emit(ToolResult(text="Created in Backlog. A person decides whether it is worked."))


def _fail(draft: Draft, text: str) -> None:
    draft.emit(ToolResult(text=text, is_error=True))
