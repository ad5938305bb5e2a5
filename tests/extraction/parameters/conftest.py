from itertools import chain

import pytest

from regulars.conversation import Message
from regulars.extraction.contract import Task
from regulars.extraction.local.encoder import Encoder
from regulars.extraction.local.parameters.finder import Finder
from regulars.extraction.local.reading import Encodings, Reading


@pytest.fixture(scope="session")
def encoder():
    return Encoder.load()


@pytest.fixture
def read(encoder):
    """What an agent finds in some messages, or lines. The agent's own lines begin with "A: "."""

    def read(agent, *lines):
        messages = [line if isinstance(line, Message) else spoken(line) for line in lines]
        [found] = Finder(agent, encoder).read([Reading(Task(messages, agent.parameters))], Encodings(encoder))
        for finding in chain(*found.parameters.values(), found.cleared.values()):
            assert 0 < len(finding.quote) <= 160
            assert any(finding.quote in message.text for message in messages)
        return found

    return read


@pytest.fixture
def find(read):
    return lambda agent, *lines: read(agent, *lines).parameters


def spoken(line):
    return Message("agent" if line[:3] == "A: " else "customer", line.removeprefix("A: "))
