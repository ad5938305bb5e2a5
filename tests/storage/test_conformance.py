import pytest

from regulars.storage import open_storage
from regulars.storage.conformance import CHECKS


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__.removeprefix("check_"))
async def test_contract(storage_url, check):
    async with open_storage(storage_url) as storage:
        await check(storage)
