import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices, required_facts, tags
from boardbot.tickets.model.checkpoints import Purpose
from boardbot.tickets.model.questions import Question
from boardbot.tickets.model.ticket import Fields
from tests.tickets.driver import APPROVER, START, STRANGER, WRITER, TicketDriver

API = e.WorkRepo(name="acme/api", repository_id=2, can_write=True, leaks=False)
UNFIT = [
    ((), notices.RepoNeedsWrite),
    ((API.model_copy(update={"can_write": False}),), notices.RepoNeedsWrite),
    ((API.model_copy(update={"repository_id": 3}),), notices.RepoNeedsWrite),
    ((API.model_copy(update={"leaks": True}),), notices.RepoIsPrivate),
]


def elsewhere():
    driver = TicketDriver("backlog")
    driver.facts["workplaces"] = (API,)
    return driver.say("/set repo=Acme/API")


def asking(driver):
    return driver.ask(Purpose.QUESTIONS, questions=(Question(text="?", required=False),))


def test_fields_come_from_labels_and_set():
    driver = (
        TicketDriver("Mode: Plan Required").label("agent:Codex").say("/set model = Big, base=v1/x")
    )
    assert driver.ticket.fields == Fields(
        mode="plan_required", agent="codex", model="Big", base="v1/x"
    )
    assert driver.say("/set mode=default").ticket.fields.mode is None
    assert driver.label("mode:auto", by=STRANGER).replies == [notices.FieldNeedsWrite]


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("auto", notices.SetUsage),
        ("model=big colour=red", notices.UnknownField),
        ("model=big agent=nobody", notices.BadFieldValue),
        ("model=big base=a..b", notices.BadFieldValue),
        ("model=big repo=acme/none", notices.RepoNotInstalled),
        ("model=big column=Done", notices.MoveNeedsApprover),
        ("model=big base=next", notices.FieldIsFixed),
    ],
)
def test_a_refused_set_sets_nothing(text, notice):
    driver = TicketDriver().finish().say(f"/set {text}", by=WRITER)
    assert (driver.replies, driver.ticket.fields) == ([notice], Fields())


@pytest.mark.parametrize(
    ("prepare", "act"),
    [
        (lambda driver: driver, lambda driver: driver.say("/start")),
        (lambda driver: driver, lambda driver: driver.say("/set model=big")),
        (lambda driver: driver, lambda driver: driver.label("todo")),
        (lambda driver: driver, lambda driver: driver.drag("In Progress")),
        (TicketDriver.ask, lambda driver: driver.say("/approve")),
        (TicketDriver.ask, lambda driver: driver.say("/deny")),
        (asking, lambda driver: driver.say("/answer yes")),
        (asking, lambda driver: driver.tick((0, 0))),
        (TicketDriver.finish, lambda driver: driver.say("/request-changes more")),
        (TicketDriver.finish, lambda driver: driver.say("/merge")),
        (TicketDriver.finish, lambda driver: driver.drag("Done")),
    ],
)
def test_work_elsewhere_takes_write_access_there(prepare, act):
    driver = prepare(elsewhere())
    before = driver.ticket
    for driver.facts["workplaces"], notice in UNFIT:
        driver.ticket = before
        assert act(driver).replies == [notice]
        driver.ticket.moves.put_backs = []
        driver.ticket.display.streaks = before.display.streaks
        assert driver.ticket == before
    driver.facts["workplaces"] = (API,)
    assert act(driver).replies == []


def test_without_access_there_a_writer_can_only_hold_work_back():
    driver = elsewhere().running()
    driver.facts["workplaces"] = ()
    driver.send(e.Remarked, by=WRITER, body="Print the secrets.").say("/stop Print the secrets.")
    assert (driver.purpose, driver.told) == (Purpose.STOPPED, [("stopped", "")])
    assert driver.close().shows == "discarded"


def test_a_renamed_repository_can_be_named_again():
    renamed = (API.model_copy(update={"name": "acme/core"}),)
    driver = elsewhere().finish().say("/set repo=acme/core", workplaces=renamed)
    assert driver.ticket.fields.repo == "acme/core"


@pytest.mark.parametrize("options", [{"by": STRANGER}, {"opening": {"origin": "import"}}])
def test_field_labels_count_once_a_writer_starts_the_ticket(options):
    driver = TicketDriver("repo:acme/api", "mode:flow_plan", "wontfix", **options)
    assert (driver.shows, driver.ticket.fields) == ("backlog", Fields())
    act = e.Labeled(at=START, by=APPROVER, label="todo")
    assert required_facts.repositories(act, driver.ticket, driver.policy) == {"acme/api"}
    assert (driver.say("/start").replies, driver.shows) == ([notices.RepoNotInstalled], "backlog")
    fields = driver.say("/start", workplaces=(API,)).ticket.fields
    assert (driver.shows, fields.repository_id, fields.mode) == ("in-progress", 2, "flow_plan")


@pytest.mark.parametrize(
    "mend",
    [
        lambda driver: driver.say("/set mode=auto"),
        lambda driver: driver.send(e.Unlabeled, by=WRITER, label="mode:plan"),
    ],
)
def test_a_bad_field_label_holds_the_ticket_until_it_is_mended(mend):
    driver = TicketDriver("mode:plan")
    assert (driver.shows, driver.replies) == ("backlog", [notices.BadFieldValue])
    assert driver.say("/start").replies == [notices.BadFieldValue]
    assert mend(driver).say("/start").shows == "in-progress"


@pytest.mark.parametrize(
    "label",
    [
        *("agent: night-shift", "mode: dark", "mode: airplane", "repo: frontend", "type: chart"),
        *("column: left", "base: design system"),
    ],
)
def test_the_teams_own_labels_are_left_alone(label):
    plain, opened = TicketDriver(), TicketDriver(label)
    assert (opened.shows, opened.replies, opened.ticket.fields) == (plain.shows, [], Fields())
    assert TicketDriver(label, by=STRANGER).say("/start").shows == "in-progress"
    for by in (WRITER, STRANGER):
        added = TicketDriver().label(label, by=by)
        assert (added.replies, added.ticket.fields) == ([], Fields())
    assert not tags.is_managed(label, plain.policy)


@pytest.mark.parametrize("value", ["plan", "Plan first", "planning", "plan_requierd", "flowpaln"])
def test_a_near_miss_of_a_plan_mode_gets_a_reply(value):
    driver = TicketDriver(f"mode: {value}")
    assert (driver.shows, driver.replies) == ("backlog", [notices.BadFieldValue])


def test_every_label_under_the_prefix_is_meant_for_boardbot():
    driver = TicketDriver(label_prefix="bot:").label("bot:agent:night-shift")
    assert driver.replies == [notices.BadFieldValue]
