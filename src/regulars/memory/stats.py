"""Daily counts of what became of conversations. They name no customer."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from regulars.clock import DAY, YEAR
from regulars.memory.documents import Stored, Transaction, transact
from regulars.memory.keyspace import Keyspace

_DROPPED = "dropped"
_BATCHES_KEPT = 200


class Counts(Struct, frozen=True):
    """Conversations by outcome and by the parameters that they filled, and items dropped for want of room."""

    outcomes: Counter[str]
    parameters: Counter[str]
    dropped: int


class Day(Stored):
    """`counts` has an outcome under its name, and a parameter as `/Variable`."""

    number: int = 0
    counts: dict[str, int] = {}
    batches: list[str] = []
    """The last saves, so that one whose commit landed but reported an error is not added twice."""

    def expires_at(self) -> float:
        return self.number * DAY + YEAR


class _Batch(Struct):
    id: str
    day: int
    counts: Counter[str]


class Stats:
    """Counts in this process and adds to the store now and then, so a crash can lose a few."""

    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._unsaved: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._saving: _Batch | None = None

    def count(self, outcome: str, filled: Iterable[str] = (), dropped: int = 0) -> None:
        counts = self._unsaved[self._today()]
        counts.update([outcome, *(f"/{variable}" for variable in filled)])
        if dropped:
            counts[_DROPPED] += dropped

    def take_back_failure(self, failed_at: float | None) -> None:
        """A failed conversation is tried again, and will be counted again by what becomes of it."""
        if failed_at is not None:
            self._unsaved[int(failed_at // DAY)]["failed"] -= 1

    async def save(self) -> None:
        """Add this process's counts to the store. After a failure, the next save tries them again."""
        while self._saving or self._unsaved:
            batch = self._saving = self._saving or _Batch(secrets.token_hex(4), *self._unsaved.popitem())
            await transact(self._space.storage, partial(self._add, batch))
            self._saving = None if self._saving is batch else self._saving

    async def _add(self, batch: _Batch, transaction: Transaction) -> None:
        day = await transaction.fetch(self._key(batch.day), Day) or Day(batch.day)
        if batch.id not in day.batches:
            counts = Counter(day.counts)
            counts.update(batch.counts)
            batches = [*day.batches, batch.id][-_BATCHES_KEPT:]
            transaction.put(self._key(batch.day), Day(batch.day, dict(counts), batches))

    async def total(self, days: int) -> Counts:
        transaction = Transaction(self._space.storage)
        numbers = [self._today() - age for age in range(days)]
        await transaction.load(*map(self._key, numbers))
        total: Counter[str] = Counter()
        for number in numbers:
            day = transaction.open(self._key(number), Day)
            total.update(day.counts)
            total.update(self._unsaved.get(number, ()))
            if (saving := self._saving) and saving.day == number and saving.id not in day.batches:
                total.update(saving.counts)
        total = +total
        dropped = total.pop(_DROPPED, 0)
        filled = Counter({name[1:]: total.pop(name) for name in list(total) if name.startswith("/")})
        return Counts(total, filled, dropped)

    def _today(self) -> int:
        return int(self._space.storage.clock() // DAY)

    def _key(self, day: int) -> str:
        return f"{self._space.prefix}counts/{day}"
