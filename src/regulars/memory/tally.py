"""Daily counts of what became of conversations. They name no customer."""

from collections import Counter

from regulars.clock import DAY, YEAR
from regulars.memory.documents import Stored, Transaction, transact
from regulars.memory.space import Space


class Day(Stored):
    number: int = 0
    counts: dict[str, int] = {}

    def expires_at(self) -> float:
        return self.number * DAY + YEAR


class Tally:
    """Counts in this process and adds to the store now and then, so a crash can lose a few."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._unsaved: Counter[str] = Counter()

    def count(self, name: str, times: int = 1) -> None:
        if times:
            self._unsaved[name] += times

    async def save(self) -> None:
        if not (counts := self._unsaved):
            return
        self._unsaved = Counter()
        today = self._today()

        async def add(transaction: Transaction) -> None:
            day = await transaction.fetch(self._key(today), Day) or Day(today)
            transaction.put(self._key(today), Day(today, dict(Counter(day.counts) + counts)))

        await transact(self._space.storage, add)

    async def total(self, days: int) -> Counter[str]:
        transaction = Transaction(self._space.storage)
        keys = [self._key(self._today() - age) for age in range(days)]
        await transaction.load(*keys)
        return sum((Counter(transaction.open(key, Day).counts) for key in keys), self._unsaved.copy())

    def _today(self) -> int:
        return int(self._space.storage.clock() // DAY)

    def _key(self, day: int) -> str:
        return f"{self._space.prefix}counts/{day}"
