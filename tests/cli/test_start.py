import contextlib
from importlib.metadata import version

from structlog.testing import capture_logs

from boardbot.cli.serve import warn_of_gaps
from boardbot.service import Service
from boardbot.settings import Settings


def test_a_start_warns_of_a_misspelt_setting_and_a_missing_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BOARDBOT_AGNET", "codex")
    settings = Settings(data_dir=tmp_path, database_url=None, agent=None, agent_command="absent")
    with contextlib.closing(Service(settings, {"PATH": ""})) as service, capture_logs() as logs:
        warn_of_gaps(service)
    said = " ".join(line["event"] for line in logs if line["log_level"] == "warning")
    assert "Did you mean BOARDBOT_AGENT?" in said
    assert "`absent` is not found" in said


async def test_the_version_is_printed_and_a_wrong_address_is_named(operator):
    assert (await operator("--version")).out == f"boardbot {version('boardbot')}\n"
    ran = await operator("demo", "github", "--webhook-url", "nonsense")
    assert (ran.code, "--webhook-url should be a URL" in ran.out) == (2, True)
