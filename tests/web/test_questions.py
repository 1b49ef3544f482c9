from tests.stories.scripted_agent import Busy
from tests.web.visitor import path_of, signed_in


async def test_writers_see_questions_and_their_answers_as_text(team):
    issue = await team.writer.opens()
    team.agent.will("echo 'Floats lose **cents**.'", Busy())
    await team.writer.comments(issue, "/ask why not a <i>float</i>?")
    assert "cents" in issue.reply()
    await team.admin.comments(issue, "/ask is it safe?")
    writer, reader = await signed_in(team, "write"), await signed_in(team, "triage")
    page = await writer.reads(path_of(issue))
    assert "why not a &lt;i&gt;float" in page and "<i>" not in page
    assert "Floats lose <strong>cents</strong>" in page
    assert 'is it safe? <span class="muted">(waiting' in page
    assert "cents" not in await reader.reads(path_of(issue))
