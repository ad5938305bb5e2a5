"""`demo`: the main job, on bundled conversations and with the real extractor."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from regulars.cli.agent import BUNDLED, STARTER
from regulars.cli.common import command, warn
from regulars.conversation import Conversation, Identity
from regulars.memory import Context, Memory
from regulars.schema import SUMMARY
from regulars.storage import open_storage

if TYPE_CHECKING:
    from rich.console import Console


@command
async def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Open the console on the demo's customers.")] = False,
    port: Annotated[int, typer.Option(help="The port for --serve.")] = 8000,
) -> None:
    """Watch a customer be remembered from a call to a chat. It needs no file and stores nothing."""
    from rich.console import Console

    lines = (BUNDLED / "conversations.jsonl").read_bytes().splitlines()
    call, chat, *others = (msgspec.json.decode(line, type=Conversation) for line in lines)
    async with open_storage("memory://") as storage:
        async with Memory.open(STARTER, storage, worker=False) as memory:
            if not serve:
                await _tell(Console(highlight=False, markup=False), memory, call, chat)
                return
            for age, conversation in enumerate([call, *others], 1):
                await _remember(memory, conversation, hours_ago=7 * age)
            await memory.link(chat.identity, str(chat.contact_id))
        from regulars import server

        warn(f"At the desk, look up {call.user}, or the contacts C-12 and C-31. Nothing is saved.")
        await server.serve([STARTER], storage, port=port)


async def _tell(console: "Console", memory: Memory, call: Conversation, chat: Conversation) -> None:
    from rich.padding import Padding

    await _remember(memory, call, hours_ago=48)  # first, so that a download's bar comes before the story
    _heading(console, f"1. Two days ago, a customer phones from {call.user}")
    _show_talk(console, call)

    _heading(console, "2. An anonymous visitor opens the chat, and gets nothing")
    _show_context(console, await memory.recall(Identity.chat("visitor"), evidence=True))

    _heading(console, "3. The customer signs in to the chat. The agent's instructions now read")
    console.print(Padding((await memory.instructions(chat.identity)).strip(), (0, 3), expand=False))
    console.print("\n   Each item rests on her words, and her card number was never kept:", style="bold")
    _show_context(console, await memory.recall(chat.identity, evidence=True))

    _heading(console, "4. The refund is settled")
    _show_talk(console, chat)
    await _remember(memory, chat, hours_ago=0)

    _heading(console, "5. On her next call")
    context = await memory.recall(Identity.voice(call.user))
    still_open = ", ".join(intent.text for intent in context.past_open_intent_list) or "nothing"
    console.print(f"   Name: {context.customer_name}\n   Still open: {still_open}")
    console.print(Padding(context.past_conversation_summary or "", (0, 3), expand=False))
    console.print("\nNext: `regulars demo --serve` for the console, or `regulars init` for your own agent.")


async def _remember(memory: Memory, conversation: Conversation, *, hours_ago: float) -> None:
    ended = datetime.now(UTC) - timedelta(hours=hours_ago)
    await memory.remember(msgspec.structs.replace(conversation, ended_at=ended))
    await memory.drain()


def _heading(console: "Console", text: str) -> None:
    console.print(f"\n{text}", style="bold cyan")


def _show_rows(console: "Console", rows: list[tuple[str, ...]]) -> None:
    from rich.padding import Padding
    from rich.table import Column, Table

    columns = Column(style="dim", no_wrap=True), Column(), Column(style="italic")
    table = Table.grid(*columns[: len(rows[0])], padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    console.print(Padding(table, (0, 3), expand=False))


def _show_talk(console: "Console", conversation: Conversation) -> None:
    _show_rows(console, [(message.role, message.text) for message in conversation.messages])


def _show_context(console: "Console", context: Context) -> None:
    items = [item for item in context.evidence if item.variable != SUMMARY]
    rows: list[tuple[str, ...]] = [
        (f"/{item.variable}", str(item.value), f"“{item.quote}”") for item in items
    ]
    _show_rows(console, rows or [("status", context.status)])
