"""All that the routes share, opened and closed in order."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Self

from regulars.extraction.contract import Extractor
from regulars.schema import LLM
from regulars.server.agents import Agents, Definition, Hosted
from regulars.server.audit import Audit
from regulars.server.auth.access import Access
from regulars.server.auth.keys import Keys
from regulars.server.background import Background
from regulars.server.limits import Rates
from regulars.server.periodic import repeating
from regulars.server.trial import Trial, Upload, try_out
from regulars.storage import Storage, open_storage


@dataclass(frozen=True)
class Service:
    """Without a `background`, this process extracts."""

    storage: Storage
    keys: Keys
    access: Access
    agents: Agents
    audit: Audit
    rates: Rates
    background: Background | None

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        definitions: Sequence[Definition],
        llms: dict[str, LLM],
        storage: str | Storage,
        extractor: Extractor | None,
        rate: int,
    ) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            background = None
            if isinstance(url := storage, str):
                storage = await stack.enter_async_context(open_storage(url))
                if extractor is None and not url.startswith("memory:"):  # no other process can reach those
                    background = Background(url, definitions, llms)
            assert isinstance(storage, Storage)
            keys = await Keys.open(storage)
            delegate = background.wake if background else None
            agents = Agents(storage, definitions, llms, extractor=extractor, delegate=delegate)
            await stack.enter_async_context(agents)
            if background:
                await stack.enter_async_context(background)
                await stack.enter_async_context(repeating(agents.save_counts, "some counts are lost"))
            audit = Audit(storage, keys.tokens)
            await stack.enter_async_context(repeating(audit.save, "the audit trail is not saved yet"))
            await stack.enter_async_context(repeating(agents.poll, "definitions may be out of date"))
            yield cls(storage, keys, Access(keys), agents, audit, Rates(rate), background)

    async def check_storage(self) -> None:
        await self.storage.get("service/ready")

    async def try_out(self, hosted: Hosted, upload: Upload) -> Trial:
        if self.background:
            return await self.background.try_out(hosted.agent.name, upload)
        return await try_out(self.agents, hosted, upload)
