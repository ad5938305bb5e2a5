"""Conversations for the benchmarks that run the model: a file's, or those written for training."""

from itertools import islice
from pathlib import Path

from regulars import Conversation, Message
from regulars.transcripts import Entry, read_paths
from training.conversations import markup


def sample(file, count):
    return list(islice(_read(file) if file else _written(), count))


def _read(file):
    return (entry.conversation for entry in read_paths([file]) if isinstance(entry, Entry))


def _written():
    for path in sorted((Path(markup.__file__).parent / "written").glob("*.txt")):
        for turns in (turns for journey in markup.read(path) for turns in journey.conversations):
            yield Conversation([Message(turn.role, turn.text) for turn in turns if turn.role != "tool"])
