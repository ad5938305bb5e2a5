"""Sends the events in customers' outboxes, signed by the Standard Webhooks scheme, until each is taken."""

import asyncio
import base64
import hmac
import logging
import os
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import TYPE_CHECKING

from regulars.clock import DAY, HOUR, MINUTE, zone
from regulars.errors import ConfigError, safe_text
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.records import Delivery, Record, shape_of
from regulars.memory.documents import Transaction, transact
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises.reminders import Reminder, announce, customer_of, describe, open_requests
from regulars.memory.recall.release import Release
from regulars.schema import Webhook

if TYPE_CHECKING:
    import httpx

log = logging.getLogger("regulars.memory")

RETRY_SECONDS = (5, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, DAY)
TIMEOUT_SECONDS = 15
MIN_SECRET_BYTES = 24

_CLAIM_SECONDS = 2 * TIMEOUT_SECONDS
_AT_ONCE = 32


def secret_of(webhook: Webhook) -> bytes:
    """Return the signing key from the environment, or raise `ConfigError`."""
    try:
        text = os.environ.get(webhook.secret_env, "").strip().removeprefix("whsec_")
        if len(key := base64.b64decode(text + "=" * (-len(text) % 4), validate=True)) >= MIN_SECRET_BYTES:
            return key
    except ValueError:
        pass
    raise ConfigError(
        f"{webhook.secret_env} must hold a webhook's secret: at least {MIN_SECRET_BYTES} random bytes "
        "in base64, as `openssl rand -base64 32` prints"
    )


class Sender:
    """Any number of processes may send. A record's events reach each webhook in order, and at least once."""

    def __init__(self, space: Keyspace, release: Release) -> None:
        self._space, self._release = space, release
        self._webhooks = {space.digest(webhook.url): webhook for webhook in space.agent.webhooks}
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def run(self) -> None:
        """Send until cancelled."""
        while self._webhooks:
            await asyncio.sleep(0.5 if self._space.storage.atomic else 15)  # Azure bills each request
            try:
                await self.send_due()
            except Exception as error:
                log.warning("sending webhooks is put off: %s", safe_text(error))

    async def send_due(self) -> None:
        storage = self._space.storage
        while self._webhooks and (due := await storage.due(self._space.webhooks, limit=_AT_ONCE)):
            results = await asyncio.gather(*(self._serve(each.key) for each in due), return_exceptions=True)
            if error := next(filter(None, results), None):
                raise error

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _serve(self, key: str) -> None:
        claimed = await transact(self._space.storage, partial(self._claim, key, []))
        while claimed:
            outcomes = list(zip(claimed, await asyncio.gather(*map(self._post, claimed)), strict=True))
            claimed = await transact(self._space.storage, partial(self._claim, key, outcomes))

    async def _claim(
        self, key: str, outcomes: list[tuple[Delivery, bool]], transaction: Transaction
    ) -> list[Delivery]:
        """Note how the last deliveries went, and claim each webhook's next one."""
        space, now = self._space, self._space.storage.clock()
        await transaction.load(key, space.switch_key)
        if (reminder := transaction.get(key, Reminder)) is None:
            return []
        customer = await customer_of(transaction, reminder.record)
        record = transaction.open(reminder.record, shape_of(reminder.record))
        record.outbox = [delivery for delivery in record.outbox if delivery.expires > now]
        for delivery, was_taken in outcomes:
            _settle(record, delivery, now, was_taken=was_taken)

        is_off = space.is_off(transaction)
        times = [now + 10 * MINUTE] if is_off else self._announce_overdue(customer)
        heads = {d.webhook: d for d in reversed(record.outbox) if not (is_off and d.request)}
        claimed = [delivery for delivery in heads.values() if delivery.not_before <= now]
        for delivery in claimed:
            delivery.not_before = now + _CLAIM_SECONDS
        times += [delivery.not_before for delivery in heads.values()]
        times += [now + 10] if reminder.may_be_ahead(space) else []
        reminder.at = min(times, default=0)
        transaction.put(reminder.record, record)
        transaction.put(key, reminder if times else None)
        return claimed

    def _announce_overdue(self, customer: Customer) -> list[float]:
        """Announce each request that has newly fallen overdue, and return when the others will."""
        space, now = self._space, self._space.storage.clock()
        announced = {mark for each in customer.records.values() for mark in each.overdue}
        key = customer.contact_key or customer.who.home  # one record, so that two senders cannot both do it
        times = []
        for request in [] if customer.has_opted_out else open_requests(self._release, customer, now):
            if request.due is None or request.due.year == date.max.year:
                continue
            where = zone(request.steps[-1].visit.utc_offset, space.agent.timezone)
            if (midnight := datetime.combine(request.due + timedelta(1), time(), where).timestamp()) > now:
                times.append(midnight)
                continue
            mark = space.digest(request.id, str(request.due))
            customer.records[key].overdue[mark] = request.steps[-1].visit.expires
            customer.transaction.put(key, customer.records[key])
            if mark not in announced:
                announce(
                    space,
                    customer,
                    key,
                    "request.overdue",
                    describe(self._release, request, now),
                    space.digest(key, mark),
                )
        return times

    async def _post(self, delivery: Delivery) -> bool:
        import httpx

        if (webhook := self._webhooks.get(delivery.webhook)) is None:  # another process may still have it
            return False
        try:
            timestamp = str(int(self._space.storage.clock()))
            signed = hmac.digest(
                secret_of(webhook), f"{delivery.id}.{timestamp}.{delivery.body}".encode(), "sha256"
            )
            headers = {
                "content-type": "application/json",
                "webhook-id": delivery.id,
                "webhook-timestamp": timestamp,
                "webhook-signature": f"v1,{base64.b64encode(signed).decode()}",
            }
            async with self._opening:  # loading certificates would hold up the event loop
                self._client = self._client or await asyncio.to_thread(httpx.AsyncClient, timeout=None)
            request = self._client.stream("POST", webhook.url, content=delivery.body, headers=headers)
            async with asyncio.timeout(TIMEOUT_SECONDS), request as response:
                if response.is_success:
                    return True
                cause = f"HTTP {response.status_code}"
        except (ConfigError, TimeoutError, httpx.HTTPError, httpx.InvalidURL) as error:
            cause = safe_text(error)
        number = self._space.agent.webhooks.index(webhook)
        log.warning("webhooks[%d] did not take event %s: %s", number, delivery.id, cause)
        return False


def _settle(record: Record, sent: Delivery, now: float, *, was_taken: bool) -> None:
    for delivery in [d for d in record.outbox if (d.id, d.webhook) == (sent.id, sent.webhook)]:
        if not was_taken and delivery.failures < len(RETRY_SECONDS):
            delivery.not_before = now + RETRY_SECONDS[delivery.failures]
            delivery.failures += 1
            continue
        record.outbox.remove(delivery)
        if not was_taken:
            log.error("event %s is given up after %d tries", delivery.id, delivery.failures + 1)
