"""A PostgreSQL cluster of our own, which may be restarted under whoever is using it."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

_SCRIPT = Path(__file__).parents[2] / "scripts/postgres"


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self.url = self.tell("start")

    def tell(self, verb):
        return subprocess.check_output([_SCRIPT, verb, self._folder], text=True).strip()

    def restart(self):
        self.tell("stop")
        self.tell("start")


@contextlib.contextmanager
def private_cluster():
    # Not under the run's folder, which the cluster's user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(folder)
        try:
            yield cluster
        finally:
            cluster.tell("stop")
