"""All that the local extractor finds besides custom parameters: name, requests, summary and notes."""

from collections.abc import Sequence
from itertools import groupby

from regulars.extraction import topics
from regulars.extraction.contract import Extraction, Finding, Request
from regulars.extraction.local import acts, names, notes, phrasing, summary
from regulars.extraction.local.earlier import Earlier, as_question
from regulars.extraction.local.language import language_of
from regulars.extraction.local.matters import Matter
from regulars.extraction.local.network import Tokens
from regulars.extraction.local.reading import Encodings, Reading
from regulars.extraction.local.tracker import follow

_SENTENCES_AT_ONCE = 256


def read(readings: Sequence[Reading], encodings: Encodings) -> list[Extraction]:
    """An extraction for each reading, with every field but `parameters`."""
    encodings.fetch(sentence.text for reading in readings for sentence in reading.sentences)
    return [_read(reading, encodings) for reading in readings]


def _read(reading: Reading, encodings: Encodings) -> Extraction:
    turns, mentions = _listen(reading, encodings)
    open_intents = reading.task.open_intents
    matters = follow(turns, Earlier(open_intents, encodings))
    references = notes.references(turns, open_intents)
    raised = [matter for matter in matters if matter.kind != "news"]
    if len(raised) == 1:
        _attach(raised[0], references)
    # What the agent only recalls is not asked for again, so it neither renews an intent nor is summarised.
    kept = [matter for matter in matters if matter.kind != "news" or matter.is_settled]
    still_open = {matter.intent for matter in kept if not matter.is_settled}
    language = language_of(s.text for s in reading.sentences if s.role == "customer")
    return Extraction(
        name=names.customer_name(turns, mentions),
        requests=[_request(matter, [intent.topic for intent in open_intents]) for matter in kept],
        closes=list(dict.fromkeys(m.intent.id for m in kept if m.intent and m.intent not in still_open)),
        summary=summary.summarise([m for m in kept if m.kind != "news" or m.intent], references, language),
        notes=[*(Finding(str(ref), ref.quote) for ref in references), *notes.preferences(turns)],
    )


def _listen(reading: Reading, encodings: Encodings) -> tuple[list[acts.Turn], list[names.Mention]]:
    """Run both networks."""
    heard = [sentence for sentence in reading.sentences if len(encodings[sentence.text].offsets)]
    clauses: list[acts.Clause] = []
    mentions: list[names.Mention] = []
    for start in range(0, len(heard), _SENTENCES_AT_ONCE):
        sentences = heard[start : start + _SENTENCES_AT_ONCE]
        texts = [sentence.text for sentence in sentences]
        encoded = encodings.fetch(texts)
        tokens = Tokens.of(texts, encoded)
        clauses += acts.clauses(sentences, encoded, tokens)
        mentions += names.mentions(sentences, encoded, tokens)
    return [list(turn) for _, turn in groupby(clauses, lambda clause: clause.sentence.role)], mentions


def _attach(matter: Matter, references: Sequence[notes.Reference]) -> None:
    """An order or ticket number tells a lone request from a like one in another conversation."""
    codes = topics.analyse(" ".join(ref.code for ref in references if not ref.is_account)).references
    matter.topic = matter.topic._replace(references=matter.topic.references | codes)


def _request(matter: Matter, open_topics: Sequence[str]) -> Request:
    quote, outcome = phrasing.quote(matter.clause), matter.outcome or "cut_off"
    if matter.intent:
        return Request(matter.intent.text, quote, outcome, matter.intent.topic)
    is_only_a_question = matter.kind == "question" and not (matter.verdict or outcome == "promised")
    topic = str(as_question(matter.topic) if is_only_a_question else matter.topic)
    return Request(matter.title, quote, outcome, topics.unambiguous(topic, open_topics))
