from contextlib import aclosing

import httpx
import pytest
import respx

from boardbot.clock import system_clock
from boardbot.github import Authorization, RequestRejected, RetryLater, code_exchange_with

HOST = "https://git.example"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (httpx.Response(404, json={"message": "Not Found"}), RequestRejected),
        (httpx.Response(502), RetryLater),
        (httpx.Response(200, text="<html>"), RetryLater),
        (httpx.ConnectError("down"), RetryLater),
    ],
)
async def test_a_manifests_code_is_sent_once_with_no_credential(answer, error):
    with respx.mock as mock:
        route = mock.post(f"{HOST}/api/v3/app-manifests/a%2Fb/conversions")
        route.side_effect = [answer]
        async with aclosing(code_exchange_with(f"{HOST}/api/v3", system_clock)) as github:
            with pytest.raises(error):
                await github.new_app("a/b")
        assert ["authorization" in call.request.headers for call in route.calls] == [False]


async def test_a_refused_sign_in_is_an_error_though_its_status_is_200():
    with respx.mock as mock:
        mock.post(f"{HOST}/login/oauth/access_token").respond(json={"error": "bad_code"})
        async with aclosing(code_exchange_with(f"{HOST}/api/v3", system_clock)) as github:
            with pytest.raises(RequestRejected, match="bad_code"):
                await github.signed_in(HOST, Authorization("id", "secret", "code", "v", "uri"))
