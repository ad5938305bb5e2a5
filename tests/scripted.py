"""An extractor that does as each message says, for tests of everything around extraction.

A message such as `name: Nadia Okafor`, `Tier: gold` or `promised: refund for the blender` is its own quote.
A request may go on with `| promise | due | reference`. `closes: lamp` settles the earlier requests that have
that word, and `chases: lamp | new words | promise | due` continues them.
"""

import asyncio
import json
from datetime import UTC, date, datetime

from regulars import Agent, Child, Conversation, Identity, Message, Parameter
from regulars.errors import ExtractionError
from regulars.extraction.contract import Extraction, Finding, Request

WHAT = "What the customer says about this in the conversation."
TIER = Parameter("Tier", "string", WHAT, ("gold", "silver", "bronze"), "replace")
ACTION = Parameter("Action", "string", WHAT, ("refund", "cancel", "track"), "append")
FRAUD = Parameter("Fraud", "boolean", WHAT, (True, False), "replace")
LINES = Parameter("Lines", "number", WHAT, (0, 1, 2), "replace")

AGENT = Agent(
    "shop",
    "Greet /customerName (tier /Tier). Open: /pastOpenIntentList",
    (TIER, ACTION, FRAUD, LINES),
    (Child("billing", "Last time: /pastConversationSummary", (Child("refunds", "Asked: /Action"),)),),
    region="US",
    own_numbers=("(800) 555-0100",),
)

PHONE = Identity.voice("+14155550123")
OTHER_PHONE = Identity.voice("+12025550148")
CHECKED_PHONE = Identity.voice("+14155550123", authenticated=True)
CHAT = Identity.chat("u-42", authenticated=True)


class ScriptedExtractor:
    def __init__(self):
        self.tasks = []
        self.error = None
        self.seconds = 0
        self.started = asyncio.Event()
        self.gate = asyncio.Event()
        self.gate.set()

    async def extract(self, tasks):
        self.tasks += tasks
        self.started.set()
        await self.gate.wait()
        await asyncio.sleep(self.seconds)
        if self.error:
            raise self.error
        return [read(task) for task in tasks]

    async def warm(self):
        pass

    async def advice(self):
        return []

    async def close(self):
        pass


def read(task):
    found = {"requests": [], "notes": [], "parameters": {}, "cleared": {}}
    for message in task.messages:
        key, _, value = message.text.partition(": ")
        if key == "name":
            found["name"] = Finding(value, message.text)
        elif key in ("promised", "failed", "done", "withdrawn", "summary"):
            found["requests"].append(request(value, message.text, is_open=key in ("promised", "failed")))
        elif key == "closes":
            settled = [earlier for earlier in task.earlier if value in earlier.text]
            found["requests"] += [Request(e.text, message.text, open=False, continues=e.id) for e in settled]
        elif key == "chases":
            word, _, rest = value.partition(" | ")
            chased = [earlier for earlier in task.earlier if word in earlier.text]
            found["requests"] += [request(rest or e.text, message.text, continues=e.id) for e in chased]
        elif key == "no longer":
            variable, value = value.split()
            found["cleared"][variable] = Finding(value, message.text)
        elif key == "note":
            found["notes"].append(Finding(value, message.text))
        elif key == "garble":
            return ExtractionError("the model's answer was malformed")
        elif key == "crash":
            raise RuntimeError(value)
        elif value:
            typed = json.loads(value) if key in ("Fraud", "Lines") else value
            found["parameters"].setdefault(key, []).append(Finding(typed, message.text))
    return Extraction(**found)


def request(line, quote, *, is_open=True, continues=None):
    text, promise, due, reference = [part.strip() or None for part in (line + "|||").split("|")[:4]]
    return Request(text or "", quote, is_open, promise, due and date.fromisoformat(due), reference, continues)


def said(line):
    """A promise counts only in the agent's words, so the agent repeats what follows a line's first `|`."""
    rest = line.partition("|")[2].strip("| ")
    return [Message("customer", line), *[Message("agent", rest)] * bool(rest)]


def talk(identity, *lines, started=None, ended=None, **fields):
    """A conversation of the customer's lines. Times are epoch seconds."""
    return Conversation(
        [message for line in lines for message in said(line)],
        channel=identity.channel,
        user=identity.user,
        authenticated=identity.authenticated,
        verified=identity.verified,
        started_at=started and datetime.fromtimestamp(started, UTC),
        ended_at=ended and datetime.fromtimestamp(ended, UTC),
        **{"contact_id": identity.contact_id} | fields,
    )


async def say(memory, identity, *lines, **fields):
    """Remember a conversation and extract it, and give the outcome."""
    outcome = await memory.remember(talk(identity, *lines, **fields))
    await memory.drain()
    return outcome


def intents(context):
    return [intent.text for intent in context.past_open_intent_list]


def actions(context):
    return [entry.value for entry in context.parameters.get("Action", [])]


async def stored(storage, prefix=""):
    """Every key and body in a store, as one text."""
    return "\n".join([f"{each.key} {each.body.decode()}" async for each in storage.scan(prefix)])
