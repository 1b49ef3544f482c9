import pytest
import yaml

from boardbot.config import policy_of, read_layer
from boardbot.config.starter import issue_forms, starter_config
from boardbot.tickets.issue_form import read_form
from boardbot.tickets.model.values import Stage, TicketType

ANSWERS = {
    "request": "Add a total.\n\n#### Why\n\nPeople ask.",
    "column": "To Do",
    "mode": "flow_plan",
    "repo": "acme/api",
    "base": "release/2",
    "agent": "codex",
    "model": "big",
    "thinking": "high",
    "command": "/repo-report",
    "arguments": "the last week",
    "schedule": "* * * * *",
    "zone": "Europe/Berlin",
    "steps": "1. Look\n2. /repo-report",
    "objective": "No test fails.",
    "check": "pytest -q tests/*_cart.py",
    "rounds": "4",
}


def filled_in(kind, **answers):
    """The body that GitHub writes for a form."""
    form = yaml.safe_load(issue_forms()[f"boardbot-{kind}.yml"])
    answers = {"type": form["body"][-1]["attributes"]["options"][0]} | answers
    return "\n\n".join(
        f"### {element['attributes']['label']}\n\n{answers.get(element['id'], '_No response_')}"
        for element in form["body"]
    )


@pytest.mark.parametrize("kind", TicketType)
def test_each_form_reads_back(kind):
    ids = [
        element["id"] for element in yaml.safe_load(issue_forms()[f"boardbot-{kind}.yml"])["body"]
    ]
    form = read_form(filled_in(kind, **ANSWERS))
    assert form.is_ours and form.values == {key: ANSWERS.get(key, kind) for key in ids}
    assert read_form(filled_in(kind)).values == {"type": kind}


@pytest.mark.parametrize("layout", ["seven", "five"])
@pytest.mark.parametrize(("auto_start", "prefix"), [(True, ""), (False, "bot: ")])
def test_the_config_says_what_was_chosen(layout, auto_start, prefix):
    text = starter_config(
        layout=layout, auto_start=auto_start, profile="explorer", label_prefix=prefix
    )
    policy = policy_of(read_layer(text.encode()))
    assert (policy.layout, policy.profile, policy.label_prefix) == (layout, "explorer", prefix)
    starting = Stage.QUEUED if policy.claims_from_queue else Stage.RUNNING
    assert policy.first_stage is (starting if auto_start else Stage.PARKED)


def test_only_a_new_config_waits_for_the_merge_and_deletes_the_branch():
    text = starter_config(layout="seven", auto_start=False, profile="developer", label_prefix="")
    new, existing = policy_of(read_layer(text.encode())), policy_of({})
    assert (new.done_when, new.merge.delete_branch) == ("merged", True)
    assert (existing.done_when, existing.merge.delete_branch) == ("signed_off", False)
