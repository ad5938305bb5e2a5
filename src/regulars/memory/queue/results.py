"""Turns an extraction into the visit that memory keeps of its conversation."""

from msgspec.structs import replace

from regulars.extraction.contract import MAX_REQUEST_TEXT, Extraction, Request, Task
from regulars.extraction.keywords import keywords, plain_reference
from regulars.extraction.summary import customer_language
from regulars.extraction.text import shorten
from regulars.memory.customers.households import explains_name
from regulars.memory.customers.visits import NAME_SLOT, Fact, Mention, Snapshot, Visit, facts_of, item_id
from regulars.memory.queue.transcript import Transcript
from regulars.schema import fold

Shown = dict[str, Snapshot | None]
"""The earlier requests that an extractor was shown, by id. None is one that the call may not change."""


def visit_of(transcript: Transcript, task: Task, extraction: Extraction, shown: Shown) -> Visit:
    owner = transcript.owner
    assert owner  # only a transcript with an owner is extracted
    latest, entries = facts_of(extraction, transcript.definition.parameters)
    extraction = _without_withheld_codes(extraction, task, shown)
    mentions = {m.id: m for m in (_mention(transcript, request, shown) for request in extraction.requests)}
    language = customer_language(task.messages)
    return Visit(
        conversation=transcript.conversation,
        started=transcript.started,
        ended=transcript.ended,
        expires=transcript.expires_at(),
        revision=transcript.revision,
        channel=owner.address.channel if owner.address else None,
        user=owner.address.user if owner.address else None,
        authenticated=owner.basis == "authentication",
        utc_offset=transcript.utc_offset,
        language=language,
        latest=latest,
        entries=entries,
        cleared={fold(variable): finding.value for variable, finding in extraction.cleared.items()},
        notes=_notes(extraction),
        mentions=list(mentions.values()),
        shown=list(shown) if any(mention.continues is None for mention in mentions.values()) else [],
        explains_name=NAME_SLOT in latest and explains_name(task.messages, language),
    )


def _without_withheld_codes(extraction: Extraction, task: Task, shown: Shown) -> Extraction:
    """An extractor may copy a number from a request that the caller may not hear into one of their own."""
    codes = {
        code for e in task.earlier if shown[e.id] is None for code in keywords(e.text, e.reference).codes
    }
    if not codes:
        return extraction
    said = plain_reference(" ".join(message.text for message in task.messages))
    unsaid = {code for code in codes if code not in said}

    def own(request: Request) -> Request:
        if unsaid.isdisjoint(keywords(f"{request.text} {request.promise}", request.reference).codes):
            return request
        text = shorten(request.quote, MAX_REQUEST_TEXT)
        return Request(text, request.quote, request.open, continues=request.continues)

    return replace(extraction, requests=list(map(own, extraction.requests)))


def _mention(transcript: Transcript, request: Request, shown: Shown) -> Mention:
    continues = request.continues if request.continues in shown else None
    words, codes = keywords(request.text, request.reference)
    id = item_id(transcript.conversation, continues or sorted(words | codes) or request.text)
    if continues and shown[continues] is None:
        # The extractor may have copied the request's words, so only the caller's own are kept.
        return Mention(id, quote=request.quote, open=request.open, continues=continues, unconfirmed=True)
    return Mention(
        id=id,
        text=request.text,
        quote=request.quote,
        open=request.open,
        reference=request.reference,
        promise=request.promise,
        due=request.due,
        continues=continues,
        earlier=shown[continues] if continues else None,
    )


def _notes(extraction: Extraction) -> list[Fact]:
    """A new request's reference is a note too, so that it outlasts the request's line in the summary."""
    notes = [Fact(note.value, note.quote) for note in extraction.notes]
    for request in extraction.requests:
        reference = None if request.continues else request.reference
        if reference and not any(reference.casefold() in str(note.value).casefold() for note in notes):
            notes.append(Fact(reference, request.quote))
    return notes
