import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices, tags, view
from boardbot.tickets.effects import Recheck
from boardbot.tickets.model.checkpoints import Purpose
from boardbot.tickets.model.values import IssueText
from tests.tickets.driver import (
    AUTHOR,
    AUTOMATION,
    BOT,
    REVIEWER,
    START,
    STRANGER,
    TEXT,
    TicketDriver,
)

TAGS = {
    "Backlog": "backlog",
    "To Do": "todo to-do",
    "In Progress": "claimed in-progress working",
    "Pending Action": "plan-ready needs-input blocked",
    "In Review": "in-review needs-review review",
    "Done": "done completed",
    "Discarded": "discarded discard dropped wontfix wont-do",
}
EDITED = IssueText(title="Something else")


@pytest.mark.parametrize(("column", "names"), TAGS.items())
def test_every_tag_however_it_is_spelled(column, names):
    for tag in names.split():
        for label in (tag, tag.upper(), f"  {tag.replace('-', ' ').title()} "):
            assert TicketDriver().label(label).column == column
            assert TicketDriver(label_prefix="bot:").label(f"Bot:{label}").column == column


def test_a_waiting_tag_stays_as_it_was_given():
    assert TicketDriver().label("blocked").labels == ["blocked"]
    assert TicketDriver().label("blocked").label("Plan Ready").labels == ["plan-ready"]
    assert TicketDriver().label("blocked").label("plan-ready", by=STRANGER).labels == ["blocked"]


@pytest.mark.parametrize(
    ("label", "policy"),
    [
        ("bug", {}),
        ("wontfix", {"layout": "five", "default_column": "To Do"}),
        ("review", {"tags": {"Review": "off"}}),
        ("done", {"label_prefix": "bot:"}),
    ],
)
def test_other_labels_are_left_alone(label, policy):
    driver = TicketDriver(**policy).label(label)
    assert (driver.shows, driver.effects) == ("todo", [])
    assert not tags.is_managed(label, driver.policy)


def test_a_team_adds_tags_and_a_prefix():
    driver = TicketDriver(tags={"Go Go": "in progress"}, label_prefix="bot:").label("bot:go-go")
    assert driver.labels == ["bot:in-progress"]


def test_reviewed_follows_the_sign_off_and_moves_nothing():
    driver = TicketDriver().finish()
    assert driver.label("reviewed").labels == ["in-review"]
    assert driver.say("/approve").labels == ["done", "reviewed"]
    assert driver.reopen().labels == ["in-review"]


def test_a_removed_stage_label_returns():
    driver = TicketDriver().send(e.Unlabeled, by=AUTHOR, label="todo")
    assert (driver.labels, driver.effects) == (["todo"], [Recheck(what="labels")])


@pytest.mark.parametrize(
    ("labels", "options", "shows"),
    [
        ("", {}, "todo"),
        ("", {"layout": "five"}, "backlog"),
        ("", {"default_column": "backlog"}, "backlog"),
        ("working", {}, "in-progress"),
        ("working todo", {}, "todo"),
        ("todo backlog", {}, "backlog"),
        ("working blocked", {}, "blocked"),
        ("todo wontfix", {}, "discarded"),
        ("todo done", {}, "backlog"),
        ("todo review", {"layout": "five"}, "backlog"),
        ("working mode:nonsense", {"by": STRANGER}, "backlog"),
        ("working", {"by": REVIEWER}, "backlog"),
        ("working", {"by": BOT}, "backlog"),
        ("working", {"opening": {"origin": "import"}}, "backlog"),
        ("working", {"opening": {"origin": "agent"}}, "backlog"),
    ],
)
def test_where_a_new_ticket_lands(labels, options, shows):
    driver = TicketDriver(*labels.split(), **options)
    assert (driver.shows, driver.replies) == (shows, [])


def test_the_echo_of_an_opening_label_decides_nothing():
    driver = TicketDriver("backlog", "todo")
    assert driver.label("todo", by=AUTHOR, at=START).shows == "backlog"
    assert driver.label("todo", by=AUTHOR).shows == "todo"


