"""What a person or the application sets right. It outranks every conversation that started before it."""

import secrets

from msgspec.structs import replace

from regulars.conversation import Conversation, Value
from regulars.errors import InputError, MemoryOffError, NotFoundError
from regulars.extraction.contract import Task
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.customers.merge import merge
from regulars.memory.customers.visits import NAME_SLOT, Corrector, Strike, Visit, expiry, filled, intent_id
from regulars.memory.documents import Transaction
from regulars.memory.keyspace import Keyspace
from regulars.schema import NAME, fold


def correction(
    space: Keyspace, by: Corrector, variable: str, value: Value | None, replacing: Value | None
) -> Visit:
    """A visit that sets `variable`, checked as the application's own values are."""
    from regulars.extraction.pipeline import known_values

    agent, slot = space.agent, fold(variable.removeprefix("/"))
    parameter = agent.parameter(slot)
    if slot == NAME_SLOT:
        if value is not None and not (isinstance(value, str) and value.strip()):
            raise InputError(f"{NAME} must be text, or null to clear it")
        given = Conversation([], customer_name=value)
    elif parameter:
        given = Conversation([], parameters={} if value is None else {parameter.variable: value})
    else:
        names = ", ".join([NAME, *(parameter.variable for parameter in agent.parameters)])
        raise InputError(f"only these variables can be corrected: {names}")

    strikes = [Strike(slot)]
    if parameter and parameter.mode == "append" and (value is not None or replacing is not None):
        if replacing is not None and (replacing := parameter.match(replacing)) is None:
            raise InputError(f"the value to replace is not one of those of {parameter.variable}")
        strikes = [] if replacing is None else [Strike(slot, replacing)]
    task = Task([], agent.parameters)
    return filled(replace(_blank(space, by), strikes=strikes), known_values(given, agent), task)


async def apply(space: Keyspace, transaction: Transaction, who: Who, visit: Visit) -> None:
    customer = await Customer.load_to_change(space, transaction, who)
    if customer.has_opted_out:
        raise MemoryOffError("this customer has opted out of memory")
    customer.require_one()
    # The first record keeps it. The others only lose what it takes back, which must outlast an unlink;
    # their lower revision keeps the copy from standing in for the original.
    now = space.storage.clock()
    for key, record in customer.records.items():
        record.add(visit, now)
        transaction.put(key, record)
        visit = replace(visit, latest={}, entries={}, topics=[], revision=-1)


async def close_intent(
    space: Keyspace, transaction: Transaction, who: Who, by: Corrector, intent: str
) -> None:
    """An id that has been overtaken, because the customer asked again, closes its successor."""
    customer = await Customer.load_to_change(space, transaction, who)
    visits = customer.visits(space.storage.clock())
    topics = {intent_id(visit, topic): topic for visit in visits for topic in visit.topics}
    still_open = {each.id for visit in visits for each in visit.intents}
    if intent not in topics and intent not in still_open:
        raise NotFoundError("this customer has no open intent with that id")
    closure = replace(_blank(space, by), closed=[intent], topics=[topics[intent]] if intent in topics else [])
    if intent in still_open and _would_close_others(visits, closure):
        closure = replace(closure, topics=[])
    await apply(space, transaction, who, closure)


def _would_close_others(visits: list[Visit], closure: Visit) -> bool:
    before, after = (sum(len(visit.intents) for visit in v) for v in (visits, merge([closure, *visits])[0]))
    return before - after > 1


def _blank(space: Keyspace, by: Corrector) -> Visit:
    if by not in ("application", "human"):
        raise InputError('a correction is by "application" or by "human"')
    now = space.stamp()
    expires = expiry(now, space.agent.retention_days)
    return Visit(f"correction-{secrets.token_hex(4)}", now, now, expires, corrector=by)
