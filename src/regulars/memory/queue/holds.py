"""Lets what is said after a long hold settle a request that was made before it.

The part before the hold went idle, so it has been extracted and its transcript is gone. The extractor
is shown the quotes of its open requests instead, as the first lines of the part that follows.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.extraction.contract import Extraction, Request
from regulars.extraction.text import one_line
from regulars.memory.customers.requests import TrackedRequest
from regulars.memory.queue.transcript import Transcript

Recap = dict[str, str]
"""By request id, the words in which the customer made it before the hold."""


def recap_of(transcript: Transcript, requests: Sequence[TrackedRequest]) -> Recap:
    address = transcript.owner and transcript.owner.address
    if transcript.resumes is None:
        return {}
    return {
        request.id: mention.quote
        for request in requests
        for visit, mention in reversed(request.steps)
        if mention.quote and visit.started >= transcript.resumes and visit.user == (address and address.user)
    }


def without_recap(extraction: Extraction, recap: Recap, messages: Sequence[Message]) -> Extraction:
    """Drop what the extractor only found again in the recap, which `messages` start with."""
    if not recap:
        return extraction
    said = "\n".join(one_line(message.text) for message in messages[len(recap) :])

    def recapped(quote: str) -> str | None:
        ids = (id for id, words in recap.items() if quote and quote in words and quote not in said)
        return next(ids, None)

    requests: list[Request] = []
    for request in extraction.requests:
        if (id := recapped(request.quote)) is None:
            requests.append(request)
        elif request.promise or not request.open:
            requests.append(replace(request, continues=request.continues or id))
    return Extraction(
        name=None if extraction.name and recapped(extraction.name.quote) else extraction.name,
        requests=requests,
        notes=[note for note in extraction.notes if not recapped(note.quote)],
        parameters={
            v: [f for f in found if not recapped(f.quote)] for v, found in extraction.parameters.items()
        },
        cleared={v: finding for v, finding in extraction.cleared.items() if not recapped(finding.quote)},
    )
