"""The overview's look-ups, on more tickets than they may read."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest

from boardbot.store import listing, overview, tables, tickets, transcripts
from boardbot.store.database import Database
from boardbot.tickets.model.ticket import Issue, Ticket
from boardbot.tickets.model.values import IssueText, Stage
from boardbot.tickets.policy import Policy
from boardbot.web.pages import transcript

NOW = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture
def database(tmp_path):
    with contextlib.closing(Database(f"sqlite:///{tmp_path}/db")) as database:
        database.write_now(lambda tx: tables.metadata.create_all(tx.connection))
        yield database


def test_lists_are_bounded_ordered_and_within_the_repositories(database, monkeypatch):
    def look(tx):
        for number in range(1, 421):
            issue = Issue(
                repository_id=number % 2, number=number, id=1, node_id="", author="", created_at=NOW
            )
            ticket = Ticket(issue=issue, text=IssueText(title=""), stage=Stage.REVIEW)
            tickets.save(tx, ticket, Policy(), NOW + timedelta(seconds=number))
        assert overview.counts(tx) == {(0, "review"): 210, (1, "review"): 210}
        for total in (210, 50_000):  # either way of searching
            found = overview.newest(tx, [1], [Stage.REVIEW], total, 1, 2)
            assert [ticket.id for ticket in found] == ["1-417", "1-415"]
        monkeypatch.setattr(overview, "MOST_WAITING", 2)  # a busy repository hides no other's
        assert list(overview.waiting(tx, overview.counts(tx))) == ["0-2", "0-4", "1-1", "1-3"]

    database.write_now(look)


def test_deleted_issues_leave_the_overview_and_stay_on_record(database):
    def look(tx):
        for number, gone in enumerate([None, "deleted", "transferred"]):
            issue = Issue(
                repository_id=1, number=number, id=1, node_id="", author="", created_at=NOW
            )
            ticket = Ticket(issue=issue, text=IssueText(title=""), stage=Stage.DROPPED, gone=gone)
            tickets.save(tx, ticket, Policy(), NOW + timedelta(seconds=number))
        assert overview.counts(tx)[1, "dropped"] == 1
        assert [ticket.id for ticket in overview.newest(tx, [1], [Stage.DROPPED], 1, 0, 1)] == [
            "1-0"
        ]
        assert len(listing.page(tx, repository_id=1, stage=Stage.DROPPED, after="", limit=9)) == 3

    database.write_now(look)


def test_a_page_gets_only_the_end_of_a_long_transcript(database):
    def look(tx):
        transcripts.add(tx, "1-1", 1, NOW, [("text", str(number)) for number in range(300)])
        lines, is_cut = transcript.latest(tx, "1-1")
        assert (lines[0].text, lines[-1].text, is_cut) == ("100", "299", True)
        assert transcript.latest(tx, "1-1", lines[-2].seq) == (lines[-1:], False)
        transcripts.add(tx, "1-1", 1, NOW, [("text", "x" * 500_000 + "end")])
        (line,), is_cut = transcript.latest(tx, "1-1")
        assert (len(line.text), line.text[-3:], is_cut) == (200_000, "end", True)

    database.write_now(look)
