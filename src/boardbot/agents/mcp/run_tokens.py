"""The token that lets one attempt at a run use the board tools on its own ticket."""

import hmac
from hashlib import sha256

_PREFIX = "bbrun_"


class RunTokens:
    """Signs and reads run tokens. None is stored: each lapses when its run's fence changes."""

    def __init__(self, secret: bytes) -> None:
        if not secret:
            raise ValueError("run tokens need a secret")
        self._secret = secret

    def issue(self, ticket_id: str, fence: int) -> str:
        claim = f"{_PREFIX}{ticket_id}.{fence}"
        return f"{claim}.{self._sign(claim)}"

    def read(self, token: str) -> tuple[str, int] | None:
        """The ticket's id and the fence, if this service issued the token."""
        claim, _, signature = token.rpartition(".")
        if not token.isascii() or not hmac.compare_digest(signature, self._sign(claim)):
            return None
        ticket_id, _, fence = claim.removeprefix(_PREFIX).rpartition(".")
        return ticket_id, int(fence)

    def _sign(self, claim: str) -> str:
        # The label keeps these apart from anything else that is signed with the same secret.
        return hmac.new(self._secret, b"run token\0" + claim.encode(), sha256).hexdigest()
