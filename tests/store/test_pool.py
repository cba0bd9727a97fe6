import asyncio

from tests.store.helpers import on_postgres


@on_postgres
async def test_a_stop_that_comes_as_a_connection_is_handed_over_is_not_lost(database_url):
    from bot.store.postgres.pool import Pool

    async def borrow():
        async with pool.connection():
            await asyncio.Event().wait()

    async with Pool(database_url, min_size=1, max_size=1) as pool:
        for turns in range(10):
            only = await pool.getconn()
            borrower = asyncio.create_task(borrow())
            while not pool.get_stats()["requests_waiting"]:  # noqa: ASYNC110
                await asyncio.sleep(0)
            await pool.putconn(only)
            for _ in range(turns):
                await asyncio.sleep(0)
            borrower.cancel()
            await asyncio.wait([borrower], timeout=20)
            assert borrower.cancelled(), f"lost after {turns} turns of the loop"
