"""The whole of local extraction against merely embedding the same messages, and a long conversation's cost.

python -m benchmarks.extraction [CONVERSATIONS [AGENT.toml [COUNT]]]

It needs `sentence-transformers`, which brings PyTorch. Both sides get OMP_NUM_THREADS threads, or else every
core. They take turns on the first COUNT conversations (600) of a file in any format that `regulars extract`
reads, and neither sees one twice. With no file, it takes conversations written for training.
"""

import asyncio
import os
import sys
import time

import torch
from sentence_transformers import SentenceTransformer

from benchmarks.conversations import sample
from benchmarks.customers import STARTER
from benchmarks.harness import Comparison, print_ratios
from regulars import Conversation
from regulars.config import load_agent
from regulars.extraction import pipeline
from regulars.extraction.contract import Extraction
from regulars.extraction.local.model_files import MODEL

TURN = 64  # as many as `regulars extract` reads at once


async def main(file=None, config=STARTER, count=600):
    threads = int(os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count())))
    torch.set_num_threads(threads)
    agent = load_agent(config)
    conversations = sample(file, int(count))
    extractor, model = pipeline.open_extractor(agent), SentenceTransformer(MODEL, device="cpu")

    async def extract(batch):
        """Milliseconds to redact, extract and check."""
        started = time.perf_counter()
        results = await pipeline.preview(extractor, agent, batch)
        assert all(isinstance(result, Extraction) for result in results)
        return (time.perf_counter() - started) * 1e3

    async def extract_afresh(batch):
        """One at a time, with no stock phrase remembered from earlier."""
        await extractor.close()
        await extractor.warm()
        return sum([await extract([conversation]) for conversation in batch])

    def embed(batch):
        started = time.perf_counter()
        model.encode([message.text for conversation in batch for message in conversation.messages])
        return (time.perf_counter() - started) * 1e3

    await extractor.warm()
    model.encode(["Hello."])
    ours = theirs = 0
    for start in range(0, len(conversations), TURN):
        ours += await extract(conversations[start : start + TURN])
        theirs += embed(conversations[start : start + TURN])

    # The same messages both ways, and no two alike, so that only the length differs.
    distinct = {message.text: message for conversation in conversations for message in conversation.messages}
    messages = list(distinct.values())[:2_000]
    tenth = len(messages) // 10
    short = await extract_afresh([Conversation(messages[n * tenth :][:tenth]) for n in range(10)])
    long = await extract_afresh([Conversation(messages[: 10 * tenth])])
    rows = [
        Comparison(
            f"Extract {len(conversations)} conversations",
            "Embed their messages",
            ours,
            theirs,
            2 if file else None,
            "ms",
        ),
        Comparison(f"One of {10 * tenth:,} messages", f"Ten of {tenth}", long, short, 0.9, "ms"),
    ]
    print_ratios(f"Local extraction (threads: {threads})", rows)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
