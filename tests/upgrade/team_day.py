"""Leaves a team in mid-day: a merge train, a pause that holds work back, and unsent notifications.

Releases have this archive from 0.2.0 on. `test_team_day.py` finds each ticket by its title.
"""

from boardbot.store import pauses
from boardbot.tickets.pauses import Pause
from tests.notify.receiver import Receiver
from tests.stories.many_pulls import notices, on_one_file, unrelated
from tests.upgrade.catalogue import API_TOKEN, api

_ON_A_LINE = {"path": "file0.txt", "line": 1, "body": "Spell it out."}


async def set_pause(team, *, paused):
    def change(tx):
        held = pauses.load(tx)
        after = held.adding(Pause(since=team.clock())) if paused else held.without(None)
        team.service.tickets.set_pauses(tx, after)

    await team.service.tickets.database.write(change)
    await team.settle()


async def fill(team, database_url):
    """Returns the statistics that the service reports."""
    async with Receiver().serving() as receiver:
        await team.start(database_url=database_url, api_token=API_TOKEN, notify_url=receiver.url)
        reviewed, asked = await unrelated(team, 2)
        for issue in await on_one_file(team, 3):
            await team.writer.comments(issue, "/merge")
        await notices(team)

        await set_pause(team, paused=True)
        await team.writer.reviews(reviewed.pull, "REQUEST_CHANGES", comments=[_ON_A_LINE])
        await team.writer.comments(asked.pull, "@boardbot why a new file?")
        await team.writer.opens("Held")

        receiver.answers = ["429 Slow down\r\nRetry-After: 600"]
        await team.writer.comments(await team.stranger.opens("Unwanted"), "/reject")
        await team.writer.comments(asked, "/merge")
        return {"stats": await api(team, "stats")}
