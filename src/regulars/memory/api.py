"""`Memory`, which the command, the service and every integration call."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from regulars.clock import Clock
from regulars.config import DEFAULT_FILE, DEFAULT_STORAGE, AgentSource, load_agent
from regulars.conversation import Conversation, Identity, Value
from regulars.errors import ConfirmationError, ExtractionError, InputError
from regulars.extraction.contract import Extraction, Extractor
from regulars.memory import reports
from regulars.memory.capture.backfill import Backfill
from regulars.memory.capture.intake import Outcome
from regulars.memory.capture.live import LiveConversation
from regulars.memory.core import Core
from regulars.memory.customers import corrections, links, retention
from regulars.memory.customers.identity import Who
from regulars.memory.customers.visits import Corrector
from regulars.memory.documents import Transaction, transact
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue import jobs
from regulars.memory.recall.context import Context
from regulars.memory.reports import Profile, Waiting
from regulars.memory.stats import Counts
from regulars.storage import Storage, open_storage
from regulars.storage.erasure import erase_between_turns

P = ParamSpec("P")
R = TypeVar("R")


class Memory:
    """One agent's memory of its customers. Any number of processes can share it through one store.

    `recall`, `remember` and `conversation` go by what the application has shown about the speaker. The
    others, such as `profile` and `forget`, take an identity's word for who is meant, authenticated or not.
    """

    def __init__(self, core: Core) -> None:
        self.agent = core.space.agent
        self.storage = core.storage
        self._core = core
        self._space = core.space

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        config: AgentSource = DEFAULT_FILE,
        storage: str | Storage = DEFAULT_STORAGE,
        *,
        extractor: Extractor | None = None,
        worker: bool = True,
        clock: Clock = time.time,
    ) -> AsyncIterator[Self]:
        """Open the memory of the agent that `config` defines.

        With `worker`, extraction and expiry run in the background, and closing waits for the last
        conversations that were accepted here. A `Storage` object must be open, and brings its own clock.
        """
        agent = load_agent(config)
        async with AsyncExitStack() as stack:
            if isinstance(storage, str):
                storage = await stack.enter_async_context(open_storage(storage, clock=clock))
            core = Core(await Keyspace.open(agent, storage), extractor)
            stack.push_async_callback(core.close)
            if worker:
                core.start()
            yield cls(core)

    # For the agent

    async def recall(self, identity: Identity, *, wait: float = 0, evidence: bool = False) -> Context:
        """The customer's context. If something is pending, it waits for that for up to `wait` seconds."""
        context = await self._core.recall(identity, evidence=evidence)
        if wait > 0 and context.pending:
            await self._core.catch_up(identity, wait)
            context = await self._core.recall(identity, evidence=evidence)
        return context

    def speaker(self, identity: Identity) -> Identity | None:
        """As much of an identity as `recall` goes by, which is safe to hand to `profile` or `forget`."""
        return self._core.identifier.proven(identity)

    async def instructions(self, identity: Identity, child: str | None = None) -> str:
        """The root's instructions, or a child's, with the customer's memory filled in."""
        return self.render(await self.recall(identity), child)

    def render(self, context: Context, child: str | None = None) -> str:
        """Like `instructions`, for a context that is already at hand."""
        return self._core.render(context, child)

    def conversation(
        self,
        identity: Identity,
        id: str | None = None,
        *,
        channel: str | None = None,
        state_owner: tuple[str, str] | None = None,
    ) -> LiveConversation:
        """A live conversation, found by its channel (the identity's, unless given) and `id`.

        `state_owner` is the channel and user whose turn state `forget` should erase with this customer.
        """
        return LiveConversation(self._core, identity, id, channel, state_owner)

    async def remember(self, conversation: Conversation) -> Outcome:
        """Queue a finished conversation durably, or say why it is not remembered."""
        (outcome,) = await self._core.accept([conversation])
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def backfill(self) -> Backfill:
        """A way to take in many conversations, behind those of customers who may be back at any moment."""
        return Backfill(self._core)

    async def preview(
        self, conversations: Sequence[Conversation]
    ) -> list[Extraction | InputError | ExtractionError]:
        """What each conversation would leave in an identified customer's memory. Nothing is stored."""
        from regulars.extraction.pipeline import preview

        return await preview(self._core.worker.extractor, self.agent, conversations)

    async def advice(self) -> list[str]:
        """Sentences that tell a maker which parameters the extractor will do badly on, and what helps."""
        return await self._core.worker.extractor.advice()

    # For human agents and the application

    async def profile(self, identity: Identity) -> Profile:
        """What a human agent sees: the context with its evidence, and the linked channels."""
        return await reports.profile(self._space, self._core.release, self._subject(identity))

    async def correct(
        self,
        identity: Identity,
        variable: str,
        value: Value | None,
        *,
        replacing: Value | None = None,
        by: Corrector = "application",
    ) -> None:
        """Set the name or a parameter, or clear it with None.

        An append parameter gains an entry, and loses its earlier entries of the value `replacing`.
        """
        who = self._subject(identity)
        visit = corrections.correction(self._space, by, variable, value, replacing)
        await self._change(corrections.apply, who, visit)

    async def close_intent(self, identity: Identity, intent: str, *, by: Corrector = "application") -> None:
        """Close the open intent that has this id."""
        await self._change(corrections.close_intent, self._subject(identity), by, intent)

    async def link(self, identity: Identity, contact_id: str) -> None:
        """Join a channel identity to a contact. One that was another's starts afresh."""
        who = self._core.identifier.pair(identity, contact_id, joining=True)
        await self._change(links.assign, who)

    async def unlink(self, identity: Identity, contact_id: str) -> bool:
        """Take out of a contact what came through a channel identity. False if they were not linked."""
        who = self._core.identifier.pair(identity, contact_id, joining=False)
        return await self._change(links.unlink, who)

    async def export(self, identity: Identity) -> dict[str, Any]:
        """All that is held on a customer, as JSON data."""
        return await reports.export(self._space, self._core.release, self._subject(identity))

    async def forget(self, identity: Identity) -> bool:
        """Erase a customer on all linked channels: memory, links, transcripts and user state.

        False means that the identity is shared by several contacts, each to be forgotten by their id.
        """
        who = self._subject(identity)
        await self._core.settle()
        found, prefixes = await self._change(retention.forget, who)
        for prefix in prefixes:
            await erase_between_turns(self.storage, prefix)
        await self.storage.purge()
        return found

    async def opt_out(self, identity: Identity) -> None:
        """Stop remembering and recalling a customer. The choice survives `forget`."""
        await self._change(retention.set_opted_out, self._subject(identity), opted_out=True)

    async def opt_in(self, identity: Identity) -> None:
        """Undo `opt_out`, for conversations that start from now on."""
        await self._change(retention.set_opted_out, self._subject(identity), opted_out=False)

    # For operators

    async def is_on(self) -> bool:
        return await self._core.is_on()

    async def switch(self, *, on: bool, confirm: bool = False) -> None:
        """Turn memory on or off for the agent and all its children, in every process."""
        if not confirm:
            raise ConfirmationError("switching memory on or off needs confirmation; nothing was changed")
        await self._change(retention.set_switch, on=on)
        if not on:
            await retention.drop_queue(self._space)
            await self.storage.purge()

    async def drain(self) -> None:
        """Extract whatever is due now, here, and return when that is done."""
        await self._core.settle()
        await self._core.sweeper.sweep(pages=1)
        await self._core.worker.drain()

    async def purge(self) -> int:
        """Delete what has expired without waiting for the housekeeping, and count it."""
        return await self._core.sweeper.sweep()

    def queue(self) -> AsyncIterator[Waiting]:
        """Every conversation that is live, queued or failed, without its words."""
        return reports.queue(self._space)

    async def retry(self, id: str) -> None:
        """Queue a failed conversation again, by the id that `queue` gave."""
        self._core.accepted(await self._change(jobs.retry, id))

    async def counts(self, days: int = 30) -> Counts:
        """What became of the conversations of the last `days`. A crash can lose a few from the count."""
        return await self._core.stats.total(days)

    # For a program whose worker is in another process

    def on_work(self, notify: Callable[[], None]) -> None:
        """Call `notify` when there is something to extract, so that it can have that process `wake`."""
        self._core.worker.wake_another = notify

    def wake(self) -> None:
        """Look at the queue now, and not at the next poll."""
        self._core.worker.wake()

    async def save_counts(self) -> None:
        """Share this process's counts, which without a worker happens only on closing."""
        await self._core.stats.save()

    def _subject(self, identity: Identity) -> Who:
        return self._core.identifier.subject(identity)

    async def _change(
        self,
        step: Callable[Concatenate[Keyspace, Transaction, P], Awaitable[R]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        return await transact(self.storage, lambda changes: step(self._space, changes, *args, **kwargs))
