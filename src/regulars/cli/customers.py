"""The commands about one customer."""

from contextlib import AbstractAsyncContextManager
from datetime import date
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
    open_memory,
    print_json,
    takes,
    warn,
    whom,
)
from regulars.conversation import VOICE, Identity, Value
from regulars.errors import InputError
from regulars.memory import Context, Memory, Receipt
from regulars.memory.recall.instructions import request_details

_STATUSES = {
    "new": "nothing is remembered about this customer",
    "no_id": "no customer is named, or the id is a placeholder",
    "not_authenticated": "this customer must be --authenticated",
    "invalid_number": "the number is withheld, invalid or the business's own; a national one needs region",
    "shared": "several contacts share this identity; give --contact",
    "off": "memory is off for this agent, or this customer has opted out",
}

ItemArgument = Annotated[str, typer.Argument(help="The id that `recall` shows.")]


class Target(NamedTuple):
    """WHO, and whose memory to look in."""

    identity: Identity
    config: Path
    storage: str

    def open(self, *, create: bool = False) -> AbstractAsyncContextManager[Memory]:
        return open_memory(self.config, self.storage, create=create)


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
    lines = [f"{context.status}: {_STATUSES.get(context.reason or context.status, basis)}"]
    lines += ["something that they said has yet to be extracted"] * context.pending
    if context.withheld:
        lines.append(f"{context.withheld} more withheld until the caller is --authenticated")
    requests = {request.id: request for request in context.past_open_intent_list}
    width = max((len(item.variable) for item in context.evidence), default=0)
    for item in context.evidence:
        value = str(item.value).lower() if isinstance(item.value, bool) else item.value
        source = f"“{item.quote}”" if item.quote else item.source
        lines.append(f"  /{item.variable:{width}}  {value}" + f"  [{item.id}]")
        lines.append(f"   {'':{width}}    {item.at:%Y-%m-%d}, {source}")
        if request := requests.get(item.id):
            lines.append(f"   {'':{width}}    {request_details(request)}")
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
    async with target.open(create=True) as memory:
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
    async with target.open(create=True) as memory:
        parameter = memory.agent.parameter(variable.removeprefix("/"))

        def typed(text: str | None) -> Value | None:
            if text is None or parameter is None:
                return text
            return text if (value := parameter.read(text)) is None else value

        await memory.correct(target.identity, variable, typed(value), replacing=typed(replacing), by="human")
    print("corrected")


@command
@about_a_customer
async def close(target: Target, intent: ItemArgument) -> None:
    """Close one of a customer's open requests."""
    async with target.open() as memory:
        await memory.close_intent(target.identity, intent, by="human")
        await memory.send_webhooks()
    print("closed")


@command
@about_a_customer
async def request(
    target: Target,
    reference: Annotated[str, typer.Option(metavar="ID", help="Your own ticket or order number.")],
    text: Annotated[
        str | None, typer.Option(help="What the customer needs; a new request must have it.")
    ] = None,
    promise: Annotated[str | None, typer.Option(help="What happens next.")] = None,
    due: Annotated[str | None, typer.Option(metavar="DATE", help="By when, as YYYY-MM-DD.")] = None,
    close: Annotated[bool, typer.Option("--close", help="It is settled.")] = False,
    json: JsonOption = False,
) -> None:
    """Open, update or close a request by its reference, as the application."""
    try:
        day = None if due is None else date.fromisoformat(due)
    except ValueError:
        raise InputError("--due must be a date such as 2027-01-08") from None
    async with target.open(create=not close) as memory:
        change = await memory.set_request(
            target.identity, reference, text=text, promise=promise, due=day, close=close
        )
        await memory.send_webhooks()
    if json:
        print_json(change)
    else:
        print("no request has that reference" if change.outcome == "unknown" else change.outcome)


@command
@about_a_customer
async def note(
    target: Target, text: Annotated[str, typer.Argument(help="A reference or a preference.")]
) -> None:
    """Add a note to a customer's summary, as the application."""
    async with target.open(create=True) as memory:
        await memory.add_note(target.identity, text)
    print("noted")


@command
@about_a_customer
async def reword(
    target: Target, item: ItemArgument, text: Annotated[str, typer.Argument(help="Its new words or value.")]
) -> None:
    """Reword one item: a request, a line of the summary, a note, the name or a value."""
    async with target.open() as memory:
        evidence = (await memory.profile(target.identity)).context.evidence
        parameter = memory.agent.parameter(next((each.variable for each in evidence if each.id == item), ""))
        value = parameter.read(text) if parameter else None
        await memory.reword(target.identity, item, text if value is None else value, by="human")
    print("reworded")


@command
@about_a_customer
async def remove(target: Target, item: ItemArgument) -> None:
    """Remove one item. No replay of its conversation brings it back."""
    async with target.open() as memory:
        await memory.remove(target.identity, item, by="human")
        await memory.send_webhooks()
    print("removed")


@command
@about_a_customer
async def export(target: Target) -> None:
    """Print all that is held on a customer, as JSON."""
    async with target.open() as memory:
        everything = await memory.export(target.identity)
    print(msgspec.json.format(msgspec.json.encode(everything)).decode())
    if not everything["held"]:
        warn("nothing is held on this customer")


@command
@about_a_customer
async def forget(
    target: Target,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase only what this one left.")
    ] = None,
    yes: YesOption = False,
) -> None:
    """Erase a customer on all linked channels: memory, links, transcripts and user state."""
    async with target.open() as memory:
        what = "this customer" if conversation is None else "this conversation"
        confirm(f"Erase {what} for good?", yes=yes)
        if conversation is None:
            receipt = await memory.forget(target.identity)
        else:
            receipt = await memory.forget_conversation(target.identity, conversation)
        await memory.send_webhooks()
    if receipt.shared:
        raise InputError("several contacts share that identity: forget each with --contact")
    print(f"forgotten: {whom(receipt)}" if receipt.held else f"nothing was held on {what}: {whom(receipt)}")


@command
@about_a_customer
async def opt_out(target: Target) -> None:
    """Stop remembering and recalling a customer."""
    async with target.open() as memory:
        _print_choice("opted out", await memory.opt_out(target.identity))


@command
@about_a_customer
async def opt_in(target: Target) -> None:
    """Remember a customer again."""
    async with target.open() as memory:
        _print_choice("opted in", await memory.opt_in(target.identity))


def _print_choice(choice: str, receipt: Receipt) -> None:
    print(f"{choice}: {whom(receipt)}" + ("" if receipt.held else "; nothing was held"))


COMMANDS = (
    recall,
    render,
    link,
    unlink,
    request,
    note,
    correct,
    close,
    reword,
    remove,
    export,
    forget,
    opt_out,
    opt_in,
)
