"""Memory for Twilio ConversationRelay, on any websocket server."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from twilio.request_validator import RequestValidator

from regulars.conversation import Identity, Message
from regulars.errors import ConfigError, InputError
from regulars.integrations.common import from_carrier
from regulars.memory import AgentMemory, Sidecar

__all__ = ["RelayCall", "answer", "caller", "is_signed"]

Send = Callable[[str], Awaitable[object]]


class _Event(msgspec.Struct, rename="camel"):
    type: str
    voice_prompt: str = ""
    last: bool = True
    utterance_until_interrupt: str = ""


def is_signed(url: str, signature: str | None, auth_token: str) -> bool:
    """Whether `signature`, a handshake's `X-Twilio-Signature`, is Twilio's for the public `wss://` URL."""
    if not auth_token:
        raise ConfigError("Twilio's auth token is empty, and anyone could sign with that")
    path, mark, query = url.partition("?")
    spellings = (f"{path.rstrip('/')}{slash}{mark}{query}" for slash in ("", "/"))  # Twilio signs either
    return any(RequestValidator(auth_token).validate(each, {}, signature or "") for each in spellings)


def caller(setup: dict[str, Any], **known: Any) -> Identity:
    """The customer's end of the call that a `setup` message describes. `known` goes to `Identity.voice`."""
    direction = str(setup.get("direction")).partition("-")[0]  # as in outbound-api
    return from_carrier({"inbound": setup.get("from"), "outbound": setup.get("to")}.get(direction), **known)


@asynccontextmanager
async def answer(
    memory: AgentMemory,
    incoming: AsyncIterable[str | bytes],
    send: Send,
    *,
    url: str,
    signature: str | None,
    auth_token: str,
) -> AsyncIterator["RelayCall"]:
    """Hold one call over a websocket, given as its text messages and a function that sends one.

    Leaving the block ends the conversation. Raises `InputError` if the handshake is not signed by Twilio,
    since whoever connects says which number is calling, or if the first message is not `setup`.
    """
    if not is_signed(url, signature, auth_token):
        raise InputError("X-Twilio-Signature is missing or wrong; check the public URL and the auth token")
    messages = aiter(incoming)
    setup = _decode(await anext(messages, "{}"), dict[str, Any])
    if setup.get("type") != "setup":
        raise InputError("the first message from ConversationRelay must be setup")
    relay = RelayCall(Sidecar(memory, caller(setup), setup.get("callSid")), setup, messages, send)
    try:
        yield relay
    finally:
        await relay._end()


class RelayCall:
    """A call in progress. Iterating gives each thing that the caller says, until they hang up."""

    def __init__(
        self, call: Sidecar, setup: dict[str, Any], messages: AsyncIterator[str | bytes], send: Send
    ) -> None:
        self.call = call
        self.setup = setup
        self._send = send
        self._prompts: asyncio.Queue[str | None] = asyncio.Queue()
        self._held: list[list[str] | Message] = []
        """The tokens of each reply, and the tool calls, since the caller spoke. They may yet interrupt."""
        self._interruptions = 0
        self._listening = asyncio.create_task(self._listen(messages))

    async def __aiter__(self) -> AsyncIterator[str]:
        while (said := await self._prompts.get()) is not None:
            yield said
        await self._listening  # this raises what stopped it

    async def instructions(self, child: str | None = None) -> str:
        """The root agent's instructions, or a child's, with the caller's memory filled in."""
        return await self.call.instructions(child)

    def identify(self, identity: Identity) -> None:
        """The caller has passed the application's own check."""
        self.call.identify(identity)

    def capture_tool_call(self, name: str, *, ok: bool) -> None:
        """Note a call that the agent made to one of its tools, and whether it succeeded."""
        self._held.append(Message.tool(name, ok=ok))

    async def say(self, reply: str | AsyncIterable[str]) -> None:
        """Speak a text, or a stream of tokens until the caller interrupts."""
        interruptions = self._interruptions
        if not isinstance(reply, str):
            async for token in reply:
                if self._interruptions != interruptions:
                    return
                await self._send_token(token, last=False)
        await self._send_token(reply if isinstance(reply, str) else "", last=True)

    async def _send_token(self, token: str, *, last: bool) -> None:
        if not (self._held and isinstance(tokens := self._held[-1], list)):
            self._held.append(tokens := [])
        tokens.append(token + " " * last)
        await self._send(json.dumps({"type": "text", "token": token, "last": last}))

    async def _listen(self, messages: AsyncIterator[str | bytes]) -> None:
        try:
            async for message in messages:
                event = _decode(message, _Event)
                if event.type == "prompt" and event.last:
                    self._capture_held()
                    self.call.capture("customer", event.voice_prompt)
                    self._prompts.put_nowait(event.voice_prompt)
                elif event.type == "interrupt":
                    self._interruptions += 1
                    self._cut_held(event.utterance_until_interrupt.strip())
        finally:
            self._prompts.put_nowait(None)

    def _cut_held(self, heard: str) -> None:
        """Keep of the replies only what was played before the interruption."""
        replies = [each for each in self._held if isinstance(each, list)]
        start = "".join(token for tokens in replies for token in tokens).find(heard)
        if start < 0 and replies:  # Twilio has spelled it otherwise
            replies[0][:] = [heard]
        left = max(start, 0) + len(heard)
        for tokens in replies:
            tokens[:] = [played := "".join(tokens)[:left]]
            left -= len(played)

    def _capture_held(self) -> None:
        for each in self._held:
            if isinstance(each, list):
                self.call.capture("agent", "".join(each).strip())
            else:
                self.call.capture_tool_call(each.name or "", ok=bool(each.ok))
        self._held = []

    async def _end(self) -> None:
        self._listening.cancel()
        await asyncio.gather(self._listening, return_exceptions=True)
        self._capture_held()
        await self.call.end()


def _decode(message: str | bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(message, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(f"a message from ConversationRelay cannot be read: {error}") from None
