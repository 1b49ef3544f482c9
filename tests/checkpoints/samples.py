"""Tickets to put into words, and a comment as a Markdown reader sees it."""

from datetime import UTC, datetime

from markdown_it import MarkdownIt

from boardbot.messages.links import Site
from boardbot.messages.ticket_comments import managed_comments
from boardbot.tickets.model.checkpoints import Checkpoint, Outcome, Purpose, Verdict
from boardbot.tickets.model.code import Pull
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Issue, Ticket
from boardbot.tickets.model.values import FileChange, IssueText, Posted, Work
from boardbot.tickets.policy import Policy

AT = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)
SITE = Site("https://github.com", "acme/shop", "acme/shop")
POLICY = Policy()
PREFIXED = Policy.model_validate({"commands": {"require_prefix": True}})
REQUEST = IssueText(title="Add a cart total", body="Show the sum under the cart.")
PULL = Pull(repository_id=1, number=8, url="https://github.com/acme/shop/pull/8")
WORK = Work(
    commit="3f9c2d1" + "0" * 33,
    files=(
        FileChange(path="shop/cart.py", added=12, removed=2),
        FileChange(path="logo.png"),
    ),
)
QUESTIONS = (
    Question(text="Which currency?", kind="one", options=("Euro", "Dollar")),
    Question(text="Where is it shown?", kind="many", options=("Cart", "Checkout", "Receipt")),
    Question(text="What is it called?", required=False),
)
MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def ticket(**fields) -> Ticket:
    issue = Issue(repository_id=1, number=7, id=70, node_id="I", author="write", created_at=AT)
    return Ticket(
        **{"issue": issue, "text": REQUEST, "request": REQUEST, "on_record": True} | fields
    )


def waiting(purpose: Purpose, *, on: dict | None = None, **fields) -> Ticket:
    checkpoint = Checkpoint(purpose=purpose, id=1, posted=Posted(comment_id=50, at=AT), **fields)
    pushed = {} if checkpoint.held else {"work": checkpoint.work}
    return ticket(stage=checkpoint.stage, checkpoints=[checkpoint], **pushed | (on or {}))


def outcome(verdict: Verdict = Verdict.APPROVED, note: str = "") -> Outcome:
    return Outcome(verdict=verdict, by="admin", note=note, at=AT)


def body(of: Ticket, key: str = "checkpoint-1", policy: Policy = POLICY, site: Site = SITE) -> str:
    return next(
        comment.body for comment in managed_comments(of, policy, site) if comment.key == key
    )


def seen(markdown: str) -> str:
    """The words that a reader sees, less code blocks."""
    return "\n".join(
        "".join(
            "\n" if child.type == "softbreak" else child.content
            for child in token.children
            if child.type != "html_inline"
        )
        for token in MARKDOWN.parse(markdown)
        if token.children
    )
