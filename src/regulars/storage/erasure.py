"""Erase a user's state so that no turn in flight brings it back.

Every turn leases its user's own bucket, so an erasure waits for the one in flight. If that turn outlasts the
wait, or is the one that is erasing, the erasure leaves a notice, which the turn looks for before it commits.
"""

import hashlib
import time
from contextlib import AsyncExitStack

from regulars.clock import DAY
from regulars.errors import StateError, TooLargeError
from regulars.storage.contract import Delete, Put, Storage
from regulars.storage.keys import OWN_BUCKET
from regulars.storage.leases import LEASE_SECONDS, Hold, Leases

_WAIT_SECONDS = LEASE_SECONDS + 1
_COMMIT_SECONDS = 1.0


async def erase_now(storage: Storage, prefix: str) -> None:
    """Delete all under a `user_state_prefix`, for a caller who holds that user's lease."""
    await storage.commit([Delete(document.key) async for document in storage.scan(prefix)])


async def erase_between_turns(storage: Storage, prefix: str) -> None:
    """Delete all under a `user_state_prefix`, and whatever a turn in flight would add."""
    async with AsyncExitStack() as stack:

        async def wait_for_turn(seconds: float) -> bool:
            hold = Hold(Leases(storage, wait_seconds=seconds), (prefix + OWN_BUCKET,))
            try:
                await stack.enter_async_context(hold)
            except (StateError, TooLargeError):
                return False
            return True

        if not await wait_for_turn(_WAIT_SECONDS):
            await storage.commit([Put(_notice_key(prefix), b"%f" % time.time(), None, storage.clock() + DAY)])
            await wait_for_turn(_COMMIT_SECONDS)  # it may have looked for the notice a moment ago
        await erase_now(storage, prefix)


async def was_erased_during(hold: Hold, storage: Storage, prefix: str) -> bool:
    """Whether an erasure gave up waiting for `hold`. None does so for a short turn, so that reads nothing."""
    seconds = time.monotonic() - hold.granted_at
    if seconds < _WAIT_SECONDS / 2 and not hold.has_refused_its_own_task:
        return False
    since = time.time() - seconds
    notice = await storage.get(_notice_key(prefix))
    return notice is not None and float(notice.body) >= since


def _notice_key(prefix: str) -> str:
    return f"erased/{hashlib.blake2s(prefix.encode(), digest_size=16).hexdigest()}"
