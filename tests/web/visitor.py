"""Someone on the pages with no JavaScript, and the tickets that they come to see."""

import html
import re

import httpx

from tests.stories.scripted_agent import calls

QUESTIONS = [
    {"text": "Which database?", "kind": "one", "options": ["SQLite", "PostgreSQL"]},
    {"text": "Which currencies?", "kind": "many", "options": ["Euro", "Pound", "Yen"]},
    {"text": "What should an empty cart say?"},
]
ASKS_QUESTIONS = calls("ask_questions", "echo 'I have some questions.'", questions=QUESTIONS)


def path_of(issue):
    return f"/tickets/{issue.model.repo.id}-{issue.number}"


def hidden_fields(page):
    found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)">', page)
    return {name: html.unescape(value) for name, value in found}


class Visitor:
    """Shares the team's connections, but keeps cookies of its own."""

    def __init__(self, team):
        self.team = team
        self.cookies = httpx.Cookies()
        self.proof = ""

    async def send(self, method, address, **options):
        url = self.team.url + address if address.startswith("/") else address
        request = httpx.Request(method, url, cookies=self.cookies, **options)
        reply = await self.team.http.send(request)
        self.cookies.extract_cookies(reply)
        self.team.http.cookies.clear()
        self.proof = reply.headers.get("location", "").partition("#proof=")[2] or self.proof
        return reply

    async def get(self, address, **options):
        return await self.send("GET", address, **options)

    async def reads(self, address):
        reply = await self.get(address)
        assert reply.status_code == 200, reply.text
        return reply.text

    async def authorises(self, login, back="/"):
        """Gives the address that GitHub sends the browser back to."""
        start = await self.get("/auth/start", params={"next": back})
        granted = await self.send("POST", start.headers["location"], data={"login": login})
        return granted.headers["location"]

    async def form_on(self, issue):
        fields = hidden_fields(await self.reads(path_of(issue)))
        return {name: fields[name] for name in ("csrf", "nonce", "checkpoint") if name in fields}

    async def submits(self, issue, form, headers=None, **fields):
        reply = await self.send(
            "POST", path_of(issue), data={"proof": self.proof} | form | fields, headers=headers
        )
        await self.team.settle()
        return reply


async def signed_in(team, login):
    visitor = Visitor(team)
    assert (await visitor.get(await visitor.authorises(login))).status_code == 303
    return visitor
