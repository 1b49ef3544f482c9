"""A real client over mocked HTTP, on a clock that only the tests and its own sleeps move."""

from contextlib import AsyncExitStack
from itertools import count

import httpx
import pytest
import respx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from boardbot.github import Credentials, GitHubApp
from tests.github.support import API, FakeTime, MemoryRecordStore, raw


@pytest.fixture(scope="session")
def rsa_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@pytest.fixture(scope="session")
def credentials(rsa_key):
    pem = rsa_key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return Credentials("12", pem.decode())


@pytest.fixture
def time():
    return FakeTime()


@pytest.fixture
def github(time):
    """Answers every request. It mints `ghs_1`, `ghs_2` and so on, each good for an hour."""
    serial = count(1)

    def mint(request):
        minted = {"token": f"ghs_{next(serial)}", "expires_at": time.iso(3600)}
        return httpx.Response(201, json=minted)

    with respx.mock(assert_all_called=False) as router:
        router.post(path__regex=r"/access_tokens$", name="mint").mock(side_effect=mint)
        yield router


@pytest.fixture
async def start(github, credentials, time):
    """Starts a process's App. Those of one test share a record store."""
    shared = MemoryRecordStore()
    async with AsyncExitStack() as stack:

        def start(writes_per_minute=0, api=API, records=shared, credentials=credentials):
            app = GitHubApp(
                credentials,
                api,
                records=records,
                writes_per_minute=writes_per_minute,
                clock=time,
                sleep=time.sleep,
            )
            stack.push_async_callback(app.aclose)
            return app

        yield start


@pytest.fixture
def app(start):
    return start()


@pytest.fixture
def client(app):
    return raw(app.installation(1))
