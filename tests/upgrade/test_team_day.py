"""A release's train, pause, notifications and statistics carry on in every later one."""

import pytest

from tests.notify.receiver import Receiver
from tests.stories.many_pulls import KEEP_BOTH, LIST, notices, on_main
from tests.stories.team import assemble
from tests.stories.test_review_threads import answering, answers
from tests.upgrade.catalogue import API_TOKEN, api
from tests.upgrade.restore import restore
from tests.upgrade.save import FIXTURES
from tests.upgrade.team_day import set_pause
from tests.upgrade.test_catalogue import by_title, check_keeps

SAVED = sorted(FIXTURES.glob("*-team*.tar.xz"))


def test_there_is_a_team_day_for_each_database():
    assert {"postgresql" in path.name for path in SAVED} == {False, True}


async def by_prompt(turn):
    if "why a new file?" in turn.prompt:
        return "echo 'It is a new topic.'"
    if "Spell it out." in turn.prompt:
        return await answering(("Done so.", True), then="echo zero > file0.txt")(turn)
    return "touch held.txt"


@pytest.mark.slow
@pytest.mark.parametrize("archive", SAVED, ids=lambda path: path.name)
async def test_the_day_goes_on_where_it_was_saved(archive, tmp_path, request):
    async with Receiver().serving() as receiver, assemble(tmp_path) as team:
        saved = restore(archive, team, tmp_path, request)
        issues = by_title(team)
        for issue in issues.values():
            for each in (issue, *issue.pulls):
                each.replies()  # the saved ones count as read

        await team.start(api_token=API_TOKEN, notify_url=receiver.url)

        check_keeps(saved["stats"], await api(team, "stats"))
        await team.waits(minutes=15)
        (unsent,) = receiver.taken()
        assert (unsent.json["event"], unsent.json["ticket"]["title"]) == ("merged", "File 1")
        assert (team.agent.turns, "Runs are paused" in issues["Held"].status) == ([], True)

        team.agent.will(*[by_prompt] * 3)
        await set_pause(team, paused=False)
        assert issues["Held"].column == "In Review"
        assert "It is a new topic." in issues["File 1"].pull.reply()
        (thread,) = issues["File 0"].pull.model.threads
        assert "Done so." in answers(thread)[0]

        assert f"behind #{issues['Item 1'].pull.number}" in issues["Item 2"].status
        team.agent.will(KEEP_BOTH)
        for title in ("Item 1", "Item 2"):
            await team.writer.comments(issues[title], "/merge")
            await notices(team)
        assert sorted(on_main(team, LIST)) == ["first", "item0", "item1", "item2"]
        assert (await api(team, "stats"))["merged"] == saved["stats"]["merged"] + 2
