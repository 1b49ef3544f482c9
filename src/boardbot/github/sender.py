"""Getting one call answered: its turn, its token, and the retries that are safe."""

import asyncio

import structlog
from tenacity import (
    AsyncRetrying,
    retry_if_exception,
    stop_after_attempt,
    stop_after_delay,
    wait_random_exponential,
)

from boardbot.github.errors import OutcomeUnknown, RetryLater, Uninstalled
from boardbot.github.rate_limiter import RateLimiter
from boardbot.github.requests import Request
from boardbot.github.responses import Response
from boardbot.github.tokens import TokenSource
from boardbot.github.transport import NoAnswer, Transport

log = structlog.get_logger()

ATTEMPTS = 3
OUTAGE_SECONDS = 30.0
# Far below GitHub's 100, so that several processes fit and no account takes every connection.
MOST_AT_ONCE = 16


class Sender:
    def __init__(self, wire: Transport, tokens: TokenSource, budget: RateLimiter) -> None:
        self.wire = wire
        self.tokens = tokens
        self.budget = budget
        self._in_flight = asyncio.Semaphore(MOST_AT_ONCE)

    async def send(self, call: Request) -> Response:
        """A successful answer, or a `GitHubError`."""
        async with self.budget.turn(call.quota_name, call.write):
            try:
                return await self._retrying(call)(self._attempt, call)
            except NoAnswer as failure:
                log.warning(
                    "github_unavailable", method=call.method, path=call.path, cause=str(failure)
                )
                error = OutcomeUnknown if failure.sent and not call.repeatable else RetryLater
                raise error(failure.retry_after or OUTAGE_SECONDS, str(failure)) from failure

    def _retrying(self, call: Request) -> AsyncRetrying:
        def is_worth_repeating(error: BaseException) -> bool:
            return call.repeatable and isinstance(error, NoAnswer) and not error.retry_after

        return AsyncRetrying(
            retry=retry_if_exception(is_worth_repeating),
            stop=stop_after_attempt(ATTEMPTS) | stop_after_delay(15),
            wait=wait_random_exponential(multiplier=0.3, min=0.1, max=1),
            sleep=self.budget.sleep,
            reraise=True,
        )

    async def _attempt(self, call: Request) -> Response:
        token = await self.tokens.current()
        answer = await self._exchange(call, token)
        if answer.status == 401 and self.tokens.discard(token):
            token = await self.tokens.current()
            answer = await self._exchange(call, token)
        if answer.quota:
            await self.budget.observe(answer.quota)
        if answer.succeeded:
            if answer.body and call.tail_bytes is None and answer.json is None:
                raise NoAnswer("GitHub's answer was not JSON", sent=True)
            return answer
        if limit := answer.limit():
            raise await self.budget.obey(limit)
        if answer.is_outage:
            reason = f"GitHub failed with {answer.status}: {answer.message}"
            raise NoAnswer(reason, sent=True, retry_after=answer.retry_after)
        refusal = answer.refusal()
        if isinstance(refusal, Uninstalled):
            self.tokens.discard(token)
        raise refusal

    async def _exchange(self, call: Request, token: str) -> Response:
        async with self._in_flight:
            return await self.wire.exchange(call, token)
