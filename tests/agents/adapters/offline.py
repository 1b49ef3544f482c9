"""Running a test where nothing but loopback can be reached, and nothing of the user's is seen."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.needs import require

SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_OUTER_NETWORK = "BOARDBOT_TEST_OUTER_NETWORK"
_KEPT = ("CI", "BOARDBOT_TEST_ALL_AGENTS", "BOARDBOT_TEST_DATABASE_URL")
_ROOT = Path(__file__).parents[3]


def offline(test):
    """Run an async test in a new pytest, in a new network namespace, with a clean environment.

    Its fixtures are set up on both sides, so start servers and agents in the test's body.
    """

    @functools.wraps(test)
    async def wrapper(*args, **kwargs):
        if is_offline():
            await test(*args, **kwargs)
        else:
            _rerun(os.environ["PYTEST_CURRENT_TEST"].removesuffix(" (call)"))

    return wrapper


def is_offline():
    return _OUTER_NETWORK in os.environ and os.environ[_OUTER_NETWORK] != _network()


def _network():
    return str(Path("/proc/self/ns/net").readlink())


def _rerun(test_id):
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    require(all(shutil.which(name, path=SYSTEM_PATH) for name in ("unshare", "ip")), "iproute2")
    probe = subprocess.run([*unshare, "true"], env={"PATH": SYSTEM_PATH}, capture_output=True)
    require(probe.returncode == 0, "network namespaces")
    node = Path(require(shutil.which("node"), "Node.js")).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        home, programs = Path(scratch, "home"), Path(scratch, "bin")
        home.mkdir()
        programs.mkdir()
        (programs / "node").symlink_to(node)  # not its folder, which may hold the user's agents
        env = {name: os.environ[name] for name in _KEPT if name in os.environ}
        env |= {"PATH": f"{programs}:{SYSTEM_PATH}", "HOME": str(home), _OUTER_NETWORK: _network()}
        pytest_there = [sys.executable, "-m", "pytest", "-qrs", "-p", "no:cacheprovider", test_id]
        result = subprocess.run(
            [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *pytest_there],
            cwd=_ROOT,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    print(result.stdout)
    if result.returncode:
        pytest.fail("it failed offline: see the captured output", pytrace=False)
    if "1 skipped" in result.stdout.splitlines()[-1]:
        pytest.skip(result.stdout.splitlines()[-2])
