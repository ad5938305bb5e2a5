"""A conversation in a few lines: each request, its outcome and the reference numbers."""

from collections.abc import Sequence
from itertools import groupby

from regulars.extraction.contract import MAX_SUMMARY
from regulars.extraction.local import phrasing
from regulars.extraction.local.earlier import is_question
from regulars.extraction.local.language import language_of
from regulars.extraction.local.matters import Matter
from regulars.extraction.local.notes import Reference
from regulars.extraction.local.reading import Sentence
from regulars.extraction.topics import parse

_LANGUAGES = "en", "fr", "es", "th"
_OUTCOMES = {
    "done": ("done", "fait", "hecho", "เรียบร้อยแล้ว"),
    "solved": ("resolved", "résolu", "resuelto", "แก้ไขแล้ว"),
    "answered": ("answered", "réponse donnée", "respondido", "ตอบแล้ว"),
    "withdrawn": ("withdrawn", "demande retirée", "solicitud retirada", "ถอนคำขอแล้ว"),
    "failed": ("not done", "non abouti", "no realizado", "ไม่สำเร็จ"),
    "promised": ("pending", "en attente", "pendiente", "รอดำเนินการ"),
    "cut_off": ("unresolved", "non résolu", "sin resolver", "ยังไม่ได้ข้อสรุป"),
}
_MOST_REFERENCES = 4


def summarise(matters: Sequence[Matter], references: Sequence[Reference], said: Sequence[Sentence]) -> str:
    """When it does not all fit, the agent's reasons go first, and then what is settled."""
    if not matters:
        return ""
    language = language_of(sentence.text for sentence in said if sentence.role == "customer")
    titles = {matter: _title(matter, language) for matter in matters}
    numbers = [ref for ref in references if not any(ref.code in title for title in titles.values())]
    tail = [_sentence(_listed(numbers[:_MOST_REFERENCES]), language)] if numbers else []
    lines = {m: _line(titles[m], _outcome(m, language) + _reason(m), language) for m in matters}
    if len(summary := " ".join([*lines.values(), *tail])) <= MAX_SUMMARY:
        return summary
    room, lines = MAX_SUMMARY - len("".join(tail)), {}
    for matter in sorted(matters, key=lambda matter: matter.is_settled):
        if len(line := _line(titles[matter], _outcome(matter, language), language)) < room:
            lines[matter] = line
            room -= len(line) + 1
    return " ".join([*(lines[matter] for matter in matters if matter in lines), *tail])


def _listed(references: Sequence[Reference]) -> str:
    runs = groupby(references, lambda reference: reference.kind)
    return ", ".join(f"{kind} {', '.join(reference.code for reference in run)}" for kind, run in runs)


def _title(matter: Matter, language: str) -> str:
    """A follow-up goes by its intent's words, which say more than "any news?" does."""
    if not matter.intent or (matter.kind != "news" and language_of([matter.intent.text]) != language):
        return matter.title
    return matter.intent.text


def _outcome(matter: Matter, language: str) -> str:
    outcome: str = matter.outcome or "cut_off"
    if outcome == "done" and matter.intent:
        is_a_task = parse(matter.intent.topic).actions
        outcome = "answered" if is_question(matter.intent) else "done" if is_a_task else "solved"
    elif outcome == "done" and matter.kind == "question":
        outcome = "done" if matter.verdict and matter.topic.follows_up else "answered"
    elif outcome == "done" and matter.kind == "problem":
        outcome = "solved"
    return _OUTCOMES[outcome][_LANGUAGES.index(language)]


def _reason(matter: Matter) -> str:
    """The agent's words, where they say why it is open or what was arranged in the end."""
    is_telling = not matter.is_settled or (matter.is_revised and matter.outcome == "done")
    words = phrasing.trimmed(matter.verdict.text) if matter.verdict and is_telling else ""
    return f" (“{words}”)" if words else ""


def _line(title: str, outcome: str, language: str) -> str:
    if title.endswith("?"):
        opening = "¿" if language == "es" and "¿" not in title else ""
        return f"{opening}{_capital(title)} {_sentence(outcome, language)}"
    return _sentence(f"{title}{' : ' if language == 'fr' else ': '}{outcome}", language)


def _sentence(text: str, language: str) -> str:
    return _capital(text) + "." * (language != "th")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
