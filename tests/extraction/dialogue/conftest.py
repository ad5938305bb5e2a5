from pathlib import Path

import pytest

from tests.extraction.dialogue import suites


@pytest.fixture(scope="session")
def encodings():
    return suites.tuned_encodings()


@pytest.fixture
def read(encodings):
    """Extracts from lines such as "C: I want a refund" and "A: Done"."""
    return lambda *lines, earlier=(): suites.read(encodings, lines, earlier)


@pytest.fixture(autouse=True)
def known_miss(request):
    """What the shipped weights get wrong stays a test of the right value. Mend it with training data."""
    if request.node.name in (Path(__file__).parent / "known_misses.txt").read_text().splitlines():
        request.applymarker(pytest.mark.xfail(reason="the shipped weights get this wrong"))
