import pytest

from boardbot.agents.environment import host_config


@pytest.fixture(autouse=True)
def etc(tmp_path, monkeypatch):
    """The host's /etc is the test's own, so that nothing of this machine's is read."""
    monkeypatch.setattr(host_config, "ETC", tmp_path / "etc")
    return tmp_path / "etc"
