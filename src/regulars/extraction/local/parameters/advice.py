"""Tells a maker which parameters the local extractor will seldom find, and what to do about it."""

from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.taught import Lesson

_LEAST_PRECISION, _LEAST_RECALL = 0.85, 0.6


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
    if profile.is_vague:
        return (
            f"{name} is too vague for the local extractor, which will often say nothing: "
            "its values are headings, codes or judgements, and not things that customers say. "
            "Give it labelled conversations with `examples` in agent.toml, or use an [llm]."
        )
    return None
