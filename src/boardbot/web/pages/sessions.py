"""Sign-in sessions for the pages. The database holds only a digest of each cookie."""

import hmac
import secrets
from datetime import datetime, timedelta
from hashlib import sha256

from pydantic import AwareDatetime, BaseModel
from starlette.requests import Request
from starlette.responses import Response

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.ticket_service import TicketService

LIFETIME = timedelta(hours=8)
MOST_FOR_ONE_PERSON = 20
_MOST_PROOFS = 20
_PREFIX = "page-session:"


class Session(BaseModel):
    login: str
    csrf: str
    expires_at: AwareDatetime
    # Over plain HTTP a browser gives the cookie to any port of this host, an agent's too. There,
    # answering also takes a secret that the browser keeps for this port alone. This is its digest.
    proof: str | None = None

    @property
    def frame_key(self) -> str:
        return _digest(f"frame:{self.csrf}")[:32]

    @property
    def page_key(self) -> str:
        """What a page compares, to tell that its browser has another session by now."""
        return _digest(f"page:{self.csrf}")[:16]

    def is_proven_by(self, proofs: str) -> bool:
        """A browser sends its last few, since sign-ins that overlap may end in either order."""
        own = self.proof
        return own is None or any(
            hmac.compare_digest(_digest(proof), own) for proof in proofs.split()[:_MOST_PROOFS]
        )

    def vouches_for(self, csrf: str) -> bool:
        return hmac.compare_digest(csrf.encode(), self.csrf.encode())


class Cookie:
    def __init__(self, name: str, lifetime: timedelta, *, secure: bool) -> None:
        # The prefix keeps a neighbouring subdomain from planting one.
        self._name = f"__Host-{name}" if secure else name
        self._seconds, self._secure = int(lifetime.total_seconds()), secure

    def read(self, request: Request) -> str:
        return request.cookies.get(self._name, "")

    def suffixes(self, request: Request) -> list[str]:
        """The rest of each cookie's name that begins with this one's, oldest first."""
        names = (name for name in request.cookies if name.startswith(self._name))
        return [name.removeprefix(self._name) for name in names]

    def set(self, response: Response, value: str) -> None:
        response.set_cookie(self._name, value, self._seconds, secure=self._secure, httponly=True)

    def clear(self, response: Response) -> None:
        response.delete_cookie(self._name, secure=self._secure, httponly=True)


class Sessions:
    def __init__(self, ticket_service: TicketService, *, secure: bool) -> None:
        self._tickets = ticket_service
        self._secure = secure
        self._cookie = Cookie("boardbot_session", LIFETIME, secure=secure)

    async def of(self, request: Request) -> Session | None:
        token = self._cookie.read(request)
        saved = await self._tickets.records.read(_key(token)) if token else None
        session = Session.model_validate(saved) if saved else None
        return session if session and session.expires_at > self._tickets.clock() else None

    async def begin(self, login: str, request: Request, response: Response) -> None:
        """Begin a session, in place of any that the browser has."""
        token, now = secrets.token_urlsafe(32), self._tickets.clock()
        session = Session(login=login, csrf=secrets.token_urlsafe(32), expires_at=now + LIFETIME)
        if not self._secure:
            proof = secrets.token_urlsafe(32)
            session.proof = _digest(proof)
            response.headers["location"] += f"#proof={proof}"  # a fragment reaches no server
        stale = await self._tickets.database.read(lambda tx: _stale(tx, login, now))

        def save(tx: Tx) -> None:
            for key in (*stale, _key(self._cookie.read(request))):
                kv.delete(tx, key)
            kv.save(tx, _key(token), session)

        await self._tickets.database.write(save)
        self._cookie.set(response, token)

    async def end(self, request: Request, response: Response) -> None:
        key = _key(self._cookie.read(request))
        await self._tickets.database.write(lambda tx: kv.delete(tx, key))
        self._cookie.clear(response)


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _key(token: str) -> str:
    return _PREFIX + _digest(token)


def _stale(tx: Tx, login: str, now: datetime) -> list[str]:
    """Everyone's expired sessions, and this person's oldest if they have too many."""
    sessions = kv.load_all(tx, _PREFIX, Session)
    own = [key for key, session in sessions.items() if session.login == login]
    own.sort(key=lambda key: sessions[key].expires_at, reverse=True)
    expired = [key for key, session in sessions.items() if session.expires_at <= now]
    return expired + own[MOST_FOR_ONE_PERSON - 1 :]
