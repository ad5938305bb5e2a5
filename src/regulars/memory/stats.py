"""Daily counts of what became of conversations. They name no customer."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from regulars.clock import DAY, YEAR
from regulars.memory.documents import Stored, Transaction, transact
from regulars.memory.keyspace import Keyspace

_DROPPED = "dropped"


class Counts(Struct, frozen=True):
    """Conversations by outcome and by the parameters that they filled, and items dropped for want of room."""

    outcomes: Counter[str]
    parameters: Counter[str]
    dropped: int


class Day(Stored):
    """`counts` has an outcome under its name, and a parameter as `/Variable`."""

    number: int = 0
    counts: dict[str, int] = {}

    def expires_at(self) -> float:
        return self.number * DAY + YEAR


class Stats:
    """Counts in this process and adds to the store now and then, so a crash can lose a few."""

    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._unsaved: Counter[str] = Counter()

    def count(self, outcome: str, filled: Iterable[str] = (), dropped: int = 0) -> None:
        self._unsaved.update([outcome, *(f"/{variable}" for variable in filled)])
        if dropped:
            self._unsaved[_DROPPED] += dropped

    async def save(self) -> None:
        if not (counts := self._unsaved):
            return
        self._unsaved = Counter()
        today = self._today()

        async def add(transaction: Transaction) -> None:
            day = await transaction.fetch(self._key(today), Day) or Day(today)
            transaction.put(self._key(today), Day(today, dict(Counter(day.counts) + counts)))

        await transact(self._space.storage, add)

    async def total(self, days: int) -> Counts:
        transaction = Transaction(self._space.storage)
        keys = [self._key(self._today() - age) for age in range(days)]
        await transaction.load(*keys)
        total = sum((Counter(transaction.open(key, Day).counts) for key in keys), self._unsaved.copy())
        dropped = total.pop(_DROPPED, 0)
        filled = Counter({name[1:]: total.pop(name) for name in list(total) if name.startswith("/")})
        return Counts(total, filled, dropped)

    def _today(self) -> int:
        return int(self._space.storage.clock() // DAY)

    def _key(self, day: int) -> str:
        return f"{self._space.prefix}counts/{day}"
