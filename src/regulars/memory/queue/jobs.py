"""The life of a queued transcript: claimed by one worker, then remembered, dropped or put back."""

import asyncio
import re
import secrets
from typing import Literal

from msgspec import Struct

from regulars.clock import MINUTE, local_date
from regulars.conversation import Message
from regulars.errors import ExtractionError, ExtractorUnavailableError, NotFoundError
from regulars.extraction.contract import EarlierRequest, Extraction, Task
from regulars.memory.capture.intake import refusal_of
from regulars.memory.customers.customer import Customer, Refusal
from regulars.memory.customers.requests import MAX_OPEN_REQUESTS, TrackedRequest
from regulars.memory.documents import Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises.reminders import watching
from regulars.memory.queue.holds import Recap, recap_of, without_recap
from regulars.memory.queue.results import Shown, visit_of
from regulars.memory.queue.transcript import Transcript, all_messages, discard, list_pending
from regulars.memory.recall.release import Release
from regulars.schema import extracted

CLAIM_SECONDS = 10
RETRY_SECONDS = (1, 5)
MAX_CLAIMS = 25
"""A transcript that takes its worker down this often is set aside, so that it cannot block the queue."""

_LOOK_BACK = 4
"""How many of a customer's waiting transcripts one step reads."""
_MOST_TIED = 64

_ID = re.compile("[0-9a-f]{32}")


class Job(Struct, frozen=True):
    key: str
    claim: str
    transcript: Transcript
    task: Task
    shown: Shown
    recap: Recap


class Result(Struct, frozen=True):
    """What became of a job. `filled` names the variables that it gave a value."""

    outcome: Literal["remembered", "failed"] | Refusal
    batch: str | None
    filled: tuple[str, ...] = ()
    dropped: int = 0
    failed_at: float | None = None
    """When the same conversation was counted as failed, before it was sent again."""


async def claim(space: Keyspace, transaction: Transaction, key: str) -> Job | Result | None:
    """Take a due transcript or, to keep a customer's conversations in order, an older one of theirs."""
    now = space.storage.clock()
    await transaction.load(key, space.switch_key)
    transcript = transaction.get(key, Transcript)
    if not (transcript and transcript.owner and _is_due(transcript, now)):
        return None
    for older_key, older in await _older(transaction, transcript, now):
        if _is_due(older, now):
            return await _take(space, transaction, older_key, older)
        if older.claim:
            return None
    return await _take(space, transaction, key, transcript)


async def _older(
    transaction: Transaction, transcript: Transcript, now: float
) -> list[tuple[str, Transcript]]:
    """Return the first of the customer's transcripts that come before this one, in the order of the merge."""
    assert transcript.owner
    pending = (await Customer.load(transaction, transcript.owner)).pending(now)
    waiting = sorted((p.ended, key) for key, p in pending.items() if p.ended <= transcript.ended)
    if not waiting or (transcript.urgent and len(waiting) > _LOOK_BACK):  # it must not wait for a backlog
        return []
    # Those that ended together are in the order of their ids, which only their transcripts hold.
    keys = [key for ended, key in waiting[:_MOST_TIED] if ended <= waiting[:_LOOK_BACK][-1][0]]
    await transaction.load(*keys)
    found = [(key, other) for key in keys if (other := transaction.get(key, Transcript))]
    return sorted(
        (each for each in found if each[1].order < transcript.order), key=lambda each: each[1].order
    )


def _is_due(transcript: Transcript, now: float) -> bool:
    due_at = transcript.due_at()
    return due_at is not None and due_at <= now


async def _take(
    space: Keyspace, transaction: Transaction, key: str, transcript: Transcript
) -> Job | Result | None:
    assert transcript.owner  # only a muted or anonymous live transcript has none, and those are never due
    now = space.storage.clock()
    customer = await Customer.load(transaction, transcript.owner)
    if refusal := refusal_of(space, customer, transcript):
        return await _refuse(transaction, key, transcript, refusal)
    if transcript.claims >= MAX_CLAIMS and not transcript.live:
        transcript.error = "the worker stopped each time that it tried this conversation"
        return await _set_aside(transaction, key, transcript)
    transcript.claim, transcript.not_before = secrets.token_hex(8), now + CLAIM_SECONDS
    transcript.claims += 1
    transaction.put(key, transcript)
    if len(customer.pending(now)) > 1:  # the one before it may have finished since their records were read
        customer = await Customer.load(Transaction(space.storage), transcript.owner)
    release = Release(space.agent)
    requests = _earlier_requests(release, customer, transcript, now)
    is_limited = customer.who.basis == "callerId" and not space.agent.trust_caller_id
    shown = {r.id: None if is_limited and r.protected else release.snapshot(r) for r in requests}
    earlier = [EarlierRequest(r.id, r.text, r.reference, r.promise) for r in requests]
    recap = recap_of(transcript, requests)
    messages = await all_messages(transaction, transcript)
    if transcript.pages:  # later talk may have shown that an account number in one is a bank's
        from regulars.extraction.redaction import redact

        messages = await asyncio.to_thread(redact, messages)
    date = local_date(transcript.ended, transcript.utc_offset, space.agent.timezone)
    messages = [*(Message("customer", quote) for quote in recap.values()), *messages]
    task = Task(messages, extracted(transcript.definition.parameters), earlier, date)
    return Job(key, transcript.claim, transcript, task, shown, recap)


