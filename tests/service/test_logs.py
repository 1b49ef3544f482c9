"""Where log lines go."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import sys
from dbos._logger import dbos_logger, init_logger
from boardbot.logs import configure_logging
from boardbot.redaction import Redactor

init_logger()
configure_logging(Redactor(["the-secret-key"]), sys.stdout)
init_logger()
dbos_logger.error("failed with the-secret-key")
"""


@pytest.mark.slow
def test_the_job_library_writes_to_the_redacted_log():
    ran = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (ran.stderr, "the-secret-key" in ran.stdout) == ("", False)
    assert json.loads(ran.stdout)["event"].startswith("failed with ")
