"""Try it: what an agent would remember from some text, with the words that show it. Nothing is stored."""

import asyncio
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from regulars.conversation import Message
from regulars.errors import InputError, RegularsError
from regulars.extraction.contract import Extraction, Finding, Request
from regulars.extraction.summary import customer_language, summarise
from regulars.extraction.text import one_line
from regulars.schema import Agent
from regulars.server.agents import Hosted
from regulars.transcripts import BadRecord, Entry, ReadOptions, read_bytes

MAX_RECORDS = 20


class UploadOptions(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """What a transcript leaves out, as in `regulars extract`."""

    columns: dict[str, str] = {}
    speakers: dict[str, str] = {}
    timezone: str | None = None
    date_order: str | None = None
    encoding: str = "utf-8"


class Upload(Struct, frozen=True):
    """Pasted `text`, or the `data` of a file, in any transcript format."""

    text: str | None = None
    data: bytes | None = None
    filename: str = "pasted"
    options: UploadOptions = UploadOptions()


class TriedExtraction(Struct, frozen=True):
    name: Finding | None
    requests: list[Request]
    summary: str
    notes: list[Finding]
    parameters: dict[str, list[Finding]]


class TriedConversation(Struct, frozen=True):
    """`messages` have their secrets removed. There is an `extraction` or an `error`."""

    id: str
    place: str
    messages: list[Message]
    extraction: TriedExtraction | None
    error: str | None


class Trial(Struct, frozen=True):
    """`truncated` says that there were more records than are tried at once."""

    conversations: list[TriedConversation]
    problems: list[BadRecord]
    advice: list[str]
    truncated: bool


async def try_out(hosted: Hosted, upload: Upload) -> Trial:
    records = await asyncio.to_thread(_read, upload)
    entries = [record for record in records[:MAX_RECORDS] if isinstance(record, Entry)]
    results = await hosted.memory.preview([entry.conversation for entry in entries])
    agent = hosted.memory.agent
    messages = await asyncio.to_thread(lambda: [_as_quoted(e.conversation.messages, agent) for e in entries])
    conversations = [
        TriedConversation(entry.conversation.effective_id, entry.place, redacted, *_shown(result, redacted))
        for entry, redacted, result in zip(entries, messages, results, strict=True)
    ]
    problems = [record for record in records[:MAX_RECORDS] if isinstance(record, BadRecord)]
    return Trial(conversations, problems, await hosted.memory.advice(), len(records) > MAX_RECORDS)


def _read(upload: Upload) -> list[Entry | BadRecord]:
    given = upload.options
    if upload.text is not None and upload.data is None:
        data, encoding = upload.text.encode(), "utf-8"
    elif upload.data is not None and upload.text is None:
        data, encoding = upload.data, given.encoding
    else:
        raise InputError("send either text or data")
    options = ReadOptions(
        columns=given.columns,
        speakers=given.speakers,
        timezone=given.timezone,
        date_order=given.date_order,
        encoding=encoding,
    )
    return list(islice(read_bytes(data, upload.filename[:200], options), MAX_RECORDS + 1))


def _as_quoted(messages: list[Message], agent: Agent) -> list[Message]:
    """Without secrets, and spelled as quotes are, so that each quote can be found in them."""
    from regulars.extraction.redaction import redact

    return [replace(m, text=one_line(m.text)) for m in redact(messages, agent)]


def _shown(
    result: Extraction | RegularsError, messages: list[Message]
) -> tuple[TriedExtraction | None, str | None]:
    if isinstance(result, RegularsError):
        return None, str(result)
    summary = summarise(result.requests, customer_language(messages))
    return TriedExtraction(result.name, result.requests, summary, result.notes, result.parameters), None
