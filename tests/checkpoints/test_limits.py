"""Text past GitHub's limits is split, and the commands stay in the first part."""

import re

from boardbot.markdown.document import MAX_BODY, MAX_PARTS
from boardbot.messages.pull_body import issue_text, pull_description
from boardbot.messages.ticket_comments import answer, managed_comments
from boardbot.tickets.effects import Answer
from boardbot.tickets.model.checkpoints import Purpose
from boardbot.tickets.model.plans import Plan
from boardbot.tickets.model.questions import MAX_OPTIONS, MAX_QUESTIONS, Question
from boardbot.tickets.model.values import FileChange, IssueText, Work
from tests.checkpoints.samples import POLICY, SITE, outcome, ticket, waiting

LINES = [f"line{number:04} {'x' * 300}" for number in range(300)]


def parts_of(asked):
    parts = managed_comments(asked, POLICY, SITE)[1:]
    assert 1 < len(parts) <= MAX_PARTS
    for part in parts:
        assert len(part.body) <= MAX_BODY
        assert part.body.count("<details") == part.body.count("</details>")
        assert len(re.findall("^```", part.body, re.MULTILINE)) % 2 == 0
    return parts


def test_a_long_plan_is_whole_and_in_order_across_its_parts():
    markdown = "\n".join([*LINES[:100], "```", *LINES[100:], "```"])
    asked = waiting(Purpose.PLAN, plan=Plan(markdown=markdown))
    first, second = parts_of(asked)
    assert (first.ask, second.key, second.ask) == (1, "checkpoint-1-part-2", None)
    assert "`/approve`" in first.body and "Continued in part 2 of 2" in first.body
    assert re.findall(r"line\d+ x+", first.body + second.body) == LINES
    asked.checkpoint.outcome = outcome()
    assert parts_of(asked)[1].body == second.body.replace("<details open>", "<details>")


def test_a_diff_too_long_for_all_the_parts_says_so_where_it_is_approved():
    parts = parts_of(waiting(Purpose.PUSH, diff="\n".join(LINES * 8)))
    assert len(parts) == MAX_PARTS
    assert "is not shown" in parts[0].body and "is not shown" in parts[-1].body


def test_a_long_list_of_files_keeps_its_table():
    files = [FileChange(path=line, added=1, removed=0) for line in LINES]
    parts = parts_of(waiting(Purpose.REVIEW, work=Work(commit="a" * 40, files=files)))
    assert sum(part.body.count("| `line") for part in parts) == len(LINES)
    assert all("| File | Lines |" in part.body for part in parts)


def test_every_box_of_the_largest_form_is_in_the_first_part():
    options = [f"{number:02}".ljust(200, "x") for number in range(MAX_OPTIONS)]
    questions = [Question(text="<" * 1000, kind="many", options=options)] * MAX_QUESTIONS
    parts = parts_of(waiting(Purpose.QUESTIONS, questions=questions))
    assert parts[0].body.count("- [ ] ") == MAX_QUESTIONS * MAX_OPTIONS + 1
    assert sum(part.body.count(options[-1]) for part in parts) == MAX_QUESTIONS


def test_a_long_summary_is_previewed_and_folded():
    summary = "The gist of it.\n\n" + "\n\n".join(LINES[:5])
    top, fold = managed_comments(waiting(Purpose.REVIEW, text=summary), POLICY, SITE)[1].body.split(
        "<det"
    )
    assert "> The gist of it." in top and LINES[4] not in top and summary in fold


def test_an_answer_is_split_and_an_issue_or_pull_request_is_cut():
    text = "\n\n".join(LINES)
    bodies = answer(Answer(text=text), SITE)
    assert re.findall(r"line\d+ x+", "".join(bodies)) == LINES
    pull = pull_description(ticket(summary=text), SITE)
    issue = issue_text(IssueText(title="t" * 300, body=text), 7, as_subtask=True)
    assert max(map(len, [*bodies, pull, issue.body])) <= MAX_BODY
    assert "The rest is on #7" in pull and "A subtask of #7" in issue.body
    assert len(issue.title) == 256