def _earlier_requests(
    release: Release, customer: Customer, transcript: Transcript, now: float
) -> list[TrackedRequest]:
    """Return the requests that were open during a conversation, those that someone has since closed too."""
    visits = [
        visit
        for visit in customer.visits(now)
        if visit.corrector
        or (visit.ended <= transcript.ended and visit.conversation != transcript.conversation)
    ]
    requests = [r for r in release.requests(visits) if r.open or r.corrected_at > transcript.started]
    return requests[:MAX_OPEN_REQUESTS]


async def renew(space: Keyspace, transaction: Transaction, job: Job) -> None:
    if transcript := await _still_claimed(transaction, job):
        transcript.not_before = space.storage.clock() + CLAIM_SECONDS
        transaction.put(job.key, transcript)


async def finish(
    space: Keyspace, transaction: Transaction, job: Job, extraction: Extraction
) -> Result | None:
    """Merge an extraction into memory and delete its transcript, unless that has been erased meanwhile."""
    await transaction.load(job.key, space.switch_key)
    transcript = await _still_claimed(transaction, job)
    if not (transcript and transcript.owner):
        return None
    customer = await Customer.load(transaction, transcript.owner)
    if refusal := refusal_of(space, customer, transcript):
        return await _refuse(transaction, job.key, transcript, refusal)

    extraction = without_recap(extraction, job.recap, job.task.messages)
    visit = visit_of(job.transcript, job.task, extraction, job.shown)
    if transcript.live or (transcript.revision, transcript.owner) != (
        job.transcript.revision,
        job.transcript.owner,
    ):
        await list_pending(transaction, job.key, transcript, so_far=visit)
        transcript.urgent = not transcript.live
        _unclaim(transaction, job.key, transcript)
        return None
    with watching(space, Release(space.agent), customer, customer.who.home):
        dropped = customer.remember(visit, space.storage.clock())
    await discard(transaction, job.key, transcript)
    variables = tuple(variable for variable, findings in extraction.parameters.items() if findings)
    return Result("remembered", transcript.batch, variables, dropped, transcript.failed_at)


async def fail(space: Keyspace, transaction: Transaction, job: Job, error: ExtractionError) -> Result | None:
    """Put a job back for another try or, after the last, show it as failed."""
    if (transcript := await _still_claimed(transaction, job)) is None:
        return None
    _unclaim(transaction, job.key, transcript)
    transcript.error = str(error)
    if transcript.live:  # it is extracted again when it ends
        transcript.urgent = False
    elif not isinstance(error, ExtractorUnavailableError):
        if transcript.failures >= len(RETRY_SECONDS):
            return await _set_aside(transaction, job.key, transcript)
        transcript.not_before = space.storage.clock() + RETRY_SECONDS[transcript.failures]
        transcript.failures += 1
    return None


async def retry(space: Keyspace, transaction: Transaction, id: str) -> tuple[str, float | None]:
    """Queue a failed transcript again, or a waiting one at once. Return its key, and when it had failed."""
    key = space.queue + id
    transcript = await transaction.fetch(key, Transcript) if _ID.fullmatch(id) else None
    if transcript is None or transcript.live:
        raise NotFoundError("no queued or failed conversation has that id")
    transcript.make_ready()
    failed_at, transcript.failed_at = transcript.failed_at, None
    await list_pending(transaction, key, transcript)
    transaction.put(key, transcript)
    return key, failed_at


async def prioritise(
    space: Keyspace, transaction: Transaction, customer: Customer, *, own: str = ""
) -> list[str]:
    """Move a customer's latest transcripts, less the asker's `own`, to the front. Returns their keys."""
    now = space.storage.clock()
    pending = customer.pending(now)
    keys = sorted(pending.keys() - {own}, key=lambda key: pending[key].ended)[-_LOOK_BACK:]
    await transaction.load(*keys)
    for key in keys:
        if transcript := transaction.get(key, Transcript):
            transcript.urgent = transcript.owner is not None
            transaction.put(key, transcript)
        elif pending[key].ended < now - MINUTE:  # a crash came between listing it and writing it
            for record_key, record in customer.records.items():
                if record.pending.pop(key, None):
                    transaction.put(record_key, record)
    return keys


async def _still_claimed(transaction: Transaction, job: Job) -> Transcript | None:
    transcript = await transaction.fetch(job.key, Transcript)
    return transcript if transcript and transcript.claim == job.claim else None


def _unclaim(transaction: Transaction, key: str, transcript: Transcript) -> None:
    transcript.claim, transcript.claims, transcript.not_before = None, 0, 0
    transaction.put(key, transcript)


async def _refuse(transaction: Transaction, key: str, transcript: Transcript, why: Refusal) -> Result | None:
    """A live conversation has no result here, since it is counted when it ends."""
    await discard(transaction, key, transcript, why)
    return None if transcript.live else Result(why, transcript.batch, failed_at=transcript.failed_at)


async def _set_aside(transaction: Transaction, key: str, transcript: Transcript) -> Result:
    transcript.state, transcript.claim = "failed", None
    before, transcript.failed_at = transcript.failed_at, transaction.storage.clock()
    await list_pending(transaction, key, transcript)
    transaction.put(key, transcript)
    return Result("failed", transcript.batch, failed_at=before)
