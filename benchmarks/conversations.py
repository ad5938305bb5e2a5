"""Conversations for the benchmarks that run the model: a file's, or ones put together from training text."""

from itertools import islice

from regulars import Conversation
from regulars.transcripts import Entry, read_paths
from training.parameters import businesses


def sample(file, count):
    return list(islice(_read(file) if file else _generated(), count))


def _read(file):
    return (entry.conversation for entry in read_paths([file]) if isinstance(entry, Entry))


def _generated():
    """Each of ten written exchanges that no other has, as repeats would flatter Regulars."""
    exchanges = businesses.examples(rounds=1)
    while ten := list(islice(exchanges, 10)):
        yield Conversation([message for exchange in ten for message in exchange.messages])
