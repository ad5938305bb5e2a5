"""Memory beside a reply path, which it may neither slow down nor break."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable

from regulars.conversation import Identity, Message, Role
from regulars.errors import InputError, RegularsError, safe_text
from regulars.memory.interface import AgentMemory
from regulars.memory.recall.context import Context

log = logging.getLogger("regulars.memory")

RECALL_SECONDS = 1.5
"""A little more than a new conversation waits for what its customer said elsewhere."""

WRITE_SECONDS = 10.0


class Sidecar:
    """A live conversation that never raises because of the store: it logs, and goes on without memory."""

    def __init__(
        self,
        memory: AgentMemory,
        identity: Identity,
        id: str | None = None,
        *,
        channel: str | None = None,
        state_owner: tuple[str, str] | None = None,
        timeout: float = RECALL_SECONDS,
    ) -> None:
        self.memory = memory
        self.conversation = memory.conversation(identity, id, channel=channel, state_owner=state_owner)
        self._timeout = timeout
        self._unsaved: list[Message] = []
        self._writer, self._saved = secrets.token_hex(4), 0
        self._earlier_speakers: list[tuple[int, Identity]] = []
        self._saving: asyncio.Task[None] | None = None
        self._group = False

    def identify(self, identity: Identity) -> None:
        """The customer has signed in, or with an unidentified identity out, from the next call on."""
        previous = self.conversation.identity
        is_first = not self._earlier_speakers and not self.memory.speaker(previous)
        if identity != previous and not is_first:  # what is not stored yet was said before the change
            self._earlier_speakers.append((self._saved + len(self._unsaved), previous))
        self.conversation.identity = identity

    async def mark_group(self) -> None:
        """There are several customers in it. This holds here even if the store cannot be told."""
        self._group, self._unsaved = True, []
        await _attempt("marking a group", self.conversation.mark_group(), self._timeout)

    def capture(self, role: Role, text: str, *, speaker: str | None = None) -> None:
        """Store a message in the background, in order. If that fails, the next one tries it again."""
        self.capture_message(Message(role, text, speaker=speaker))

    def capture_tool_call(self, name: str, *, ok: bool) -> None:
        """Like `capture`, for a call that the agent made to one of its tools."""
        if name:
            self.capture_message(Message.tool(name, ok=ok))

    def capture_message(self, message: Message) -> None:
        if (message.text.strip() or message.role == "tool") and not self._group:
            self._unsaved.append(message)
            self._start_saving()

    async def recall(self, *, evidence: bool = False) -> Context:
        """The customer's context or, if the store is down or slow, that of a stranger."""
        try:
            async with asyncio.timeout(self._timeout):
                # A message that is not stored yet may be the one that shows a second customer.
                if any(message.speaker for message in self._unsaved):
                    await asyncio.shield(self._start_saving())
                if not (self._group or any(message.speaker for message in self._unsaved)):
                    return await self.conversation.recall(evidence=evidence)
        except (RegularsError, TimeoutError) as error:
            _log_failure("recall", error)
        return Context("unidentified")

    async def instructions(self, child: str | None = None) -> str:
        return self.memory.render(await self.recall(), child)

    async def flush(self) -> None:
        """Wait until what was captured is stored, or has failed to be."""
        await asyncio.shield(self._start_saving())

    async def end(self) -> None:
        await self.flush()
        await _attempt("ending a conversation", self.conversation.end(), WRITE_SECONDS)

    def _start_saving(self) -> asyncio.Task[None]:
        if self._saving is None or self._saving.done():
            self._saving = self.conversation.in_background(self._save())
        return self._saving

    async def _save(self) -> None:
        while self._unsaved:
            first, last = self._saved, self._saved + len(self._unsaved)
            speakers = (each for each in self._earlier_speakers if each[0] > first)
            last, identity = next(speakers, (last, self.conversation.identity))
            write = self.conversation.extend_once(
                identity, self._writer, first, self._unsaved[: last - first]
            )
            error = await _attempt("capture", write, WRITE_SECONDS)
            if error and not isinstance(error, InputError):
                return
            del self._unsaved[: last - first]
            self._saved = last


async def _attempt(what: str, work: Awaitable[None], seconds: float) -> Exception | None:
    try:
        await asyncio.wait_for(work, seconds)
    except (RegularsError, TimeoutError) as error:
        _log_failure(what, error)
        return error
    return None


def _log_failure(what: str, error: Exception) -> None:
    log.warning("%s failed, and the conversation goes on without it: %s", what, safe_text(error))
