import pytest

from tests.deploys import guard


@pytest.fixture
async def production(world):
    return await guard(world)
