"""Tells a maker which parameters the local extractor will seldom find, and what to do about it."""

import re

from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.taught import Lesson

_CODE = re.compile(r"[A-Za-z]{0,2}[\W_]?\d+|[A-Za-z]")
_LEAST_PRECISION, _LEAST_RECALL = 0.85, 0.6


def is_vague(profile: Profile) -> bool:
    """Whether the values are headings that a reader sorts conversations under, and not things people say."""
    return _flaw(profile) is not None


def advice(profile: Profile, lesson: Lesson | None) -> str | None:
    name = profile.parameter.name
    if lesson:
        _, precision, recall = lesson.outcome.tolist()
        if precision >= _LEAST_PRECISION and recall >= _LEAST_RECALL:
            return None
        return (
            f"{name} is not well learned from the examples: in cross-validation, "
            f"its precision was {precision:.2f} and its recall {recall:.2f}. "
            "Add examples of each value, check their labels, or use an [llm]."
        )
    if flaw := _flaw(profile):
        return (
            f"{name} is too vague for the local extractor, which will often say nothing: {flaw}. "
            "Give it labelled conversations with `examples` in agent.toml, or use an [llm]."
        )
    return None


def _flaw(profile: Profile) -> str | None:
    values = [str(value) for value in profile.parameter.values]
    if profile.parameter.type != "string":
        return None
    if profile.is_broad.mean() >= 0.3:
        return f"values such as {values[profile.is_broad.argmax()]!r} each cover several things"
    if sum(bool(_CODE.fullmatch(value)) for value in values) > len(values) / 2:
        return "its values are codes, which mean nothing by themselves"
    if profile.is_judgement:
        return "it calls for a judgement of the conversation, not for something that the customer states"
    return None
