"""A conversation's summary, which code makes from its requests so that the two never disagree."""

from collections.abc import Iterable, Sequence

from regulars.conversation import Message
from regulars.extraction.contract import MAX_SUMMARY, Request
from regulars.extraction.languages import LANGUAGES, language_of
from regulars.extraction.languages.language import SummaryWords


def customer_language(messages: Iterable[Message]) -> str:
    """Return the code of the language that the customer speaks."""
    return language_of(message.text for message in messages if message.role == "customer")


def summarise(requests: Sequence[Request], language: str, limit: int = MAX_SUMMARY) -> str:
    """Return a sentence for each request. If they do not fit, promises go first, then settled requests."""
    words = LANGUAGES[language].summary
    summary = " ".join([_sentence(request, words, with_promise=True) for request in requests])
    if len(summary) <= limit:
        return summary
    kept: dict[int, str] = {}
    for index, request in sorted(enumerate(requests), key=lambda each: not each[1].open):
        if len(sentence := _sentence(request, words, with_promise=False)) <= limit:
            kept[index] = sentence
            limit -= len(sentence) + 1
    return " ".join(kept[index] for index in sorted(kept))


def _sentence(request: Request, words: SummaryWords, *, with_promise: bool) -> str:
    text = request.text.rstrip(". ")
    if request.reference and request.reference.casefold() not in text.casefold():
        text += f" ({request.reference})"
    state = words.open if request.open else words.settled
    if request.open and (request.promise or request.due):
        details = [f"“{request.promise}”"] if request.promise and with_promise else []
        details += [f"{words.due} {request.due}"] if request.due else []
        state += f" ({', '.join(details)})" if details else ""
    return f"{_capitalised(text)}{words.colon}{state}{words.full_stop}"


def _capitalised(text: str) -> str:
    """A word such as `iPhone` keeps its spelling."""
    return text[:1].upper() + text[1:] if text[:2].islower() else text
