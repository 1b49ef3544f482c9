import pytest

from tests.cli.conftest import operator as operator
from tests.notify.receiver import Receiver
from tests.stories.conftest import idle_team as idle_team


@pytest.fixture
async def receiver():
    async with Receiver().serving() as receiver:
        yield receiver
