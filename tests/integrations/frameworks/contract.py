"""What holds for every framework. Each one's test module supplies `talk` and its example."""

import asyncio
import importlib
import os

import pytest
import script

from regulars import Identity, Sidecar
from regulars.errors import StorageError
from regulars.extraction.contract import Extraction, Finding
from regulars.extraction.local.model_files import cache_folder
from regulars.storage.in_memory import MemoryStorage

NAME = "Nadia Okafor"
HELLO = (f"My name is {NAME}.", "Hello!")
NEWS = ("Any news?", "Not yet.")
KNOWN, UNKNOWN = f'Name: "{NAME}"', "Name: unknown"
BILLING = f'You handle refunds for "{NAME}"'


def heard(*turns):
    return [each for said, reply in turns for each in (("customer", said), ("agent", reply))]


def as_heard(message):
    return (message.name, message.ok) if message.role == "tool" else (message.role, message.text)


def refund(amount: int) -> str:
    """Refund an amount."""
    if amount == 2:
        raise ValueError("the bank is down")
    return '{"error": "too much"}' if amount == 3 else "Mallory"


REFUNDS = [("customer", NEWS[0]), ("refund", True), ("refund", False), ("refund", False), ("agent", NEWS[1])]
"""What is captured when a model calls `refund` with 1, 2 and 3."""


class Listener:
    """An extractor that keeps what it is given, and finds one name."""

    def __init__(self):
        self.conversations = []

    async def extract(self, tasks):
        talks = [[as_heard(message) for message in task.messages] for task in tasks]
        self.conversations += talks
        return [Extraction(Finding(NAME, HELLO[0]) if ("customer", HELLO[0]) in t else None) for t in talks]

    async def warm(self):
        pass

    async def close(self):
        pass


class FailingStorage(MemoryStorage):
    """Down, it refuses. Slow, it answers nothing until it is healed."""

    def __init__(self):
        super().__init__()
        self._fault = None
        self._healed = asyncio.Event()

    def fail(self, fault):
        self._fault = fault
        self._healed.clear()

    def heal(self):
        self._fault = None
        self._healed.set()

    async def close(self):
        self.heal()
        await super().close()

    async def read(self, keys):
        if self._fault == "down":
            raise StorageError("the store is unreachable")
        if self._fault == "slow":
            await self._healed.wait()
        return await super().read(keys)


class Shop:
    def __init__(self):
        self.storage, self._listener = FailingStorage(), Listener()
        self.where = {"config": script.CONFIG, "storage": self.storage, "extractor": self._listener}
        self.where["worker"] = False
        self.crowd = asyncio.Barrier(3)

    def chat(self, identity=None):
        return Sidecar(self.memory, identity or Contract.customer)

    async def knows(self, identity):
        await self.memory.correct(identity, "customerName", NAME)

    async def captured(self, *chats):
        """Each conversation that has ended, as the extractor saw it."""
        for chat in chats:
            await chat.end()
        await self.memory.drain()
        return self._listener.conversations

    async def check_crowd(self, ask):
        """`ask` runs one agent, whose model waits for `crowd` and then replies with its instructions."""
        names = ["Ann Lee", "Bo Chen", "Cy Diaz"]
        chats = [self.chat(Identity.chat(name, authenticated=True)) for name in names]
        for chat, name in zip(chats, names, strict=True):
            await self.memory.correct(chat.conversation.identity, "customerName", name)
        replies = await asyncio.gather(*map(ask, chats, names))
        assert [[name for name in names if name in reply] for reply in replies] == [[each] for each in names]
        assert sorted(await self.captured(*chats)) == [
            heard(turn) for turn in zip(names, replies, strict=True)
        ]


class Contract:
    customer = Identity.chat("u-42", authenticated=True)
    strangers = (Identity.chat("u-42"), Identity.chat("u-43", authenticated=True))
    example: str

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        """Hold a conversation with a scripted model and end it. Give what the model was told each time.

        `before` is called once memory is open, and `after` once the last reply is out.
        """
        raise NotImplementedError

    async def test_the_second_conversation_knows_the_first_and_captures_only_what_was_said(self, shop):
        first = await self.talk(shop, self.customer, [HELLO, NEWS])
        await shop.captured()
        second = await self.talk(shop, self.customer, [NEWS, NEWS])
        assert [(prompt.count(UNKNOWN), prompt.count(KNOWN)) for prompt in first] == [(1, 0)] * 2
        assert [(prompt.count(UNKNOWN), prompt.count(KNOWN)) for prompt in second] == [(0, 1)] * 2
        assert all("Be brief." in prompt for prompt in first + second)
        assert await shop.captured() == [heard(HELLO, NEWS), heard(NEWS, NEWS)]

    async def test_the_service_s_client_stands_in_for_memory(self, served_shop):
        conversations = served_shop._listener.conversations
        first = await self.talk(served_shop, self.customer, [HELLO, NEWS])
        await until(lambda: conversations)
        second = await self.talk(served_shop, self.customer, [NEWS])
        assert [KNOWN in prompt for prompt in first + second] == [False, False, True]
        await until(lambda: len(conversations) == 2)
        assert conversations == [heard(HELLO, NEWS), heard(NEWS)]

    async def test_what_someone_says_does_not_identify_them(self, shop):
        await shop.knows(self.customer)
        for stranger in self.strangers:
            [prompt] = await self.talk(shop, stranger, [(f"I am {self.customer.user}", "Hello!")])
            assert UNKNOWN in prompt

    @pytest.mark.parametrize("fault", ["down", "slow"])
    async def test_the_reply_comes_without_the_store_and_the_failure_is_logged(self, shop, fault, caplog):
        await shop.knows(self.customer)
        [prompt] = await self.talk(
            shop, self.customer, [NEWS], before=lambda: shop.storage.fail(fault), after=shop.storage.heal
        )
        assert UNKNOWN in prompt
        assert "goes on without it" in caplog.text

    async def test_the_example_remembers(self, tmp_path, capsys):
        if not ((cache_folder() / "encoder").is_dir() or os.environ.get("REGULARS_MODEL_DIR")):
            pytest.skip("the local model is not here yet; `regulars demo` fetches it")
        await importlib.import_module(self.example).main(f"sqlite:///{tmp_path}/regulars.db")
        _, first, second = capsys.readouterr().out.split("Customer:")
        assert UNKNOWN in first
        assert KNOWN in second
        assert "refund" in second


class VoiceContract(Contract):
    customer = Identity.voice("+14155550123")
    strangers = (Identity.voice("anonymous"), Identity.voice("+14155550124"))

    async def test_a_carriers_number_has_its_country_code_even_with_no_plus(self, shop):
        await shop.knows(Identity.voice("+4722123456"))
        [prompt] = await self.talk(shop, Identity.voice("4722123456"), [NEWS])
        assert KNOWN in prompt


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)
