"""What open tabs cost."""

import asyncio

from boardbot.web.pages.survey import Surveys
from tests.web.seeded import store, waiting
from tests.web.visitor import signed_in


async def test_twenty_open_tabs_share_their_calls_and_spend_no_quota(team):
    await store(team, waiting(team, 1, "Add a cart total"))
    writer, requests = await signed_in(team, "write"), team.github.requests

    async def tabs_refresh(seconds, state, version=""):
        team.clock.advance(seconds)
        before, headers = len(requests), {"X-Refresh": state, "X-Version": version}
        replies = await asyncio.gather(*(writer.get("/", headers=headers) for _ in range(20)))
        return replies[-1], [r.status for r in requests[before:] if "/permission" in r.path]

    page, calls = await tabs_refresh(61 - team.clock().second, "visible")
    assert calls == [200]
    unchanged, calls = await tabs_refresh(5, "visible", page.headers["x-version"])
    assert (unchanged.status_code, calls) == (204, [])
    assert (await tabs_refresh(300, "hidden"))[1] == []
    assert (await tabs_refresh(0, "visible"))[1] == [304]

    team.github.faults.fail("GET", "/permission$", 403, times=None)
    page, calls = await tabs_refresh(61, "visible")
    assert (calls, "Nothing needs" in page.text, "is not known" in page.text) == (
        [403],
        False,
        True,
    )


async def test_a_survey_that_is_costly_to_render_is_shared_for_longer(team):
    surveys = Surveys(team.service)

    async def is_renewed(after, cost):
        first = await surveys.get(may_be_shared=False)
        surveys.note_cost(cost)
        team.clock.advance(after)
        return await surveys.get(may_be_shared=True) is not first

    cases = [(5, 0.01), (5, 3), (61, 100)]
    assert [await is_renewed(*case) for case in cases] == [True, False, True]
