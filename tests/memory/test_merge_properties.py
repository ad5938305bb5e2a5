"""For given extractions, neither order, nor repeats, nor the moment of linking changes the memory."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from regulars import Memory
from regulars.memory.customers.merge import merge
from regulars.memory.customers.visits import Fact, Mention, Strike, Visit
from regulars.memory.recall.release import Release
from regulars.testing import ManualClock
from tests.scripted import AGENT, CHAT, PHONE, ScriptedExtractor, talk

NOW = 1_800_000_000
REQUESTS = ["refund for the lamp", "refund for the blender", "my refund", "change my address"]
# "The lamp" is like both of the others, which are not like each other.
LAMPS = ["refund for the lamp", "refund for the red lamp", "refund for the blue lamp"]
TIERS, ACTIONS = ["gold", "silver", "bronze"], ["refund", "cancel", "track"]


@st.composite
def visits(draw):
    drawn = []
    for number in range(draw(st.integers(1, 7))):
        ended = draw(st.integers(10, 20))
        corrects = draw(st.integers(0, 4)) == 0
        started = ended if corrects else ended - draw(st.integers(0, 6))
        channel = None if corrects else draw(st.sampled_from(["voice", "chat"]))
        for revision in range(1 if corrects else draw(st.integers(1, 2))):
            texts = draw(st.lists(st.sampled_from(REQUESTS[1:] + LAMPS), max_size=2, unique=True))
            tier, asked = draw(st.sampled_from([None, *TIERS])), draw(st.sets(st.sampled_from(ACTIONS)))
            strikes = st.lists(st.sampled_from([Strike("tier"), Strike("action"), Strike("action", "track")]))
            quote = "" if corrects else "said"
            drawn.append(
                Visit(
                    f"c{number}",
                    started,
                    ended,
                    expires=100,
                    revision=revision,
                    channel=channel,
                    corrector="human" if corrects else None,
                    latest={"tier": Fact(tier, quote)} if tier else {},
                    entries={"action": [Fact(value) for value in sorted(asked)]} if asked else {},
                    mentions=[Mention(f"{number}{t}", t, quote, draw(st.booleans())) for t in texts],
                    cleared=draw(st.sampled_from([{}, {}, {"tier": "gold"}])),
                    notes=[Fact(note) for note in draw(st.lists(st.sampled_from("xyz"), unique=True))],
                    strikes=draw(strikes) if corrects else [],
                )
            )
    return drawn


def released(merged):
    return [Release(AGENT).context(merged, 20, access, evidence=True) for access in ("all", "caller_id")]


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
        *("name: Nadia", "name: Nadya", "note: order 55501"),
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
