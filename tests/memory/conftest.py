import pytest

from regulars import Memory, open_storage
from regulars.testing import ManualClock
from tests.scripted import AGENT, ScriptedExtractor


@pytest.fixture
def clock():
    return ManualClock(1_800_000_000.0)  # 2027-01-15 08:00 UTC


@pytest.fixture
def extractor():
    return ScriptedExtractor()


@pytest.fixture
async def storage(storage_url, clock):
    async with open_storage(storage_url, clock=clock) as storage:
        yield storage


@pytest.fixture
async def memory(storage, extractor):
    """Memory on each back end in turn. Nothing is extracted until the test drains it."""
    async with Memory.open(AGENT, storage, extractor=extractor, worker=False) as memory:
        yield memory


@pytest.fixture
async def quick(clock, extractor):
    """The same in memory alone, for rules that no back end can affect."""
    async with Memory.open(AGENT, "memory://", extractor=extractor, worker=False, clock=clock) as memory:
        yield memory
