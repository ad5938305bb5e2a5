import pytest

from regulars.extraction.local.encoder import Encoder
from regulars.extraction.local.reading import Encodings
from tests.extraction.dialogue import suites


@pytest.fixture(scope="session")
def encodings():
    return Encodings(Encoder.load())


@pytest.fixture
def read(encodings):
    """Extracts from lines such as "C: I want a refund" and "A: Done"."""
    return lambda *lines, open_intents=(): suites.read(encodings, lines, open_intents)
