"""Finds each custom parameter: by what the examples taught where they did, and otherwise untaught."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from regulars.errors import ConfigError, ExtractorUnavailableError
from regulars.extraction.contract import Extraction
from regulars.extraction.local.parameters import untaught
from regulars.extraction.local.parameters.advice import advice
from regulars.extraction.local.parameters.lessons import lessons
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.space import Space
from regulars.extraction.local.parameters.taught import Lesson
from regulars.extraction.local.reading import Encodes, Encodings, Reading
from regulars.schema import Agent, Parameter


class Finder:
    """Raises `ExtractorUnavailableError` for as long as the agent's examples cannot be used."""

    def __init__(self, agent: Agent, encoder: Encodes) -> None:
        self._agent, self._encoder = agent, encoder
        self._profile = lru_cache(maxsize=256)(self._make_profile)
        self._learning = threading.Lock()
        self._learned: tuple[object, dict[Parameter, Lesson]] = (None, {})

    def read(self, readings: Sequence[Reading], encodings: Encodings) -> list[Extraction]:
        """For each reading, an extraction with only `parameters` and `cleared`."""
        learned = self._lessons()
        encodings.fetch(s.text for reading in readings if reading.task.parameters for s in reading.sentences)
        return [self._read(reading, encodings, learned) for reading in readings]

    def advice(self) -> list[str]:
        learned = self._lessons()
        return [text for p in self._agent.parameters if (text := advice(self._profile(p), learned.get(p)))]

    def _read(self, reading: Reading, encodings: Encodings, learned: dict[Parameter, Lesson]) -> Extraction:
        profiles = [self._profile(parameter) for parameter in reading.task.parameters]
        found = Extraction()
        for profile, signs in zip(profiles, untaught.weigh(reading, profiles, encodings), strict=True):
            parameter, evidence = profile.parameter, list(signs.stated.values())
            threshold = untaught.bar(profile)
            taken_back = untaught.decide(parameter, list(signs.taken_back.values()), threshold)
            if lesson := learned.get(parameter):
                evidence = lesson.weigh(parameter, reading, [] if profile.is_vague else evidence, encodings)
                threshold = lesson.threshold
            standing = [item for item in evidence if item.value not in signs.taken_back]
            if kept := untaught.decide(parameter, standing, threshold):
                found.parameters[parameter.variable] = [item.finding(parameter) for item in kept]
            elif taken_back:
                found.cleared[parameter.variable] = taken_back[0].finding(parameter)
        return found

    def _make_profile(self, parameter: Parameter) -> Profile:
        return Profile(parameter, Encodings(self._encoder), Space.shipped())

    def _lessons(self) -> dict[Parameter, Lesson]:
        """By the parameter's whole definition, as queued work may carry an older one."""
        agent = self._agent
        if not agent.examples:
            return {}
        with self._learning:
            state = _state(Path(agent.examples))
            if state is None or state != self._learned[0]:
                try:
                    learned = lessons(
                        agent, agent.examples, [*map(self._profile, agent.parameters)], self._encoder
                    )
                except ConfigError as error:  # No conversation is at fault, so they all stay queued.
                    raise ExtractorUnavailableError(str(error)) from None
                self._learned = (
                    state,
                    {p: learned[p.variable] for p in agent.parameters if p.variable in learned},
                )
            return self._learned[1]


def _state(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns
