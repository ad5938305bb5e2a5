"""Two calls from one number, on Twilio ConversationRelay: `python examples/twilio_call.py`.

The server is real, on loopback. `ring` stands in for Twilio.
"""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import script
from twilio.request_validator import RequestValidator
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import Server, ServerConnection, serve

from regulars import Memory
from regulars.integrations.twilio import answer

URL = "wss://shop.example/relay"  # as in the TwiML: <Connect><ConversationRelay url="..."/></Connect>
AUTH_TOKEN = "from the Twilio console"


@asynccontextmanager
async def ring(server: Server, token: str = AUTH_TOKEN, **setup: str) -> AsyncIterator[ClientConnection]:
    port = next(iter(server.sockets)).getsockname()[1]
    headers = {"X-Twilio-Signature": RequestValidator(token).compute_signature(URL, {})}
    async with connect(f"ws://127.0.0.1:{port}/relay", additional_headers=headers, proxy=None) as line:
        call = {"type": "setup", "direction": "inbound", "from": "+14155550123", "to": "+14155550100"}
        await line.send(json.dumps(call | setup))
        yield line


async def speak(line: ClientConnection, words: str) -> str:
    """Say something, and wait for the whole reply."""
    await line.send(json.dumps({"type": "prompt", "voicePrompt": words, "last": True}))
    reply = ""
    while not (token := json.loads(await line.recv()))["last"]:
        reply += token["token"]
    return reply + token["token"]


async def main(storage: str) -> None:
    async def on_call(socket: ServerConnection) -> None:
        signature = socket.request.headers.get("X-Twilio-Signature") if socket.request else None
        async with answer(
            memory, socket, socket.send, url=URL, signature=signature, auth_token=AUTH_TOKEN
        ) as relay:
            async for said in relay:
                script.show(said, await relay.instructions())
                await relay.say(dict(script.TURNS)[said])

    async with Memory.open(script.CONFIG, storage) as memory:
        for number, (said, _) in enumerate(script.TURNS):
            async with serve(on_call, "127.0.0.1", 0) as server, ring(server, callSid=f"CA{number}") as line:
                await speak(line, said)
            await memory.drain()  # a real customer takes longer to ring back than the extraction does


if __name__ == "__main__":
    script.run(main)
