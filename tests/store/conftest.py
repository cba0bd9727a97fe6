import pytest

from bot.service.databases import open_database
from bot.service.settings import Settings


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_kind(request):
    return request.param


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings.isolated(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
async def database(settings):
    database = open_database(settings)
    yield database
    await database.close()
