from datetime import timedelta

import pytest

from boardbot.agents.adapters import usage_limits
from tests.agents.adapters.bench import NOW


@pytest.mark.parametrize(
    ("message", "minutes"),
    [
        (f"Claude AI usage limit reached|{int(NOW.timestamp()) + 7200}", 120),
        ("You've hit your limit · resets 3pm (UTC)", 180),
        ("You’ve hit your session limit · resets 9:30am (America/New_York)", 150),
        ("5-hour limit reached ∙ resets 1am (UTC)", 13 * 60),
        ("You've hit your weekly limit · resets Mar 6, 12pm (UTC)", 48 * 60),
        ("You've hit your limit · resets 11:55am (UTC)", 1),
        ("ERROR: You've hit your usage limit. Try again in 1 day 2 hours 5 minutes.", 1565),
        ("You have exhausted your daily quota. It will reset after 2h30m0s.", 150),
        ("Usage limit reached. Resets at 2026-03-04T13:00:00Z", 60),
        ("Rate limit exceeded. Please retry in 20ms.", 1),
        ('API Error: 429 {"type":"rate_limit_error"}', 30),
        ("You've hit your limit · resets 99:99 (Nowhere/Land)", 30),
        ("Usage limit reached|9999999999", 8 * 24 * 60),
    ],
)
def test_a_limit_message_pauses_until_its_reset(message, minutes):
    assert usage_limits.in_answer(message, NOW) == NOW + timedelta(minutes=minutes)


@pytest.mark.parametrize(
    "summary",
    [
        "Added a rate limit to the API. It resets in 5 minutes.",
        "The banner now says: You've hit your usage limit. Try again in 2 hours.",
        "Rate limit exceeded errors are now retried with backoff.",
        "Usage limit reached: this case is now handled in billing.py.",
        "Quota exceeded responses now return 429.",
        "429 tests pass.",
        "You've hit your limit is the new wording.\n\nChanged:\n- banner.py\n- its test",
        "",
    ],
)
def test_a_summary_about_limits_pauses_nothing(summary):
    assert usage_limits.in_answer(summary, NOW) is None


def test_a_crash_pauses_only_if_a_limit_is_its_last_word():
    assert usage_limits.in_last_lines("Working\nError: rate limit exceeded", NOW)
    assert not usage_limits.in_last_lines("FAILED test_rate_limit - assert 200 == 429", NOW)


def test_a_number_in_an_error_is_not_a_status():
    assert usage_limits.in_error("exceeded retry limit, last status: 429 Too Many Requests", NOW)
    assert not usage_limits.in_error("TypeError at index.js:429:7, request 8f-429-a1", NOW)
