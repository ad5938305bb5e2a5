"""What a verified webhook does: answer the start of a call with its variables, and remember its end."""

import asyncio
import logging
from contextlib import suppress

import msgspec

from regulars.conversation import Conversation, Identity
from regulars.errors import InputError, RegularsError, safe_text
from regulars.memory import Context, Memory
from regulars.memory.capture.live import CATCH_UP_SECONDS
from regulars.server.platforms import variables
from regulars.server.platforms.authentications import Authentication
from regulars.server.platforms.protocol import Json, WebhookProtocol, WebhookRequest
from regulars.server.request import Call
from regulars.transcripts import read_call

log = logging.getLogger("regulars.server")

START_SECONDS = 2.0
"""The caller hears ringing meanwhile. The shortest deadline that a platform states is Vapi's 7.5 seconds."""


async def handle(request: Call, platform: WebhookProtocol, webhook: WebhookRequest) -> Json:
    try:
        event = msgspec.json.decode(webhook.body, type=Json)
        caller = platform.caller(event)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the body is not a webhook of {platform.title}: {error}") from None
    if caller:
        return platform.answer(event, await variables_for(request, caller), request.hosted.agent, webhook)
    if (call := read_call(platform.name, event)) is None:
        return {}
    authentication = Authentication(request.service, request.hosted.agent, platform.name, call.effective_id)
    call = await authentication.apply(call)
    if platform.retracts(event):
        await _retract(request.memory, call)
    return {"outcome": await request.memory.remember(call) if call.messages else "empty"}


async def variables_for(request: Call, caller: Identity) -> dict[str, str]:
    """Return the caller's variables or, if the store is down or slow, a stranger's."""
    try:
        async with asyncio.timeout(START_SECONDS):
            context = await request.memory.recall(caller, wait=CATCH_UP_SECONDS)
    except (RegularsError, TimeoutError) as error:
        log.warning("recall failed, and the call goes on without it: %s", safe_text(error))
        context = Context("unidentified")
    if context.status == "known":
        request.note("recall", caller)
    return variables.values(request.memory, context)


async def _retract(memory: Memory, call: Conversation) -> None:
    if customer := memory.speaker(call.identity):
        with suppress(InputError):  # a number that several contacts share, under which nothing was queued
            await memory.forget_conversation(customer, call.effective_id)
