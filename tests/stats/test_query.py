"""What people type, and the words that come back."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from boardbot.settings import Settings
from boardbot.stats import wording
from boardbot.stats.fixes import FIXES
from boardbot.stats.query import EPOCH, BadQuery, Query, read_query
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.policy import Policy

NOW, MARCH = datetime(2026, 6, 1, 12, tzinfo=UTC), datetime(2026, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "since"),
    [
        ("2026-03-01", MARCH),
        ("\ufeff 2026-03-01\r\n", MARCH),
        ("2026-03-01t00:00z", MARCH),
        ("2026-03-01 00:00 UTC", MARCH),
        ("2026-03-01 09:30", MARCH + timedelta(hours=9.5)),
        ("2026-03-01T02:00:00+02:00", MARCH),
        ("2026-03-01T02:00:00.000 02:00", MARCH),
        ("2026-03-01 02:00:00 +0200", MARCH),
        ("2026-02-28 19:00:00 -0500", MARCH),
        ("2026-02-28T19:00-05:00", MARCH),
        ("0001-01-01T00:00+05:00", EPOCH),
        ("12h", NOW - timedelta(hours=12)),
        (" 7D ", NOW - timedelta(days=7)),
        ("4 Weeks ago", NOW - timedelta(weeks=4)),
        ("999999w", EPOCH),
        ("  ", None),
    ],
)
def test_a_period_is_read_as_people_type_it(typed, since):
    assert read_query(None, typed, None, NOW).since == since


@pytest.mark.parametrize(
    "typed",
    ["soon", "7", "-7d", "3m", "2026-02-30", "01/03/2026", "20260301", "9999-12-31T23:00-05:00"],
)
def test_a_wrong_date_names_the_forms(typed):
    with pytest.raises(BadQuery, match=r"is not a date.*2026-03-01.*7d, 4w"):
        read_query(None, typed, None, NOW)


def test_a_grouping_is_read_in_any_case_and_a_wrong_one_names_them():
    assert read_query("", "", " Week ", NOW) == Query(by="week")
    with pytest.raises(BadQuery, match=r"'day' .* repo, agent, model, type or week"):
        read_query(None, None, "day", NOW)


def test_every_cause_has_a_fix_that_names_real_settings():
    assert set(FIXES) == set(Cause)
    text = " ".join(FIXES.values())
    assert {name.lower() for name in re.findall(r"BOARDBOT_(\w+)", text)} <= {
        *Settings.model_fields
    }
    policy = Policy().model_dump()
    assert all(key in policy[section] for section, key in re.findall(r"`(\w+)\.(\w+)`", text))


def test_rounding_never_makes_a_figure_all_or_nothing():
    shares = [wording.percent(share) for share in (0, 0.001, 0.999, 1, None)]
    assert shares == ["0%", "1%", "99%", "100%", "–"]
    assert [wording.dollars(usd) for usd in (0.001, 1234.5)] == ["<$0.01", "$1,234.50"]
    times = [wording.duration(seconds) for seconds in (59, 59.9, 88, 1234, 3599, 5400, 3 * 86400)]
    assert times == ["59 s", "1 min", "1.5 min", "21 min", "1 h", "1.5 h", "3 days"]
