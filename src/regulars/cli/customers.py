"""The commands about one customer."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    JsonOption,
    StorageOption,
    YesOption,
    command,
    confirm,
    print_json,
    takes,
)
from regulars.conversation import VOICE, Identity, Value
from regulars.errors import InputError
from regulars.memory import Context, Memory

_STATUSES = {
    "new": "nothing is remembered about this customer",
    "unidentified": "a call needs a valid number of one customer's, and any other channel --authenticated",
    "off": "memory is off for this agent, or this customer has opted out",
}


class Target(NamedTuple):
    """WHO, and whose memory to look in."""

    identity: Identity
    config: Path
    storage: str

    def open(self) -> AbstractAsyncContextManager[Memory]:
        return Memory.open(self.config, self.storage, worker=False)


def _who(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Who")


def _target(
    phone: Annotated[str | None, _who("--phone", "NUMBER", "A caller's number.")] = None,
    channel: Annotated[
        str | None, _who("--channel", "NAME", "The channel of --user; chat by default.")
    ] = None,
    user: Annotated[str | None, _who("--user", "ID", "A user of that channel.")] = None,
    authenticated: Annotated[bool, _who("--authenticated", None, "They have signed in.")] = False,
    contact: Annotated[str | None, _who("--contact", "ID", "Your own id for the customer.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> Target:
    if phone is not None:
        if user is not None or channel not in (None, VOICE):
            raise InputError("give either --phone, or --channel and --user")
        channel, user = VOICE, phone
    if user is not None:
        return Target(Identity(channel, user, authenticated, contact), config, storage)
    if contact is None:
        raise InputError("say who: --phone NUMBER, --channel NAME --user ID, or --contact ID")
    return Target(Identity.contact(contact), config, storage)


about_a_customer = takes(_target)


@command
@about_a_customer
async def recall(target: Target, json: JsonOption = False) -> None:
    """Show a customer's context, each item with the words that it rests on."""
    async with target.open() as memory:
        context = await memory.recall(target.identity, evidence=not json)
    if json:
        print_json(context)
    else:
        print("\n".join(_describe(context)))


def _describe(context: Context) -> list[str]:
    basis = "by caller ID" if context.basis == "callerId" else "by authentication"
    lines = [f"{context.status}: {_STATUSES.get(context.status, basis)}"]
    lines += ["something that they said has yet to be extracted"] * context.pending
    width = max((len(item.variable) for item in context.evidence), default=0)
    for item in context.evidence:
        value = str(item.value).lower() if isinstance(item.value, bool) else item.value
        source = f"“{item.quote}”" if item.quote else item.source
        lines.append(f"  /{item.variable:{width}}  {value}" + f"  [{item.id}]")
        lines.append(f"   {'':{width}}    {item.at:%Y-%m-%d}, {source}")
    return lines


@command
@about_a_customer
async def render(
    target: Target, child: Annotated[str | None, typer.Option(metavar="NAME", help="A child agent.")] = None
) -> None:
    """Print the instructions with a customer's memory filled in."""
    async with target.open() as memory:
        print((await memory.instructions(target.identity, child)).removesuffix("\n"))


@command
@about_a_customer
async def link(target: Target) -> None:
    """Join a channel identity to a contact."""
    contact = _contact_of(target)
    async with target.open() as memory:
        await memory.link(target.identity, contact)
    print("linked")


@command
@about_a_customer
async def unlink(target: Target) -> None:
    """Part a channel identity from a contact, which loses what came through it."""
    contact = _contact_of(target)
    async with target.open() as memory:
        print("unlinked" if await memory.unlink(target.identity, contact) else "they were not linked")


def _contact_of(target: Target) -> str:
    if target.identity.contact_id is None or target.identity.user is None:
        raise InputError("give --contact ID, and either --phone NUMBER or --channel NAME --user ID")
    return target.identity.contact_id


@command
@about_a_customer
async def correct(
    target: Target,
    variable: Annotated[str, typer.Argument(help="customerName, or a parameter.")],
    value: Annotated[str | None, typer.Argument(help="Leave it out to clear the variable.")] = None,
    replacing: Annotated[str | None, typer.Option(help="A wrong value of an append parameter.")] = None,
) -> None:
    """Set a customer's name or a parameter."""
    async with target.open() as memory:
        parameter = memory.agent.parameter(variable.removeprefix("/"))

        def typed(text: str | None) -> Value | None:
            if text is None or parameter is None or parameter.type == "string":
                return text
            return next((own for own in parameter.values if str(own).lower() == text.lower()), text)

        await memory.correct(target.identity, variable, typed(value), replacing=typed(replacing), by="human")
    print("corrected")


@command
@about_a_customer
async def close(
    target: Target, intent: Annotated[str, typer.Argument(help="The id that `recall` shows.")]
) -> None:
    """Close one of a customer's open intents."""
    async with target.open() as memory:
        await memory.close_intent(target.identity, intent, by="human")
    print("closed")


@command
@about_a_customer
async def export(target: Target) -> None:
    """Print all that is held on a customer, as JSON."""
    async with target.open() as memory:
        print(msgspec.json.format(msgspec.json.encode(await memory.export(target.identity))).decode())


@command
@about_a_customer
async def forget(target: Target, yes: YesOption = False) -> None:
    """Erase a customer on all linked channels: memory, links, transcripts and user state."""
    confirm("Erase this customer for good?", yes=yes)
    async with target.open() as memory:
        held = await memory.export(target.identity)
        if not await memory.forget(target.identity):
            raise InputError("several contacts share that identity: forget each with --contact")
        if held["conversations"] or held["transcripts"] or held["state"] or _is_linked(held):
            print("forgotten")
        else:
            print("nothing was held on this customer")


def _is_linked(held: dict[str, Any]) -> bool:
    return bool(held["contactId"] and held["channels"])


@command
@about_a_customer
async def opt_out(target: Target) -> None:
    """Stop remembering and recalling a customer."""
    async with target.open() as memory:
        await memory.opt_out(target.identity)
    print("opted out")


@command
@about_a_customer
async def opt_in(target: Target) -> None:
    """Remember a customer again."""
    async with target.open() as memory:
        await memory.opt_in(target.identity)
    print("opted in")


COMMANDS = (recall, render, link, unlink, correct, close, export, forget, opt_out, opt_in)
