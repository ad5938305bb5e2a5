"""For given extractions, neither order, nor repeats, nor the moment of linking changes the memory."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from regulars import Memory
from regulars.extraction.topics import topic_of
from regulars.memory.customers.merge import merge
from regulars.memory.customers.visits import Fact, Intent, Strike, Visit
from regulars.memory.recall.context import Release
from regulars.testing import ManualClock
from tests.scripted import AGENT, CHAT, PHONE, ScriptedExtractor, talk

NOW = 1_800_000_000
# "The refund" matches both of the others, which do not match each other.
REQUESTS = ["refund for the lamp", "refund for the blender", "any news on my refund", "change my address"]
TOPICS = [topic_of(request) for request in REQUESTS]
TIERS, ACTIONS = ["gold", "silver", "bronze"], ["refund", "cancel", "track"]


@st.composite
def visits(draw):
    drawn = []
    for number in range(draw(st.integers(1, 7))):
        ended = draw(st.integers(10, 20))
        corrects = draw(st.integers(0, 4)) == 0
        started = ended if corrects else ended - draw(st.integers(0, 6))
        for revision in range(1 if corrects else draw(st.integers(1, 2))):
            topics = draw(st.lists(st.sampled_from(TOPICS), max_size=2, unique=True))
            tier, asked = draw(st.sampled_from([None, *TIERS])), draw(st.sets(st.sampled_from(ACTIONS)))
            strikes = st.lists(st.sampled_from([Strike("tier"), Strike("action"), Strike("action", "track")]))
            drawn.append(
                Visit(
                    f"c{number}",
                    started,
                    ended,
                    expires=100,
                    revision=revision,
                    corrector="human" if corrects else None,
                    latest={"tier": Fact(tier)} if tier else {},
                    entries={"action": [Fact(value) for value in sorted(asked)]} if asked else {},
                    intents=[Intent(f"{number}{t}", t, "", t) for t in topics if draw(st.booleans())],
                    summary=draw(st.sampled_from(["", f"summary {number}.{revision}"])),
                    notes=[Fact(note) for note in draw(st.lists(st.sampled_from("xyz"), unique=True))],
                    topics=topics,
                    strikes=draw(strikes) if corrects else [],
                )
            )
    return drawn


def released(merged):
    return Release(AGENT).context(merged, None, pending=False, evidence=True)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(visits(), st.randoms(use_true_random=False))
def test_any_order_repeats_and_split_into_parts_merge_alike(all_visits, random):
    arrivals = all_visits + random.choices(all_visits, k=3)
    random.shuffle(arrivals)
    parts = [[], [], []]
    for visit in arrivals:
        part = random.choice(parts)
        part[:] = merge([visit, *part])[0]
    assert released(merge(visit for part in parts for visit in part)[0]) == released(merge(all_visits)[0])


LINES = st.sampled_from(
    [
        *(f"Tier: {tier}" for tier in TIERS),
        *(f"Action: {action}" for action in ACTIONS),
        *(f"{outcome}: {request}" for outcome in ("promised", "done") for request in REQUESTS),
        *("name: Nadia", "name: Nadya", "summary: Asked.", "summary: Paid.", "note: order 55501"),
    ]
)
CONVERSATIONS = st.lists(
    st.tuples(st.sampled_from([PHONE, CHAT]), st.lists(LINES, max_size=4), st.integers(1, 5), st.booleans()),
    max_size=6,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(CONVERSATIONS, st.randoms(use_true_random=False))
def test_the_moment_of_linking_does_not_matter(drawn, random):
    conversations = [
        talk(identity, *lines, id=f"c{number}", ended=NOW - 3600 * age, contact_id="C-7" if carries else None)
        for number, (identity, lines, age, carries) in enumerate(drawn)
    ]
    in_order = [PHONE, CHAT, *sorted(conversations, key=lambda conversation: conversation.ended_at)]
    shuffled = random.sample(in_order * 2, 2 * len(in_order))

    async def outcome(steps):
        options = {"extractor": ScriptedExtractor(), "worker": False, "clock": ManualClock(NOW)}
        async with Memory.open(AGENT, "memory://", **options) as memory:
            for step in steps:
                await (memory.link(step, "C-7") if step in (PHONE, CHAT) else memory.remember(step))
                await memory.drain()
            return [await memory.recall(identity, evidence=True) for identity in (PHONE, CHAT)]

    assert asyncio.run(outcome(shuffled)) == asyncio.run(outcome(in_order))
