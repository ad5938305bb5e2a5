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
def find(encoder):
    """An agent's findings in some lines. The agent's own begin with "A: "."""

    def find(agent, *lines):
        messages = [
            Message("agent" if line[:3] == "A: " else "customer", line.removeprefix("A: ")) for line in lines
        ]
        [found] = Finder(agent, encoder).read([Reading(Task(messages, agent.parameters))], Encodings(encoder))
        for finding in (finding for findings in found.values() for finding in findings):
            assert 0 < len(finding.quote) <= 160
            assert any(finding.quote in message.text for message in messages)
        return found

    return find
