"""Making, listing and revoking keys."""

from litestar import delete, get, post
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from regulars.server.auth.guard import allow
from regulars.server.auth.keys import Key, Role
from regulars.server.request import Call


class KeyRequest(Struct, frozen=True, forbid_unknown_fields=True):
    role: Role
    name: str = ""
    agent: str | None = None


class NewKey(Struct, frozen=True):
    key: Key
    secret: str


@get("/v1/keys", opt=allow(all_agents=True))
async def list_keys(request: Call) -> list[Key]:
    """Every key, without its secret."""
    return await request.service.keys.all()


@post("/v1/keys", opt=allow(all_agents=True))
async def create_key(request: Call, data: JSONBody[KeyRequest]) -> NewKey:
    """A new key. Its secret is shown this once."""
    return NewKey(*await request.service.keys.create(data.role, name=data.name, agent=data.agent))


@delete("/v1/keys/{id:str}", opt=allow(all_agents=True))
async def revoke_key(request: Call, id: FromPath[str]) -> None:
    """End a key, with its sessions and panel tokens, in every process within a second."""
    await request.service.access.revoke(id)


ROUTES = [list_keys, create_key, revoke_key]
