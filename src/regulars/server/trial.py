"""Try it: what an agent would remember from some text, with the words that show it. Nothing is stored."""

import asyncio
from itertools import islice

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from regulars.conversation import Message
from regulars.errors import InputError, RegularsError
from regulars.extraction.contract import Extraction, Finding, Request
from regulars.extraction.summary import customer_language, summarise
from regulars.extraction.text import one_line
from regulars.schema import Agent
from regulars.server.agents import Agents, Hosted
from regulars.transcripts import BadRecord, Entry, ReadOptions, read_bytes
from regulars.transcripts.outline import Outline, outline_of

MAX_RECORDS = 20


class UploadOptions(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """What a transcript leaves out, as in `regulars extract`."""

    columns: dict[str, str] = {}
    speakers: dict[str, str] = {}
    timezone: str | None = None
    date_order: str | None = None
    encoding: str = "utf-8"


class Upload(Struct, frozen=True):
    """Pasted `text`, or the `data` of a file, in any transcript format.

    `llm` tries one of the operator's endpoints, or with null the local model, in place of the agent's own.
    """

    text: str | None = None
    data: bytes | None = None
    filename: str = "pasted"
    options: UploadOptions = UploadOptions()
    llm: str | UnsetType | None = UNSET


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
    """`truncated` says that there were more records than are tried at once.

    With `problems`, the `outline` has the file's own labels and headings, to name in `options`.
    """

    conversations: list[TriedConversation]
    problems: list[BadRecord]
    advice: list[str]
    truncated: bool
    outline: Outline


async def try_out(agents: Agents, hosted: Hosted, upload: Upload) -> Trial:
    from regulars.extraction.pipeline import preview

    records, outline = await asyncio.to_thread(_read, upload)
    entries = [record for record in records[:MAX_RECORDS] if isinstance(record, Entry)]
    agent, tried = hosted.agent, [entry.conversation for entry in entries]
    if upload.llm is UNSET:
        results, advice = await hosted.memory.preview(tried), await hosted.memory.advice()
    else:
        extractor = await agents.other_extractor(hosted, upload.llm)
        results, advice = await preview(extractor, agent, tried), await extractor.advice()
    messages = await asyncio.to_thread(lambda: [_as_quoted(e.conversation.messages, agent) for e in entries])
    conversations = [
        TriedConversation(entry.conversation.effective_id, entry.place, redacted, *_shown(result, redacted))
        for entry, redacted, result in zip(entries, messages, results, strict=True)
    ]
    problems = [record for record in records[:MAX_RECORDS] if isinstance(record, BadRecord)]
    return Trial(conversations, problems, advice, len(records) > MAX_RECORDS, outline)


def _read(upload: Upload) -> tuple[list[Entry | BadRecord], Outline]:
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
    records = list(islice(read_bytes(data, upload.filename[:200], options), MAX_RECORDS + 1))
    is_unclear = any(isinstance(record, BadRecord) for record in records)
    return records, outline_of(data, options) if is_unclear else Outline()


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
