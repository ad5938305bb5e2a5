"""The limits on requests, and the counting of their rates."""

import math
import time
from collections import Counter

from litestar.exceptions import TooManyRequestsException

from regulars.clock import MINUTE

MAX_BODY_BYTES = 4_000_000
MAX_WEBHOOK_BYTES = 16_000_000  # a platform sends a long call several times over, with each word's time
MAX_HEAD_BYTES = 100_000
MAX_SIGN_IN_BYTES = 4_000
MAX_DEPTH = 64
MAX_CONTACTS = 10_000

KEY_RATE = 600_000
PERSON_RATE = 1_200
TRY_RATE = 60
FAILURE_RATE = 30


class Rate:
    """At most `per_minute` of something for each name, counted in this process."""

    def __init__(self, per_minute: int, what: str) -> None:
        self._per_minute = per_minute
        self._what = what
        self._counts: Counter[str] = Counter()
        self._until = 0.0

    def count(self, name: str) -> None:
        if (now := time.monotonic()) > self._until:
            self._counts, self._until = Counter(), now + MINUTE
        self._counts[name] += 1
        if self._counts[name] > self._per_minute:
            raise TooManyRequestsException(
                f"the limit is {self._per_minute:,} {self._what} a minute",
                headers={"Retry-After": str(math.ceil(self._until - now))},
            )


class Rates:
    def __init__(self, per_key: int) -> None:
        self.key = Rate(per_key, "requests with one key")
        self.person = Rate(PERSON_RATE, "requests in one session or panel")
        self.trials = Rate(TRY_RATE, "trials with one key")
        self.failures = Rate(FAILURE_RATE, "failed authentications from one address")
