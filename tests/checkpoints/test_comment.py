import pytest

from boardbot.checkpoints.plans import mermaid, outline
from boardbot.checkpoints.slash.parser import parse
from boardbot.markdown.checkboxes import box_changes
from boardbot.messages.links import Site
from boardbot.messages.ticket_comments import managed_comments
from boardbot.tickets.access import Actor
from boardbot.tickets.decide import decide
from boardbot.tickets.events import CommentChanged
from boardbot.tickets.model.agent import Budget, Spend
from boardbot.tickets.model.checkpoints import (
    Cause,
    Checkpoint,
    InputRequest,
    Purpose,
    ToolUse,
    Verdict,
)
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.plans import Edge, Graph, Node, Plan
from boardbot.tickets.model.questions import Question, read_answers
from boardbot.tickets.model.values import IssueText, Mode
from boardbot.tickets.policy import Policy
from tests.checkpoints.samples import (
    AT,
    MARKDOWN,
    POLICY,
    PREFIXED,
    PULL,
    QUESTIONS,
    SITE,
    WORK,
    body,
    outcome,
    seen,
    ticket,
    waiting,
)


def checks(commit: str = WORK.commit, **states) -> Checks:
    return Checks(commit=commit, results=[Check(name=n, state=s) for n, s in states.items()])


def review(**on):
    return waiting(Purpose.REVIEW, text="Added the total.", work=WORK, on={"pull": PULL} | on)


def test_an_approval_shows_the_work_before_the_commands_and_folds_the_files():
    top, files = body(review(checks=checks(lint="passed"))).split("<details>")[:2]
    assert seen(top).split("\n") == [
        "Approval: sign off the finished work",
        "Pull request #8 · commit 3f9c2d1 · 2 files, +12 −2",
        "➖ No verify command is configured, so boardbot has not tested this",
        "✅ 1 check passed",
        "Added the total.",
        "Reply with one of these:",
        "/approve signs it off, and leaves the merge for later",
        "/merge signs it off and merges it",
        "/request-changes FEEDBACK sends the agent your feedback",
        "/reject ends the ticket for good",
        "Who can answer: anyone with write access.",
    ]
    assert "| `shop/cart.py` | +12 −2 |\n| `logo.png` | binary |" in files


def test_checks_cost_an_edit_only_when_their_verdict_changes():
    running = body(review(checks=checks(lint="pending", test="pending")))
    assert running == body(review(checks=checks(lint="passed", test="pending")))
    assert "`test` failed" in body(review(checks=checks(lint="pending", test="failed")))
    assert body(review(checks=checks("b" * 40, test="failed"))) == body(review())


def test_approvers_are_named_without_a_mention():
    policy = Policy(approvers=("admin", "acme/leads"), exclude_requester=True)
    text = seen(body(review(), policy=policy))
    assert "admin or the team acme/leads, except the ticket’s author, write" in text
    assert "@" not in text


@pytest.mark.parametrize("purpose", Purpose)
def test_every_checkpoint_names_its_kind_and_offers_what_works_there(purpose):
    asked = waiting(purpose)
    text = body(asked, policy=PREFIXED)
    is_halt = purpose in (Purpose.BLOCKED, Purpose.STOPPED, Purpose.PAUSED)
    assert text.startswith(f"### {(purpose if is_halt else asked.checkpoint.kind).title()}: ")
    assert "`/boardbot approve`" in text and "`/approve" not in text
    assert ("deny`" in text) == (asked.checkpoint.kind == "confirmation")
    assert "merge`" not in text


@pytest.mark.parametrize("verdict", Verdict)
def test_an_answered_checkpoint_offers_nothing_and_never_changes_again(verdict):
    fields = {"questions": QUESTIONS, "answers": {1: ("Euro",)}, "work": WORK}
    answered = waiting(Purpose.QUESTIONS, outcome=outcome(verdict, "my note"), **fields)
    comment = managed_comments(answered, POLICY, SITE)[1]
    assert (comment.ask, comment.settled) == (1, True)
    assert ("by **admin**" in comment.body) == (verdict is not Verdict.WITHDRAWN)
    assert "my note" in comment.body and "- Euro" in comment.body
    assert "`/" not in comment.body and "[ ]" not in comment.body
    later = answered.model_copy(update={"checks": checks(test="failed"), "pull": PULL})
    assert body(later, policy=PREFIXED) == comment.body


@pytest.mark.parametrize("cause", Cause)
def test_every_cause_has_words_and_an_allowance(cause):
    allowance = {
        Cause.ROUNDS: "grants 5 more rounds",
        Cause.RUNS: "grants 5 more runs",
        Cause.TICKET_SPEND: "grants a further $5.00",
        Cause.DAILY_SPEND: "grants one run past the day’s limit; it resets at midnight UTC",
        Cause.MERGE_FAILED: "tries the merge again",
    }.get(cause, "grants one more run")
    text = body(waiting(Purpose.BLOCKED, cause=cause, text="It went wrong."))
    assert text.startswith("### Blocked: ")
    assert "> It went wrong." in text and f"`/approve` {allowance}\n" in text


def test_an_agent_with_no_price_is_granted_tokens():
    used = {"budget": Budget(runs=2, spend=Spend(tokens=5_000_100))}
    text = body(waiting(Purpose.BLOCKED, cause=Cause.TICKET_SPEND, on=used))
    assert "used 2 runs and 5,000,100 tokens" in text and "a further 5,000,000 tokens" in text


