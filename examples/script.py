"""What the examples share: two conversations with one customer, and the replies of a scripted model.

The extraction is real. It needs the local model, so run `regulars demo` once to fetch that.
"""

import asyncio
import os
import tempfile
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

CONFIG = Path(__file__).with_name("shop.toml")

TURNS = [
    (
        "Hello, my name is Nadia Okafor. I want a refund for my blender.",
        "I'm sorry, I can't issue the refund today. I have passed it to our billing team.",
    ),
    ("Is there any news?", "Billing is still working on it."),
]
REPLIES = [reply for _, reply in TURNS]


def show(said: str, prompt: str | None) -> None:
    print(f"Customer: {said}\nThe model was told:\n{prompt}\n")


def run(main: Callable[[str], Coroutine[Any, Any, None]]) -> None:
    """Run an example on a store that is deleted afterwards."""
    os.environ.update(HF_HUB_OFFLINE="1", LANGSMITH_TRACING="false", OPENAI_AGENTS_DISABLE_TRACING="1")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(f"sqlite:///{folder}/regulars.db"))
