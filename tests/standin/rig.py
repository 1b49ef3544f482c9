"""A running stand-in with a webhook receiver, and clients for the App and for people."""

import asyncio
import re
import time
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta

import httpx
import jwt

from boardbot.demo.github import StandIn
from boardbot.standin.git import environment
from boardbot.standin.world import APP_ID, app_key

SHOP = "/repos/acme/shop"
_TLS = httpx.create_ssl_context()  # slow to make, so shared


class Client:
    """A path without a leading slash is under `acme/shop`."""

    def __init__(self, rig, token):
        self.rig = rig
        self.token = token

    async def send(self, method, path, /, headers=None, **body):
        url = self.rig.github.api_url + (path if path.startswith("/") else f"{SHOP}/{path}")
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        return await self.rig.http.request(method, url, json=body or None, headers=headers)

    async def status(self, method, path, /, **body):
        return (await self.send(method, path, **body)).status_code

    async def do(self, method, path, /, **body):
        reply = await self.send(method, path, **body)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    async def get(self, path):
        return await self.do("GET", path)

    async def post(self, path, /, **body):
        return await self.do("POST", path, **body)

    async def ask(self, query, **variables):
        return await self.post("/graphql", query=query, variables=variables)

    async def query(self, query, **variables):
        reply = await self.ask(query, **variables)
        assert "errors" not in reply, reply
        return reply["data"]

    async def attempt(self, mutation, selection="clientMutationId", **fields):
        kind = f"{mutation[0].upper()}{mutation[1:]}Input"
        document = (
            f"mutation($input: {kind}!) {{ result: {mutation}(input: $input) {{ {selection} }} }}"
        )
        return await self.ask(document, input=fields)

    async def mutate(self, mutation, selection="clientMutationId", **fields):
        reply = await self.attempt(mutation, selection, **fields)
        assert "errors" not in reply, reply
        return reply["data"]["result"]

    async def open(self, title="Add a total", **fields):
        return await self.post("issues", title=title, **fields)

    async def propose(self, branch="feature", files=None, **fields):
        self.rig.github.commit(files or {f"{branch}.txt": "one\ntwo\n"}, branch=branch)
        return await self.post("pulls", title=branch, head=branch, base="main", **fields)

    def remote(self, repo="acme/shop"):
        return self.rig.github.url.replace("//", f"//x-access-token:{self.token}@") + f"/{repo}.git"


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.now = datetime(2030, 1, 1, 12, tzinfo=UTC)
        self.github = StandIn(folder / "github", clock=lambda: self.now)
        self.http = httpx.AsyncClient(verify=_TLS, trust_env=False)
        self.received = []  # (headers, body), as they came over the wire
        self.admin, self.writer, self.triager, self.stranger = (
            self.client(self.github.tokens[login])
            for login in ("admin", "write", "triage", "stranger")
        )
        self.jwt = self.signed_in()
        self.app = None
        self._seen = 0

    def client(self, token):
        return Client(self, token)

    def signed_in(self, lifetime=540, issuer=APP_ID):
        now = int(time.time())
        claims = {"iss": str(issuer), "iat": now - 60, "exp": now + lifetime}
        return self.client(jwt.encode(claims, app_key(), "RS256"))

    async def installation(self, login="acme", **narrowing):
        path = f"/app/installations/{self.github.installation_id(login)}/access_tokens"
        return self.client((await self.jwt.post(path, **narrowing))["token"])

    def wait(self, **duration):
        self.now += timedelta(**duration)

    async def deliveries(self):
        """Those made since the last time that this or `events` was asked."""
        await self.github.deliveries_settled()
        new, self._seen = self.github.deliveries[self._seen :], len(self.github.deliveries)
        return new

    async def events(self):
        return [delivery.name for delivery in await self.deliveries()]

    async def git(self, *args):
        """Run git in the folder `work`. Returns its exit code and all that it printed."""
        work = self.folder / "work"
        work.mkdir(exist_ok=True)
        process = await asyncio.create_subprocess_exec(
            *("git", "-c", "user.name=write", "-c", "user.email=write@example.com", *args),
            cwd=work,
            env=environment() | {"GIT_TERMINAL_PROMPT": "0"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        return process.returncode, output.decode()

    async def receive(self, reader, writer):
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            headers = {key.lower(): value for key, value in re.findall(r"(\S+): (.*)\r", head)}
            body = await reader.readexactly(int(headers["content-length"]))
            self.received.append((headers, body))
            writer.write(b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        finally:
            writer.close()


@asynccontextmanager
async def running(folder):
    rig = Rig(folder)
    async with AsyncExitStack() as stack:
        receiver = await stack.enter_async_context(
            await asyncio.start_server(rig.receive, "127.0.0.1", 0)
        )
        await stack.enter_async_context(rig.github.serving())
        await stack.enter_async_context(rig.http)
        rig.github.webhook_url = f"http://127.0.0.1:{receiver.sockets[0].getsockname()[1]}/hook"
        rig.github.record = True
        rig.app = await rig.installation()
        yield rig
        await rig.github.deliveries_settled()
