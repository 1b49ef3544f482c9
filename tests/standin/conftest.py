import pytest

from tests.standin.rig import running


@pytest.fixture
async def rig(tmp_path):
    async with running(tmp_path) as rig:
        yield rig
