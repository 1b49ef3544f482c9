import random
import re

import pytest

from boardbot.markdown.sanitize import prose
from boardbot.messages.links import Site
from boardbot.messages.pull_body import issue_text, pull_description, pull_title
from boardbot.messages.ticket_comments import answer, managed_comments, reply
from boardbot.tickets import notices
from boardbot.tickets.effects import Answer, Reply
from boardbot.tickets.model.agent import Note
from boardbot.tickets.model.checkpoints import Cause, Purpose, ToolUse
from boardbot.tickets.model.plans import Graph, Node, Plan
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Subtask
from boardbot.tickets.model.values import FileChange, IssueText, Work
from tests.checkpoints.samples import AT, MARKDOWN, POLICY, SITE, ticket, waiting

PIECES = [
    *"`*_~|\\[]()<>!#&@:-= \t\r\x00\u200b\u202e",
    *["\n", "\n", "\n\n", "\n    ", "\n> ", "\n- ", "\n1. ", "\n```", "\n~~~", "``", "~~", "**"],
    *["@admin", "&#64;admin", "\\@acme/leads", "@\u200badmin", "&#10;", "&#96;", "&lt;b>"],
    *["Fixes #1", "closes: acme/api#2", "**resolved** GH-3", "fix https://example.com/issues/4"],
    *["<!-- boardbot:status -->", "\n- [x] a <!-- boardbot:box:0.0 -->\n", "\n- [ ] ", "<!--"],
    *["![a](https://example.com/a.png)", "<img src=x>", "</details>", "[a](b)", "[a]", "[a]: b"],
    *["](https://example.com)", "\n|a|b|\n|-|-|\n", "\n```mermaid\n", "www.", "\n/approve\n", "a"],
]
OWN_HTML = re.compile(r"<details( open)?><summary>[\w ()-]+</summary>|</details>")
OWN_BOX = re.compile(r"<!-- boardbot:box:\d+\.\d+ -->")
CLOSING = re.compile(r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?)\W*(\S*#\d|gh-\d|http)")


def jumbles(seed: int, count: int):
    rng = random.Random(seed)
    return ("".join(rng.choices(PIECES, k=rng.randint(1, 14))) for _ in range(count))


def assert_harmless(markdown: str, *, boxes: int = 0, diagrams: int = 0):
    tokens = MARKDOWN.parse(f"{markdown}\n\nThe end")
    assert (tokens[-2].content, tokens[-2].level) == ("The end", 1), "something was left open"
    html = [token.content.strip() for token in tokens if token.type == "html_block"]
    assert all(map(OWN_HTML.fullmatch, html))
    assert [block == "</details>" for block in html] == [False, True] * (len(html) // 2)
    assert markdown.count("<!-- boardbot") == boxes
    assert sum(token.info == "mermaid" for token in tokens) == diagrams
    inlines = [token for token in tokens if token.type == "inline"]
    assert sum(bool(re.match(r"\[[ xX]\]\s", token.content)) for token in inlines) == boxes
    for inline in inlines:
        in_link = False
        for child in inline.children:
            in_link = child.type == "link_open" or (in_link and child.type != "link_close")
            assert child.type != "image"
            assert child.type != "html_inline" or OWN_BOX.fullmatch(child.content)
            if child.type == "text" and not in_link:
                assert not re.search(r"(?<![A-Za-z0-9])@[A-Za-z0-9]", child.content)
    return tokens


def test_no_markdown_does_harm():
    for text in jumbles(1, 500):
        assert_harmless(prose(text))


def test_no_text_does_harm_anywhere_in_a_comment():
    for text in jumbles(2, 25):
        short = f"a{text}"[:150]
        request = IssueText(title=text, body=text)
        asked = waiting(
            Purpose.QUESTIONS,
            text=text,
            diff=text,
            paths=(text,),
            tool=ToolUse(kind=text, title=text, detail=text),
            work=Work(commit="a" * 40, files=[FileChange(path=text, added=1, removed=2)]),
            plan=Plan(markdown=text, html=text, graph=Graph(nodes=[Node(id="a", label=short)])),
            questions=[Question(text=short, kind="one", options=[short]), Question(text=short)],
            answers={2: (text,)},
            on={
                "request": request,
                "subtasks": [Subtask(key="S1", request=request)],
                "notes": [Note(kind="feedback", at=AT, by="admin", text=text)],
            },
        )
        status, checkpoint = managed_comments(asked, POLICY, SITE)
        assert_harmless(status.body)
        tokens = assert_harmless(checkpoint.body, boxes=2, diagrams=1)
        assert any(t.content == "+1 −2" for t in tokens), "the file's name broke its row"
        blocked = waiting(Purpose.BLOCKED, cause=Cause.FAILED, text=text)
        assert_harmless(managed_comments(blocked, POLICY, SITE)[1].body)
        notice = notices.BadFieldValue(field=text, given=text, valid=text)
        assert_harmless(reply(Reply.of(notice), asked, POLICY, SITE))
        assert_harmless(answer(Answer(text=text), SITE)[0])


def test_a_pull_request_closes_only_its_own_issue():
    for text in jumbles(3, 120):
        request = IssueText(title=text, body=text)
        worked = ticket(request=request, summary=text, title=text)
        closes, _, rest = pull_description(worked, SITE).partition("\n")
        issue = issue_text(request, 7, as_subtask=False)
        assert closes == "Closes #7"
        assert not any(map(CLOSING.search, (rest, pull_title(worked), issue.title, issue.body)))
        assert not re.search(r"(?<![A-Za-z0-9])@\w|\n", pull_title(worked))
        assert_harmless(re.sub(r"(?<= )\[[ x]\] ", "box ", rest))  # its own boxes are kept


def test_a_pull_request_elsewhere_names_the_issues_repository():
    elsewhere = Site("https://github.com", "acme/shop", "acme/api")
    assert pull_description(ticket(), elsewhere).startswith("Closes acme/shop#7")
    assert pull_title(ticket(text=IssueText(title="Edited later"))) == "Add a cart total"


@pytest.mark.parametrize(
    "markdown",
    [
        "It is **bold**, *slanted*, ~~gone~~ and `a | <b>`, in snake_case & for a@example.com.",
        "- one\n  - two\n- three\n\n3. third\n4. fourth",
        "> quoted\n>\n> ```py\n> @cache\n> ```",
        "| a | b |\n| :-- | --: |\n| `c\\|d` | [e](https://example.com/?f=1) |",
        "Fixed the total, as in #4. 合計 👩‍💻",
    ],
)
def test_harmless_formatting_survives(markdown):
    assert prose(markdown) == markdown


@pytest.mark.parametrize(
    ("markdown", "written"),
    [
        ("# Title", "#### Title"),
        ("- [x] done", "- ☑ done"),
        ("/lgtm", "\\/lgtm"),
        ("a <b> c", "a &lt;b> c"),
        ("![cart](https://example.com/a.png)", "[image: cart](https://example.com/a.png)"),
        # GitHub's own autolinks would take the backtick in, and leave the code bare.
        ("https://example.com/a_`<b>`", "<https://example.com/a_>`<b>`"),
        ("www.example.com`<b>`", "www\\.example.com`<b>`"),
        (">" * 30 + " deep", f"```\n{'>' * 30} deep\n```"),
    ],
)
def test_the_rest_is_still_readable(markdown, written):
    assert prose(markdown) == written
