"""The stand-in for GitHub, set up with boardbot's App and the sample repository."""

from pathlib import Path

from boardbot.clock import Clock, system_clock
from boardbot.github.manifest import Manifest
from boardbot.standin.faults import Faults
from boardbot.standin.gateway import Exchange
from boardbot.standin.server import GitHubServer
from boardbot.standin.webhook_sender import Delivery

__all__ = ["Delivery", "Exchange", "Faults", "StandIn"]

_SAMPLE = Path(__file__).parent / "sample"


def _sample_files() -> dict[str, bytes]:
    paths = {path.relative_to(_SAMPLE): path for path in _SAMPLE.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if "__pycache__" not in name.parts
    }


class StandIn(GitHubServer):
    """A local GitHub whose git repositories live under `root`, and whose time follows `clock`."""

    def __init__(self, root: Path, *, clock: Clock = system_clock) -> None:
        super().__init__(root, clock, Manifest.packaged().as_json(), _sample_files())
