"""What a starting service prints: its addresses and, on a store with no admin key, the first one."""

import sys

import msgspec

from regulars.errors import ConflictError
from regulars.server.app import App
from regulars.storage import ABSENT, Put

_FIRST_KEY = "service/first-key"


async def welcome(app: App, url: str) -> None:
    lines = [f"Regulars is serving on {url}", f"  Console    {url}/console/", f"  API docs   {url}/docs"]
    keys, storage = app.keys, app.keys.storage
    if first := await storage.get(_FIRST_KEY):
        # A later link is for someone at a terminal, and stays out of logs.
        if sys.stderr.isatty() and (key := await keys.get(msgspec.json.decode(first.body))):
            lines.append(f"  Sign in    {await app.sign_in_link(key, url)}")
    elif not any(key.role == "admin" for key in await keys.all()):
        key, secret = await keys.create("admin", name="first admin")
        try:
            await storage.commit([Put(_FIRST_KEY, msgspec.json.encode(key.id), ABSENT)])
        except ConflictError:  # another process started at the same moment, and prints its own
            await keys.revoke(key.id)
        else:
            lines.append(f"  Admin key  {secret}  (shown this once)")
            lines.append(f"  Sign in    {await app.sign_in_link(key, url)}")
    print("\n".join(lines), file=sys.stderr, flush=True)