@pytest.mark.parametrize("label", ["working", "to-do", "reviewed"])
def test_put_backs_pause_rather_than_fight(label):
    driver = TicketDriver()
    for _ in range(3):
        assert Recheck(what="labels") in driver.label(label, by=BOT).effects
    assert driver.label(label, by=BOT).replies == [notices.PutBacksPaused]
    assert driver.label(label, by=BOT).effects == []
    assert Recheck(what="labels") in driver.wait(minutes=10).effects


def test_a_workflow_that_agrees_with_the_ticket_is_no_fight():
    driver = TicketDriver().finish().say("/approve")
    assert [driver.drag("Done", by=AUTOMATION).replies for _ in range(5)] == [[]] * 5


def test_two_labels_at_once_start_one_run():
    driver = TicketDriver("backlog").label("working")
    moment = driver.now
    assert driver.finish().label("todo", at=moment).shows == "in-review"


def test_the_runner_passes_over_assigned_and_blocked_tickets_until_start():
    for driver in (
        TicketDriver().send(e.Assigned, assignees=("writer",)),
        TicketDriver().send(e.Blockers, open_issues=("#3",)),
        TicketDriver("todo", layout="five"),
    ):
        assert driver.claim().ticket.agent.run is None
        assert driver.say("/start").claim().ticket.agent.run
    assert TicketDriver("todo", layout="five", auto_claim=True).claim().ticket.agent.run


def test_late_news_does_not_undo_newer_news():
    driver = TicketDriver().send(e.Assigned, assignees=()).send(e.Locked, locked=False)
    driver.send(e.Assigned, assignees=("writer",), at=START).send(e.Locked, locked=True, at=START)
    assert (driver.ticket.github.assignees, driver.ticket.github.locked) == ((), False)


def test_late_acts_do_not_undo_newer_ones():
    driver = TicketDriver().say("/set model=new").label("backlog")
    assert driver.label("working", at=START).close(at=START).shows == "backlog"
    for line in ("/start", "/reject", "/set model=old"):
        assert driver.say(line, at=START).replies == [notices.Superseded]


def test_an_edit_after_the_freeze_gets_one_reply_and_parking_unfreezes():
    driver = TicketDriver()
    assert driver.send(e.Edited, by=AUTHOR, text=EDITED).replies == [notices.RequestIsFrozen]
    assert driver.send(e.Edited, by=AUTHOR, text=EDITED).replies == []
    assert driver.ticket.request == TEXT
    assert driver.say("/park").say("/start").ticket.request == EDITED


def test_an_edit_that_overtakes_the_dispatch_is_still_left_out():
    driver = TicketDriver("backlog").send(e.Edited, by=STRANGER, text=EDITED)
    driver.label("todo", text=TEXT, at=START)
    assert (driver.ticket.request, driver.replies) == (TEXT, [notices.RequestIsFrozen])


def test_a_late_edit_from_before_the_dispatch_gets_no_reply():
    driver = TicketDriver("backlog").label("todo", text=TEXT)
    assert driver.send(e.Edited, by=AUTHOR, text=EDITED, at=START).replies == []


def test_only_approval_freezes_a_doubtful_edit():
    driver = TicketDriver("backlog").drag("To Do", text=EDITED, edited_by="stranger").post()
    driver.facts["text"] = EDITED
    driver.say("/request-changes shorter", by=REVIEWER).post().drag("In Progress").post()
    assert (driver.purpose, driver.ticket.request) == (Purpose.EDITED_REQUEST, None)
    assert driver.say("/approve").ticket.request == EDITED
    assert ("feedback", "shorter") in driver.told


def test_denying_a_doubtful_edit_parks():
    assert (
        TicketDriver("backlog").drag("To Do", edited_by="x").post().say("/deny").shows == "backlog"
    )


def test_reopening_returns_to_the_checkpoint():
    assert TicketDriver().ask().close(by=BOT).reopen().purpose is Purpose.ACTION


def test_closing_a_ticket_that_only_waits_for_a_slot_signs_it_off():
    assert TicketDriver().say("/start").close().shows == "done"


def test_installing_again_starts_nothing():
    driver = TicketDriver().running().send(e.Gone, how="uninstalled").send(e.Reinstalled)
    assert driver.purpose is Purpose.STOPPED
    assert not view.wants_slot(driver.ticket, driver.policy)
