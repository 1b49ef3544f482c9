"""A loopback server that takes notifications."""

import asyncio
import contextlib
import json
import re
from dataclasses import dataclass

HANGS = object()


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """It gives `answers` in turn, each a status and any header lines, and then 200."""

    def __init__(self):
        self.posts, self.answers, self.hanging = [], [], asyncio.Event()

    def taken(self):
        posts, self.posts = self.posts, []
        return posts

    @contextlib.asynccontextmanager
    async def serving(self):
        async with await asyncio.start_server(self._serve, "127.0.0.1", 0) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/T0/private-path/"
            yield self

    async def _serve(self, reader, writer):
        with contextlib.closing(writer):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            headers = {k.lower(): v for k, v in re.findall(r"(?m)^([\w-]+): (.*)\r$", head)}
            body = await reader.readexactly(int(headers["content-length"]))
            self.posts.append(Post(head.split()[1], headers, body))
            answer = self.answers.pop(0) if self.answers else "200 OK"
            if answer is HANGS:
                self.hanging.set()
                await reader.read()
            else:
                writer.write(f"HTTP/1.1 {answer}\r\nConnection: close\r\n\r\n".encode())
