from tests import servers
from tests.faults.kills import run


async def test_kills_on_sqlite_lose_nothing(sqlite_url):
    assert min(await run(sqlite_url, kills=12, seed=1)) > 0


async def test_kills_and_a_database_crash_on_postgres_lose_nothing(postgres_server):
    with servers.postgres() as database:  # one of its own, since it is made to crash
        assert min(await run(database.new_url(), kills=12, seed=1, database=database)) > 0
