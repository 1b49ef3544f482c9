"""Keeps the commits of a story's tickets apart, however fast the machine is.

The same edit in the same second is the same commit. Two pull requests would then share their
checks, and merging one would merge both.
"""

import dataclasses
import itertools
import time
from unittest import mock

from boardbot.agents.sandbox.bubblewrap import Sandbox


def distinct_commit_dates():
    """Within this, whatever commits in a ticket's sandbox has a second of its own."""
    for_ticket, seconds = Sandbox.for_ticket, itertools.count(int(time.time()))

    def dated(*arguments, **options):
        sandbox = for_ticket(*arguments, **options)
        date = {"GIT_AUTHOR_DATE": f"@{next(seconds)} +0000"}
        return dataclasses.replace(sandbox, _environment={**sandbox._environment, **date})

    return mock.patch.object(Sandbox, "for_ticket", dated)
