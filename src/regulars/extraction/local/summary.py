"""A conversation in a few lines: each request, its outcome and the reference numbers."""

from collections.abc import Sequence

from regulars.extraction.contract import MAX_SUMMARY
from regulars.extraction.local import phrasing
from regulars.extraction.local.matters import Matter
from regulars.extraction.local.notes import Reference

_OUTCOMES = "done", "answered", "withdrawn", "failed", "promised", "cut_off"
_WORDS = {
    "en": ("done", "answered", "withdrawn", "not done", "pending", "unresolved"),
    "fr": ("fait", "réponse donnée", "demande retirée", "non abouti", "en attente", "sans suite"),
    "es": ("hecho", "respondido", "solicitud retirada", "no realizado", "pendiente", "sin resolver"),
    "th": ("เรียบร้อยแล้ว", "ตอบแล้ว", "ถอนคำขอแล้ว", "ไม่สำเร็จ", "รอดำเนินการ", "ยังไม่ได้ข้อสรุป"),
}


def summarise(matters: Sequence[Matter], references: Sequence[Reference], language: str) -> str:
    """When it does not all fit, the agent's reasons go first, and then what is settled."""
    if not matters:
        return ""
    numbers = [ref for ref in references if not any(ref.code in matter.text for matter in matters)][:4]
    tail = [_sentence(", ".join(map(str, numbers)), language)] if numbers else []
    summary = " ".join([*(_line(matter, language, reason=True) for matter in matters), *tail])
    if len(summary) <= MAX_SUMMARY:
        return summary
    room = MAX_SUMMARY - len("".join(tail))
    lines = {}
    for matter in sorted(matters, key=lambda matter: matter.is_settled):
        if len(line := _line(matter, language, reason=False)) < room:
            lines[matter] = line
            room -= len(line) + 1
    return " ".join([*(lines[matter] for matter in matters if matter in lines), *tail])


def _line(matter: Matter, language: str, *, reason: bool) -> str:
    is_answer = (
        matter.kind == "question"
        and matter.outcome == "done"
        and not (matter.verdict and matter.topic.follows_up)
    )
    outcome = _WORDS[language][_OUTCOMES.index("answered" if is_answer else matter.outcome or "cut_off")]
    if (
        reason
        and matter.verdict
        and not matter.is_settled
        and (words := phrasing.trimmed(matter.verdict.text))
    ):
        outcome += f" (“{words}”)"
    if matter.title.endswith("?"):
        return f"{_capital(matter.title)} {_sentence(outcome, language)}"
    return _sentence(f"{matter.title}{' : ' if language == 'fr' else ': '}{outcome}", language)


def _sentence(text: str, language: str) -> str:
    return _capital(text) + "." * (language != "th")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
