"""`Memory`, which the command, the service and every integration call."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from regulars.clock import Clock
from regulars.config import DEFAULT_FILE, DEFAULT_STORAGE, AgentSource, load_agent
from regulars.conversation import Conversation, Identity, Value, check_ids
from regulars.errors import ConfirmationError, ExtractionError, InputError
from regulars.extraction.contract import Extraction, Extractor
from regulars.memory import reports
from regulars.memory.capture.backfill import Backfill
from regulars.memory.capture.intake import Outcome
from regulars.memory.capture.live import LiveConversation
from regulars.memory.core import Core
from regulars.memory.customers import contacts, links, retention
from regulars.memory.customers.contacts import ContactRow, LoadOutcome
from regulars.memory.customers.corrections import Editor, RequestChange
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who, locate
from regulars.memory.customers.visits import Corrector
from regulars.memory.documents import Transaction, transact
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises.listing import Promise, promises
from regulars.memory.queue import jobs
from regulars.memory.recall.context import Basis, Context
from regulars.memory.reports import Profile, Receipt, Waiting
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

    async def profile(self, identity: Identity, *, as_speaker: bool = False) -> Profile:
        """Return what a human agent sees: the context with its evidence, and the linked channels.

        With `as_speaker`, an identity that is not authenticated gets only what its caller ID releases.
        """
        basis: Basis = "authentication" if identity.authenticated else "callerId"
        who = await self._subject(identity)
        return await reports.profile(self._space, self._core.release, who, basis if as_speaker else None)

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
        await self._edit(identity, by, lambda editor: editor.set_value(variable, value, replacing))

    async def set_request(
        self,
        identity: Identity,
        reference: str,
        *,
        text: str | None = None,
        promise: str | None = None,
        due: date | None = None,
        close: bool = False,
        by: Corrector = "application",
    ) -> RequestChange:
        """Open, update or close the request that has your own `reference`. A repeat changes nothing.

        A new one needs `text`. What is left out stays, except that a new `promise` brings its own `due`
        or none, and an empty one clears both. Raises `InputError`, or `MemoryOffError`.
        """
        return await self._edit(
            identity, by, lambda editor: editor.set_request(reference, text, promise, due, close=close)
        )

    async def close_intent(self, identity: Identity, intent: str, *, by: Corrector = "application") -> None:
        """Close the open request that has this id, or raise `NotFoundError`."""
        await self._edit(identity, by, lambda editor: editor.close_request(intent))

    async def add_note(self, identity: Identity, text: str, *, by: Corrector = "application") -> None:
        """Add a reference or a preference to the summary. Adding it again only renews it."""
        await self._edit(identity, by, lambda editor: editor.add_note(text))

    async def reword(
        self, identity: Identity, item: str, value: Value, *, by: Corrector = "application"
    ) -> None:
        """Give new words or a new value to the item whose evidence has this id, or raise `NotFoundError`."""
        await self._edit(identity, by, lambda editor: editor.reword(item, value))

    async def remove(self, identity: Identity, item: str, *, by: Corrector = "application") -> None:
        """Remove the item whose evidence has this id, or raise `NotFoundError`. No replay brings it back."""
        await self._edit(identity, by, lambda editor: editor.remove(item))
        await self.storage.purge()

    async def load_contacts(self, rows: Sequence[ContactRow]) -> list[LoadOutcome | InputError]:
        """Link and fill in some contacts, and say what became of each. A few hundred at once is about right.

        Loading a row again renews it. A number that two contacts list identifies neither by itself.
        """
        return await contacts.load(self._space, self._core.release, self._core.identifier, rows)

    async def promises(self, *, days: int = 0, limit: int = 100) -> list[Promise]:
        """Return the open requests of all customers that are overdue or due within `days`, earliest first."""
        return await promises(self._space, self._core.release, days, limit) if await self.is_on() else []

    async def link(self, identity: Identity, contact_id: str) -> None:
        """Join a channel identity to a contact. One that was another's starts afresh."""
        who = await self._change(locate, self._core.identifier.pair(identity, contact_id, joining=True))
        await self._change(links.assign, who)

    async def unlink(self, identity: Identity, contact_id: str) -> bool:
        """Take out of a contact what came through a channel identity. False if they were not linked."""
        who = await self._change(locate, self._core.identifier.pair(identity, contact_id, joining=False))
        return await self._change(links.unlink, who)

    async def export(self, identity: Identity) -> dict[str, Any]:
        """All that is held on a customer, as JSON data."""
        return await reports.export(self._space, self._core.release, await self._subject(identity))

    async def forget(self, identity: Identity) -> Receipt:
        """Erase a customer on all linked channels: memory, links, transcripts and user state."""
        who = await self._subject(identity)
        await self._core.settle()
        receipt = await self._change(reports.receipt, who)
        for prefix in await self._change(retention.forget, who):
            await erase_between_turns(self.storage, prefix)
        await self.storage.purge()
        return receipt

    async def forget_conversation(self, identity: Identity, conversation: str) -> Receipt:
        """Erase all that one conversation left. No replay brings it back. It works while memory is off."""
        check_ids(conversation=conversation)
        who = await self._subject(identity)

        async def step(transaction: Transaction) -> Receipt:
            customer = await Customer.load(transaction, who)
            customer.require_one()
            editor = Editor(self._space, self._core.release, customer, "application")
            held = await editor.remove_conversation(conversation)
            return Receipt(reports.contact_id_of(customer), reports.channels_of(customer), held)

        await self._core.settle()
        receipt = await transact(self.storage, step)
        await self.storage.purge()
        return receipt

    async def opt_out(self, identity: Identity) -> Receipt:
        """Stop remembering and recalling a customer. The choice survives `forget`."""
        receipt = await self._change(reports.receipt, who := await self._subject(identity))
        await self._change(retention.set_opted_out, who, opted_out=True)
        return receipt

    async def opt_in(self, identity: Identity) -> Receipt:
        """Undo `opt_out` on all the channels that it covered, for conversations that start from now on."""
        await self._change(retention.set_opted_out, who := await self._subject(identity), opted_out=False)
        return await self._change(reports.receipt, who)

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
        """Extract whatever is due now and send the webhooks that are, here, and return when that is done."""
        await self._core.settle()
        await self._core.sweeper.sweep(pages=1)
        await self._core.worker.drain()
        await self.send_webhooks()

    async def send_webhooks(self) -> None:
        """Send the webhooks that are due now, without waiting for a worker."""
        await self._core.sender.send_due()

    async def purge(self) -> int:
        """Delete what has expired without waiting for the housekeeping, and count it."""
        return await self._core.sweeper.sweep()

    def queue(self) -> AsyncIterator[Waiting]:
        """Every conversation that is live, queued or failed, without its words."""
        return reports.queue(self._space)

    async def retry(self, id: str) -> None:
        """Queue a failed conversation again, by the id that `queue` gave."""
        key, failed_at = await self._change(jobs.retry, id)
        self._core.stats.take_back_failure(failed_at)
        self._core.accepted(key)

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

    async def _subject(self, identity: Identity) -> Who:
        return await self._change(locate, self._core.identifier.subject(identity))

    async def _edit(self, identity: Identity, by: Corrector, change: Callable[[Editor], R]) -> R:
        who = await self._subject(identity)

        async def step(transaction: Transaction) -> R:
            return change(await Editor.load(self._space, self._core.release, transaction, who, by))

        return await transact(self.storage, step)

    async def _change(
        self,
        step: Callable[Concatenate[Keyspace, Transaction, P], Awaitable[R]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        return await transact(self.storage, lambda changes: step(self._space, changes, *args, **kwargs))