def test_held_work_is_pushed_again_and_has_no_link_yet():
    held = Checkpoint(purpose=Purpose.REVIEW)
    text = body(waiting(Purpose.BLOCKED, cause=Cause.PUSH_REFUSED, work=WORK, held=held))
    assert "tries the push again" in text and "not pushed" in text and "/commit/" not in text


def test_a_long_log_shows_its_first_and_last_lines():
    log = "\n".join(["pytest failed", *["noise"] * 50, "assert 1 == 2"])
    top, fold = body(waiting(Purpose.BLOCKED, cause=Cause.VERIFY, text=log)).split("<details>")
    assert "pytest failed" in top and "assert 1 == 2" in top and top.count("noise") < 10
    assert log in fold


@pytest.mark.parametrize(
    ("purpose", "fields", "shown"),
    [
        (Purpose.TOOL, {"tool": ToolUse(kind="execute", title="sh", detail="rm a")}, "\nrm a\n"),
        (Purpose.MODE, {"mode": Mode.FLOW_PLAN}, "`flow_plan`"),
        (Purpose.PUSH, {"paths": ("ci.yml",)}, "protected paths: `ci.yml`"),
        (Purpose.PUSH, {"diff": "+a\u202eb"}, "```diff\n+a\\u202eb\n```"),
        (
            Purpose.EDITED_REQUEST,
            {"request": IssueText(title="T", body="<!-- a -->")},
            "<!-- a -->",
        ),
    ],
)
def test_a_confirmation_shows_exactly_what_it_would_allow(purpose, fields, shown):
    assert shown in body(waiting(purpose, **fields))


def test_a_valid_tick_needs_no_edit():
    asked = waiting(Purpose.QUESTIONS, questions=QUESTIONS)
    for option in ("**b.** Dollar", "**a.** Cart", "**c.** Receipt"):
        before = body(asked)
        after = before.replace(f"[ ] {option}", f"[x] {option}")
        ticked, unticked = box_changes(before, after)
        by = Actor(login="write", can_write=True)
        event = CommentChanged(at=AT, by=by, comment_id=50, ticked=ticked, unticked=unticked)
        asked = decide(asked, event, POLICY).ticket
        assert body(asked) == after
    assert asked.checkpoint.answers == {1: ("Dollar",), 2: ("Cart", "Receipt")}


@pytest.mark.parametrize("questions", [QUESTIONS, QUESTIONS[:1], QUESTIONS[2:]])
def test_the_example_answer_works_when_copied(questions):
    text = body(waiting(Purpose.QUESTIONS, questions=questions), policy=PREFIXED)
    [example] = [token.content for token in MARKDOWN.parse(text) if token.type == "fence"]
    [command] = parse(example, require_prefix=True).commands
    reading = read_answers(questions, command.text, {})
    assert (command.name, reading.faults, len(reading.answers)) == ("answer", [], len(questions))
    assert ("**Submit**" in text) == bool(questions[0].options)


def test_an_input_approval_has_buttons_but_no_submit():
    buttons = (Question(text="Choose one", kind="one", options=("Ship", "Hold")),)
    ask = InputRequest(id="k7", kind="approval", asked_by="ci", text="Ship?", questions=buttons)
    form = InputRequest(id="m2", kind="form", asked_by="ci", text="Tell", questions=QUESTIONS)
    _, first, second = managed_comments(ticket(inputs=[ask, form]), POLICY, SITE)
    assert (first.key, first.ask, first.settled) == ("input-k7", "k7", False)
    assert first.body.startswith("### Input needed: Approval `k7`")
    assert "`/input k7 a`" in first.body and "Submit" not in first.body
    assert "/input m2\n1: a" in second.body and "Submit" in second.body
    ask.answers, ask.outcome = {1: ("Hold",)}, outcome(Verdict.ANSWERED)
    assert "Chosen: **Hold**" in body(ticket(inputs=[ask]), "input-k7")


def test_a_flow_is_drawn_with_safe_names_and_labels():
    nodes = [Node(id="end", label='Say "hi"\n%%', kind="start"), Node(id="a b", label="```")]
    graph = Graph(nodes=nodes, edges=[Edge(source="end", target="a b", label="a|b")])
    assert mermaid(graph).split("\n")[1:-1] == [
        "flowchart TD",
        '    n1(["Say #34;hi#34; #37;#37;"])',
        '    n2["#96;#96;#96;"]',
        '    n1 -->|"a#124;b"| n2',
    ]
    assert mermaid(graph) in body(waiting(Purpose.PLAN, plan=Plan(graph=graph)))


def test_a_page_is_outlined_and_linked():
    html = (
        "<style>p{}</style><![x]><h1>Cart</h1><p>A <b>total</b><li>Tax &amp; tip<script>a</script>"
    )
    assert outline(html) == ("- **Cart**", "  - A total", "  - Tax & tip")
    asked = waiting(Purpose.PLAN, plan=Plan(html=html))
    public = Site("https://github.com", "acme/shop", "acme/shop", "https://bot.example/")
    assert "(https://bot.example/tickets/1-7/plans/1)" in body(asked, site=public)
    assert "tickets/1-7" not in body(asked)
