"""The agents that one process hosts: those of files and code, and the console's, which live in storage."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from regulars.clock import DAY, MINUTE, YEAR
from regulars.errors import ConfigError, ConflictError, InputError, NotFoundError, RegularsError
from regulars.extraction.contract import Extractor
from regulars.memory import Memory
from regulars.schema import LLM, Agent
from regulars.server.llms import MissingLLM, not_offered
from regulars.server.queue_depth import QueueDepth
from regulars.state.store import StateStore
from regulars.storage import ABSENT, Delete, Document, Put, Storage
from regulars.storage.keys import escape, memory_prefix, state_prefix

log = logging.getLogger("regulars.server")

Owner = Literal["file", "code", "console"]

_PREFIX = "service/agents/"
_STAMP = "service/agents-changed"
"""Rewritten with each definition. Blob Storage bills far less for reading it than for a listing."""

_RELIST_SECONDS = 5 * MINUTE  # for a process that died between writing a definition and the stamp


class Definition(Struct, frozen=True):
    """A deleted agent is served no more, but stays open until all that it remembered has expired."""

    agent: Agent
    owner: Owner
    deleted: bool = False
    llm: str | None = None
    """The operator's name for the endpoint that a console's agent uses. Only the name is stored."""


@dataclass(frozen=True)
class Hosted:
    """An open agent."""

    definition: Definition
    version: str | None
    memory: Memory
    state: StateStore
    queue_depth: QueueDepth
    resources: AsyncExitStack
    other_extractors: dict[str | None, Extractor] = field(default_factory=dict)

    @property
    def agent(self) -> Agent:
        """With the chosen endpoint as its `llm`."""
        return self.memory.agent


class Agents:
    """With `delegate`, another process extracts, and is told the name of an agent that has work."""

    def __init__(
        self,
        storage: Storage,
        given: Sequence[Definition],
        llms: Mapping[str, LLM],
        *,
        extractor: Extractor | None = None,
        delegate: Callable[[str], None] | None = None,
    ) -> None:
        self.llms = llms
        self._storage = storage
        self._given = given
        self._extractor = extractor
        self._delegate = delegate
        self._hosted: dict[str, Hosted] = {}
        self._refused: set[str] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._changing = asyncio.Lock()
        self._stamp: str | None = None
        self._relist_at = 0.0

    async def __aenter__(self) -> Self:
        try:
            for definition in self._given:
                if (name := definition.agent.name) in self._hosted:
                    raise ConfigError(f"name: two agents are named {name!r}, and so would share one memory")
                self._hosted[name] = await self._open(definition, None)
            await self.refresh()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for hosted in self._hosted.values():
            self._retire(hosted)
        self._hosted = {}
        await asyncio.gather(*self._closing)

    def all(self) -> list[Hosted]:
        return [hosted for _, hosted in sorted(self._hosted.items()) if not hosted.definition.deleted]

    async def get(self, name: str, *, fresh: bool = False) -> Hosted:
        """`fresh` does not wait for the next `refresh` to see another process's change."""
        hosted = self._hosted.get(name)
        if hosted is None or hosted.definition.deleted or (fresh and hosted.version):
            await self.refresh()
            hosted = self._hosted.get(name)
        if hosted is None or hosted.definition.deleted:
            raise NotFoundError("there is no agent with that name")
        return hosted

    def is_read_only(self, name: str) -> bool:
        return name in self._hosted and self._hosted[name].version is None

    async def put(self, definition: Definition, version: str) -> None:
        """Store one of the console's agents, or raise `ConflictError` if it is no longer at `version`.

        A new agent with a deleted one's name starts afresh, without that one's customers and state.
        """
        key = _PREFIX + escape(definition.agent.name)
        if version == ABSENT and (document := await self._storage.get(key)):
            if not _decode(document).deleted:
                raise ConflictError("an agent with that name exists")
            await self._erase_what_is_left(definition.agent.name, document)
            version = document.version
        expires = self._storage.clock() + YEAR + DAY  # past the longest retention
        body = msgspec.json.encode(definition)
        put = Put(key, body, version, expires if definition.deleted else None)
        await self._storage.commit([put, Put(_STAMP, b"{}")])
        await self.refresh()

    async def other_extractor(self, hosted: Hosted, llm: str | None) -> Extractor:
        """Return a named endpoint, or the local model for None, to try in place of the agent's own."""
        from regulars.extraction.pipeline import open_extractor

        if llm is None and self._extractor:
            return self._extractor
        if llm is not None and llm not in self.llms:
            raise InputError(not_offered(llm))
        if llm not in hosted.other_extractors:
            agent = replace(hosted.agent, llm=None if llm is None else self.llms[llm])
            extractor = await asyncio.to_thread(open_extractor, agent)
            hosted.resources.push_async_callback(extractor.close)
            hosted.other_extractors[llm] = extractor
        return hosted.other_extractors[llm]

    async def poll(self) -> None:
        """Like `refresh`, but it lists the definitions only if one may have changed."""
        document = await self._storage.get(_STAMP)
        stamp = document.version if document else None
        if stamp != self._stamp or time.monotonic() > self._relist_at:
            await self.refresh()
            self._stamp, self._relist_at = stamp, time.monotonic() + _RELIST_SECONDS

    async def refresh(self) -> None:
        """Catch up with the store. A file or code wins over a stored agent of the same name."""
        async with self._changing:
            unlisted = {hosted.version: name for name, hosted in self._hosted.items() if hosted.version}
            for document in [document async for document in self._storage.scan(_PREFIX)]:
                if unlisted.pop(document.version, None) or document.version in self._refused:
                    continue
                try:
                    await self._adopt(document)
                except (ConfigError, msgspec.DecodeError) as error:
                    self._refused.add(document.version)
                    log.error("the stored definition %s is not served: %s", document.key, error)
            for version, name in unlisted.items():
                if self._hosted[name].version == version:
                    self._retire(self._hosted.pop(name))

    async def save_counts(self) -> None:
        for hosted in self.all():
            await hosted.memory.save_counts()

    async def _adopt(self, document: Document) -> None:
        definition = _decode(document)
        if not self.is_read_only(name := definition.agent.name):
            earlier = self._hosted.get(name)
            self._hosted[name] = await self._open(definition, document.version)
            if earlier:
                self._retire(earlier)
        elif definition.deleted:  # a file has taken over its memory, which no new agent may then erase
            with suppress(ConflictError):
                await self._storage.commit([Delete(document.key, document.version)])

    async def _erase_what_is_left(self, name: str, deleted: Document) -> None:
        # Every process has read the manifest's secret already, so that stays.
        manifest = f"{memory_prefix(name)}manifest"
        for prefix in (memory_prefix(name), state_prefix(name)):
            cursor = None
            while True:
                page, cursor = await self._storage.page(prefix, cursor=cursor)
                if (now := await self._storage.get(deleted.key)) is None or now.version != deleted.version:
                    raise ConflictError("an agent with that name exists")  # this page may be the new one's
                await self._storage.commit([Delete(each.key) for each in page if each.key != manifest])
                await asyncio.sleep(0)  # a local store never suspends, and recalls are waiting
                if cursor is None:
                    break
        await self._storage.purge()

    async def _open(self, definition: Definition, version: str | None) -> Hosted:
        agent, delegate = definition.agent, self._delegate
        extractor = self._extractor
        if definition.llm is not None:
            agent = replace(agent, llm=self.llms.get(definition.llm))
            extractor = extractor if agent.llm else MissingLLM(definition.llm)
        async with AsyncExitStack() as resources:
            extractor = None if delegate else extractor or await _own_extractor(agent, resources)
            opening = Memory.open(agent, self._storage, extractor=extractor, worker=delegate is None)
            memory = await resources.enter_async_context(opening)
            if delegate:
                memory.on_work(lambda: delegate(agent.name))
            queue_depth, state = QueueDepth(memory), StateStore(self._storage, agent.name)
            resources.push_async_callback(queue_depth.close)
            return Hosted(definition, version, memory, state, queue_depth, resources.pop_all())

    def _retire(self, hosted: Hosted) -> None:
        """Closing waits for the conversations that it accepted last, so nothing else waits for that."""
        task = asyncio.create_task(hosted.resources.aclose())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)


async def _own_extractor(agent: Agent, resources: AsyncExitStack) -> Extractor | None:
    """It loads meanwhile, so that the first customer to ring straight back does not wait for that."""
    from regulars.extraction.pipeline import open_extractor

    async def warm() -> None:
        try:
            await extractor.warm()
        except RegularsError as error:
            log.warning("%s cannot extract yet: %s", agent.name, error)

    try:
        extractor = await asyncio.to_thread(open_extractor, agent)
    except RegularsError as error:  # recall must not depend on it, and the worker tries again
        log.warning("%s cannot extract yet: %s", agent.name, error)
        return None
    resources.push_async_callback(extractor.close)
    resources.callback(asyncio.create_task(warm()).cancel)
    return extractor


def _decode(document: Document) -> Definition:
    return msgspec.json.decode(document.body, type=Definition)
