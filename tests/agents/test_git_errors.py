"""A git error names where it arose, and nothing remembered keeps a retry from working."""

import shutil
from dataclasses import replace

import pytest

from boardbot.agents.git import mirror
from boardbot.agents.git.command import GitHostFault, GitRefused, GitUnavailable
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.agents.sandbox.processes import Finished
from tests.stories.team import assemble


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("fatal: unable to access 'x': server certificate verification failed.", GitHostFault),
        ("fatal: unable to access 'x': CONNECT tunnel failed, response 407", GitHostFault),
        ("fatal: write error: No space left on device", GitHostFault),
        ("error: insufficient permission for adding an object to repository", GitHostFault),
        ("remote: fatal: No space left on device\nfatal: early EOF", GitUnavailable),
        ("fatal: unable to access 'x': The requested URL returned error: 502", GitUnavailable),
        ("remote: Permission to acme/shop.git denied to bot.", GitRefused),
    ],
)
def test_a_failed_transfer_is_put_down_to_the_right_side(said, kind):
    assert type(mirror._fault(Finished(128, "", said))) is kind


def test_the_sandbox_is_tried_again_once_it_has_failed(bubblewrap, monkeypatch):
    sandbox = Sandbox(bubblewrap, hidden=[])
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda *_, **__: None)
        assert "install it" in sandbox.problem()
    assert sandbox.problem() is None


@pytest.mark.slow
async def test_neither_a_missing_base_nor_an_old_tokens_access_is_remembered(tmp_path):
    async with assemble(tmp_path) as team:
        await team.start()
        issue = await team.writer.opens(labels=["base:next"])
        assert "next does not exist" in issue.checkpoint
        team.github.commit({"new.txt": "x"}, branch="next")
        credentials = team.github.world.credentials
        for token, caller in credentials.items():  # as if made before the App could write
            if caller.installation:
                permissions = caller.permissions | {"contents": "read"}
                credentials[token] = replace(caller, permissions=permissions)
        await team.writer.comments(issue, "/approve")
        assert issue.pull.state == "open"
