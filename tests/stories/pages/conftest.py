import pytest

from tests.visitors import Visitor, allow_sign_in


@pytest.fixture
async def maya(world):
    await allow_sign_in(world)
    async with Visitor(world.url) as visitor:
        await visitor.sign_in("maya")
        yield visitor
