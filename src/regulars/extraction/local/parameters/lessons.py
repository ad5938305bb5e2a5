"""What an agent's examples teach, learned once for each state of the file and kept in the cache folder."""

import contextlib
import hashlib
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from regulars.extraction.contract import Task
from regulars.extraction.local.model_files import cache_folder
from regulars.extraction.local.parameters import examples, untaught, wording
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.taught import Lesson, Teacher
from regulars.extraction.local.reading import Encodes, Encodings, Reading
from regulars.extraction.redaction import redact
from regulars.schema import Agent

_AT_ONCE = 200


def lessons(agent: Agent, path: str, profiles: Sequence[Profile], encoder: Encodes) -> dict[str, Lesson]:
    """By variable, for each parameter that some example gives a value."""
    content = examples.read_file(path)
    owner = hashlib.blake2b(repr((agent.name, path)).encode(), digest_size=8).hexdigest()
    stored = cache_folder() / f"lessons-{owner}-{_digest(content, agent)}.safetensors"
    with contextlib.suppress(OSError, SafetensorError):
        arrays = load(stored.read_bytes())
        variables = {key.partition(" ")[2] for key in arrays}
        return {name: Lesson(*(arrays[f"{field} {name}"] for field in Lesson._fields)) for name in variables}
    learned = _learn(examples.parse(content, agent), profiles, encoder, agent)
    arrays = {
        f"{field} {name}": array for name, own in learned.items() for field, array in own._asdict().items()
    }
    # A cache that cannot be written only costs the next process the same few seconds.
    with contextlib.suppress(OSError):
        stored.parent.mkdir(parents=True, exist_ok=True)
        for outdated in stored.parent.glob(f"lessons-{owner}-*"):
            outdated.unlink(missing_ok=True)
        with tempfile.NamedTemporaryFile(dir=stored.parent, delete=False) as draft:
            draft.write(save({key: np.ascontiguousarray(array) for key, array in arrays.items()}))
        Path(draft.name).replace(stored)
    return learned


def _digest(content: bytes, agent: Agent) -> str:
    """Of all that a lesson depends on, this package's code and weights included."""
    digest = hashlib.blake2b(content + msgspec.json.encode(agent.parameters), digest_size=16)
    local = files("regulars.extraction.local")
    for file in sorted([*(local / "parameters").iterdir(), *(local / "weights").iterdir()], key=str):
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _learn(
    given: Sequence[examples.Example], profiles: Sequence[Profile], encoder: Encodes, agent: Agent
) -> dict[str, Lesson]:
    taught = [p for p in profiles if any(p.parameter.variable in example.labels for example in given)]
    if not taught:
        return {}
    # Untaught evidence needs every sentence encoded, and adds little about a vague parameter.
    clear = [] if all(profile.is_vague for profile in taught) else profiles
    spellings, meanings, evidence = np.empty((len(given), wording.BUCKETS), np.float16), [], []
    for start in range(0, len(given), _AT_ONCE):
        batch = given[start : start + _AT_ONCE]
        readings = [Reading(Task(redact(example.messages, agent))) for example in batch]
        encodings = Encodings(encoder)
        encodings.fetch(
            text
            for reading in readings
            for text in ([s.text for s in reading.sentences] if clear else wording.opening(reading.sentences))
        )
        spellings[start : start + _AT_ONCE] = [wording.spelling(reading.sentences) for reading in readings]
        meanings += [wording.meaning(reading.sentences, encodings) for reading in readings]
        evidence += [
            dict(zip(clear, untaught.weigh(reading, clear, encodings), strict=True)) for reading in readings
        ]
    teacher = Teacher(spellings, np.array(meanings))
    learned = {}
    for profile in taught:
        parameter = profile.parameter
        labels = [example.labels.get(parameter.variable, []) for example in given]
        truth = np.array([[value in own for value in parameter.values] for own in labels])
        signs = [[] if profile.is_vague else [*own[profile].stated.values()] for own in evidence]
        learned[parameter.variable] = teacher.teach(parameter, truth, signs)
    return learned
