"""All that the local extractor finds besides custom parameters: name, requests and notes."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from regulars.extraction import topics
from regulars.extraction.contract import Extraction, Finding, Request
from regulars.extraction.local import acts, names, notes, phrasing, tagging
from regulars.extraction.local.earlier import Earlier
from regulars.extraction.local.matters import Matter
from regulars.extraction.local.network import Tokens
from regulars.extraction.local.reading import Encodings, Reading
from regulars.extraction.local.tracker import follow

_SENTENCES_AT_ONCE = 64


def read(readings: Sequence[Reading], encodings: Encodings) -> list[Extraction]:
    """An extraction for each reading, with every field but `parameters`."""
    heard = _Heard([sentence.text for reading in readings for sentence in reading.sentences], encodings)
    return [_read(reading, heard, encodings) for reading in readings]


class _Heard:
    """What the networks make of each distinct sentence."""

    def __init__(self, texts: Sequence[str], encodings: Encodings) -> None:
        self._clauses: dict[str, list[acts.Scored]] = {}
        self._mentions: dict[str, list[tagging.Tagged]] = {}
        encoded = dict(zip(texts, encodings.fetch(texts), strict=True))
        distinct = [text for text in encoded if len(encoded[text].offsets)]
        for start in range(0, len(distinct), _SENTENCES_AT_ONCE):
            some = distinct[start : start + _SENTENCES_AT_ONCE]
            theirs = [encoded[text] for text in some]
            tokens = Tokens.of(some, theirs)
            self._clauses.update(zip(some, acts.classify(some, theirs, tokens), strict=True))
            self._mentions.update(zip(some, tagging.tag(some, theirs, tokens), strict=True))

    def turns(self, reading: Reading) -> list[acts.Turn]:
        clauses = (
            acts.Clause(s, *fields) for s in reading.sentences for fields in self._clauses.get(s.text, ())
        )
        return [list(turn) for _, turn in groupby(clauses, lambda clause: clause.sentence.role)]

    def mentions(self, reading: Reading) -> list[tagging.Mention]:
        return [
            tagging.Mention(s, *fields)
            for s in reading.sentences
            for fields in self._mentions.get(s.text, ())
        ]


def _read(reading: Reading, heard: _Heard, encodings: Encodings) -> Extraction:
    turns = heard.turns(reading)
    open_intents = reading.task.earlier
    matters = follow(turns, Earlier(open_intents, encodings))
    if name := names.customer_name(turns, heard.mentions(reading)):
        for matter in matters:
            matter.text = phrasing.without_name(matter.text, str(name.value))
    references = notes.references(turns, open_intents)
    raised = [matter for matter in matters if matter.kind != "news"]
    # An order or ticket number tells a lone request from a like one in another conversation.
    codes = [ref.code for ref in references if not ref.is_account]
    reference = codes[0] if len(raised) == len(codes) == 1 else None
    # What the agent only recalls is not asked for again, so it neither renews an intent nor is summarised.
    kept = [matter for matter in matters if matter.kind != "news" or matter.is_settled]
    return Extraction(
        name=name,
        requests=list(_requests(kept, reading, reference)),
        notes=[*(Finding(str(ref), ref.quote) for ref in references), *notes.preferences(turns)],
    )


def _requests(matters: Sequence[Matter], reading: Reading, reference: str | None) -> Iterator[Request]:
    open_topics = [topics.topic_of(earlier.text) for earlier in reading.task.earlier]
    for matter in matters:
        # "Any news on my refund?", with two of them open, is not a third.
        is_a_vague_chase = matter.topic.follows_up and matter.is_vague
        if not matter.intent and is_a_vague_chase and topics.is_ambiguous(str(matter.topic), open_topics):
            continue
        verdict = matter.verdict if matter.outcome == "promised" else None
        yield Request(
            text=matter.intent.text if matter.intent else matter.title,
            quote=phrasing.quote(matter.clause),
            open=not matter.is_settled,
            promise=phrasing.trimmed(verdict.text) if verdict else None,
            reference=None if matter.kind == "news" else reference,
            continues=matter.intent.id if matter.intent else None,
        )
