"""The limits on a request's size, nesting and rate."""

import math
import re
import time
from collections import Counter

from litestar.exceptions import TooManyRequestsException

from regulars.clock import MINUTE
from regulars.errors import InputError

MAX_BODY_BYTES = 4_000_000
MAX_HEAD_BYTES = 100_000
MAX_SIGN_IN_BYTES = 4_000
MAX_DEPTH = 64

KEY_RATE = 600_000
PERSON_RATE = 1_200
TRY_RATE = 60
FAILURE_RATE = 30

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)  # an unclosed one matches too, to stay linear
_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def check_depth(json: bytes) -> None:
    if json.count(b"[") + json.count(b"{") <= MAX_DEPTH:
        return
    brackets = _STRING.sub(b"", json).translate(_SQUARE, _NOT_BRACKETS)
    for _ in range(MAX_DEPTH):  # each pass takes off the innermost level
        if not (brackets := brackets.replace(b"[]", b"")):
            return
    raise InputError(f"the body is nested more than {MAX_DEPTH} deep, or its brackets do not match")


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
