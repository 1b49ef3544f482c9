"""Forking `boardbot` from a process that has its imports done, to save seconds at each kill."""

import asyncio
import multiprocessing
import os
import sys

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["boardbot.cli.main", "boardbot.cli.serve"])


class Forked:
    """As much of `asyncio.subprocess.Process` as a Node uses."""

    def __init__(self, argv, env, folder, log):
        self._process = _context.Process(target=_boardbot, args=(argv, env, folder, log))
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    async def wait(self):
        while self.returncode is None:
            await asyncio.sleep(0.01)


def _boardbot(argv, env, folder, log):
    from boardbot.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with log.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    sys.argv = argv
    main()
