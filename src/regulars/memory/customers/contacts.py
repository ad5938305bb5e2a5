"""Loads what a CRM knows of its contacts: their numbers, user ids, names, notes and parameters."""

import asyncio
import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from regulars.conversation import VOICE, Identity, Value, is_placeholder, size_of
from regulars.errors import InputError
from regulars.memory.customers import links
from regulars.memory.customers.corrections import MAX_NOTE, Editor, checked_text, checked_values
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Identifier, Who, locate
from regulars.memory.customers.visits import Fact
from regulars.memory.documents import Transaction, transact_each
from regulars.memory.keyspace import Keyspace
from regulars.memory.recall.release import Release
from regulars.schema import NAME, Agent

LoadOutcome = Literal["loaded", "opted_out"]

_MOST_TITLE_LINES = 10
_HEADINGS = {
    "contact": r"contact(?:id)?|(?:customer)?id",
    "name": r"(?:customer|full)?name",
    "phone": r"(?:mobile|cell|home|work)?(?:tele)?phone(?:number)?\d*|mobile(?:number)?\d*",
    "user": r"user(?:id)?(?::.+)?",
    "note": r"note\d*",
}


class ContactRow(Struct, frozen=True, rename="camel"):
    """One contact, as the business has them. What is left out stays as it is in memory."""

    contact_id: str
    identities: list[Identity] = []
    name: str | None = None
    parameters: dict[str, Value] = {}
    notes: list[str] = []


class ContactReader:
    """Reads CSV text a row at a time. `ignored` lists the headings that it has no use for.

    The columns are `contact_id`, `name`, `phone`, `user:CHANNEL`, `note` and the agent's parameters.
    Raises `InputError` if there is no `contact_id`.
    """

    def __init__(self, lines: Iterable[str], agent: Agent, *, international: bool = False) -> None:
        self._agent, self._international = agent, international
        self._lines = enumerate(lines, 1)
        for _, line in itertools.islice(self._lines, _MOST_TITLE_LINES + 1):
            self._delimiter = max(",;\t", key=line.count)
            try:
                headings = next(csv.reader([line.removeprefix("\ufeff")], delimiter=self._delimiter), [])
            except csv.Error:
                continue
            self._columns = [(self._kind(heading), heading.strip()) for heading in headings]
            if [kind for kind, _ in self._columns].count("contact") == 1:
                self.ignored = [heading for kind, heading in self._columns if kind is None]
                return
        raise InputError("exactly one column must hold the contact's id, under the heading contact_id")

    def __iter__(self) -> Iterator[tuple[int, ContactRow | InputError]]:
        """Yield each row, or what is wrong with it, with the number of the line on which it starts."""
        again: deque[tuple[int, str]] = deque()
        taken: list[tuple[int, str]] = []

        def take() -> str | None:
            if not (line := again.popleft() if again else next(self._lines, None)):
                return None
            taken.append(line)
            return line[1]

        while True:
            taken.clear()
            try:
                cells = next(csv.reader(iter(take, None), delimiter=self._delimiter, strict=True), None)
                if cells is None:
                    return
                if any(map(str.strip, cells)):
                    yield taken[0][0], self._row(cells)
            except csv.Error as error:
                again.extendleft(reversed(taken[1:]))  # A quote left open swallows the rows after it.
                yield taken[0][0], InputError(f"this is not valid CSV: {error}")
            except InputError as error:
                if not taken:  # from the source of the lines
                    raise
                yield taken[0][0], error

    def _kind(self, heading: str) -> str | None:
        if self._agent.parameter(heading.replace("_", " ")) or self._agent.parameter(heading):
            return "parameter"
        plain = re.sub(r"[\s_-]", "", heading).lower()
        return next((kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain)), None)

    def _row(self, cells: list[str]) -> ContactRow:
        if len(cells) != len(self._columns):
            raise InputError(f"it has {len(cells)} cells, and there are {len(self._columns)} headings")
        contact_id, name, identities, parameters, notes = "", None, [], {}, []
        for (kind, heading), cell in zip(self._columns, map(str.strip, cells), strict=True):
            if kind == "parameter" and cell:
                parameter = self._agent.parameter(heading) or self._agent.parameter(heading.replace("_", " "))
                assert parameter
                if (value := parameter.read(cell)) is not None or not is_placeholder(cell):
                    parameters[parameter.variable] = cell if value is None else value
            elif is_placeholder(cell):
                continue
            elif kind == "contact":
                contact_id = cell
            elif kind == "name":
                name = cell
            elif kind == "note":
                notes.append(cell)
            elif kind == "phone":
                identities.append(Identity(VOICE, cell, international=self._international))
            elif kind == "user":
                identities.append(Identity(heading.partition(":")[2].strip() or "chat", cell))
        return ContactRow(contact_id, identities, name, parameters, notes)


class _Checked(Struct, frozen=True):
    contact: Who
    pairs: list[Who]
    latest: dict[str, Fact]
    entries: dict[str, list[Fact]]
    notes: list[Fact]


async def load(
    space: Keyspace, release: Release, identifier: Identifier, rows: Sequence[ContactRow]
) -> list[LoadOutcome | InputError]:
    def check(row: ContactRow) -> _Checked | InputError:
        try:
            if is_placeholder(row.contact_id):
                raise InputError("the contact id is missing")
            size_of(row.name or "")  # refuses what is not valid Unicode
            contact = identifier.subject(Identity.contact(row.contact_id))
            pairs = [identifier.pair(each, row.contact_id, joining=True) for each in row.identities]
            values = checked_values(space.agent, {NAME: row.name, **row.parameters})
            notes = [Fact(checked_text(space.agent, "a note", note, MAX_NOTE)) for note in row.notes]
        except InputError as error:
            return error
        return _Checked(contact, pairs, *values, notes)

    checked = await asyncio.to_thread(lambda: list(map(check, rows)))
    keys = [
        key
        for row in checked
        if isinstance(row, _Checked)
        for who in (row.contact, *row.pairs)
        for key in who.keys
    ]

    async def step(transaction: Transaction, row: _Checked | InputError) -> LoadOutcome | InputError:
        if isinstance(row, InputError):
            return row
        if space.storage.atomic and row is checked[0]:  # they share a transaction, so one read serves all
            await transaction.load(*keys)
        contact = await Customer.load_to_change(space, transaction, row.contact)
        pairs = [await locate(space, transaction, who) for who in row.pairs]
        if contact.has_opted_out or any(
            [(await Customer.load(transaction, who)).has_opted_out for who in pairs]
        ):
            return "opted_out"
        # Unlike `Memory.link`, this leaves a number that two contacts list shared, and so nobody's.
        for who in pairs:
            await links.link(Customer(transaction, who), space.stamp())
        editor = await Editor.load(space, release, transaction, row.contact, "application")
        editor.set_all(row.latest, row.entries, row.notes)
        return "loaded"

    return await transact_each(space.storage, step, checked)
