import pytest

from regulars.memory import Memory
from regulars.state import AgentApplication
from regulars.storage import open_storage
from regulars.testing import ManualClock
from tests.scripted import AGENT, ScriptedExtractor


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
async def storage(clock):
    async with open_storage("memory://", clock=clock) as storage:
        yield storage


@pytest.fixture
async def any_storage(storage_url, clock):
    async with open_storage(storage_url, clock=clock) as storage:
        yield storage


@pytest.fixture
def app(storage):
    return AgentApplication(storage)


@pytest.fixture
def extractor():
    return ScriptedExtractor()


@pytest.fixture
async def memory(storage, extractor):
    async with Memory.open(AGENT, storage, extractor=extractor, worker=False) as memory:
        yield memory
